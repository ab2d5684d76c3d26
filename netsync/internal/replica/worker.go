package replica

import (
	"github.com/haunt/haunt/netsync/internal/delta"
	"github.com/haunt/haunt/netsync/internal/grid"
	"github.com/haunt/haunt/netsync/internal/wire"
)

// Worker is one goroutine's scratch memory and cache. What a table produces does not depend on
// which worker serves it, or on the tables served before.
type Worker struct {
	marks bitset
	cells []*grid.Cell
	near  []candidate
	// fetched sums words that are read only to start their cache misses together, since Go has no prefetch.
	fetched           uint32
	entering, leaving []uint32
	// gathered and changes are the last table and which of its ghosts changed, under that lineup.
	gathered *Table
	lineup   lineup
	changes  bitset

	// Alone says that no table next to this one in the order of serving has its group, so that
	// caching its records would be wasted.
	Alone bool

	group   Group
	slope   int64
	stamp   uint32
	cache   []cached // by slot
	records wire.BitWriter
	items   []item
	spent   int // the bits that takeAll reckoned for them
	ranked  [2][]ranked
	large   []uint32
	wanted  bitset
	bytes   []byte
	frozen  wire.BitWriter

	body   wire.BitWriter
	pieces []Piece
	// shared is the table for which pieces was made, if they hold nothing that is special to it.
	shared *Table
}

// Group is what a plain record depends on besides its view. Serving tables of one group in a
// row lets them share encoded records.
type Group struct {
	Newer, Older uint64
	Book         *delta.Book
}

type cached struct{ stamp, offset, length uint32 }

// item is a record in the worker's writer: where it starts in bytes, and its length in bits.
type item struct{ index, offset, length uint32 }

// Reset starts a tick.
func (w *Worker) Reset() {
	w.gathered, w.shared, w.group = nil, nil, Group{}
}

func (w *Worker) join(group Group, s *Store) {
	if missing := len(s.views) - len(w.cache); missing > 0 {
		w.cache = append(w.cache, make([]cached, missing)...)
	}
	if group == w.group {
		return
	}
	w.group, w.shared = group, nil
	w.slope = delta.Slope(int(s.tick-group.Newer), int(group.Newer-group.Older))
	w.records.Reset()
	if w.stamp++; w.stamp == 0 {
		clear(w.cache)
		w.stamp = 1
	}
}
