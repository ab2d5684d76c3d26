package netsync

import (
	"cmp"
	"slices"
	"time"

	"github.com/haunt/haunt/internal/crew"
	"github.com/haunt/haunt/netsync/internal/prefetch"
	"github.com/haunt/haunt/netsync/internal/replica"
)

const (
	// sharingSlack is how much older a peer's baselines may be made for the sake of sharing, which
	// costs some bytes, and worthSharing the records in a snapshot from which that pays.
	sharingSlack = 150 * time.Millisecond
	worthSharing = 64
	// batch is how many peers a worker takes at a time.
	batch = 32
)

// turn is a peer's place in the order of serving.
type turn struct {
	order uint64
	peer  *Peer
}

// group orders the peers by region and then by baselines, so that those served in a row find the
// same entities in the cache, and share their records. For a peer with few records it only guesses
// the baselines, which spares this goroutine the peer's table.
//
// Peers without a radius see much the same entities. Those whose acknowledgements are about
// equally old all take the oldest one's baselines, so that each record is encoded once for them.
func (s *Server) group() {
	byOrder := func(a, b turn) int { return cmp.Compare(a.order, b.order) }
	if slices.ContainsFunc(s.playing, func(t turn) bool { return t.peer.viewpoint.Radius == 0 }) {
		for i, t := range s.playing {
			s.playing[i].order = t.peer.settledTick
		}
		slices.SortFunc(s.playing, byOrder)
	}
	shared, slack := uint64(0), uint64(sharingSlack/s.Interval())
	for i, t := range s.playing {
		p := t.peer
		newer, older := p.settledTick, uint64(0)
		if p.picked = p.lastRecords >= worthSharing; p.picked {
			if p.viewpoint.Radius == 0 {
				if shared == 0 || newer > shared+slack {
					shared = newer
				}
				newer = shared
			}
			newer, older = p.pickBaselines(newer)
		}
		s.playing[i].order = s.store.Region(&p.viewpoint)<<16 | newer%256<<8 | older%256
	}
	slices.SortFunc(s.playing, byOrder)
	for i, t := range s.playing {
		t.peer.alone = (i == 0 || s.playing[i-1].order != t.order) && (i+1 == len(s.playing) || s.playing[i+1].order != t.order)
	}
}

// serve builds every playing peer's datagrams.
func (s *Server) serve(workers int) {
	for len(s.workers) < workers {
		s.workers = append(s.workers, &replica.Worker{})
	}
	for _, w := range s.workers {
		w.Reset()
	}
	if workers == 1 {
		serveInTurn(s.workers[0], s.playing)
		return
	}
	size := min(batch, len(s.playing)/workers)
	crew.Run(workers, (len(s.playing)+size-1)/size, func(worker, job int) {
		serveInTurn(s.workers[worker], s.playing[job*size:min((job+1)*size, len(s.playing))])
	})
}

// serveInTurn takes each peer through six stages, a stage apart from the next peer. So the memory
// that one stage asks for arrives while other peers are served.
func serveInTurn(w *replica.Worker, turns []turn) {
	at := func(i int) *Peer {
		if i < 0 || i >= len(turns) {
			return nil
		}
		return turns[i].peer
	}
	for i := range len(turns) + 5 {
		if p := at(i); p != nil {
			prefetch.Value(p)
		}
		if p := at(i - 1); p != nil {
			prefetch.Value(p.table)
			prefetch.Value(p.link)
			prefetch.Slice(p.fates)
			prefetch.Slice(p.datagrams)
		}
		if p := at(i - 2); p != nil {
			p.table.FetchArrays()
			p.link.Fetch()
		}
		if p := at(i - 3); p != nil {
			p.table.FetchGhosts(w)
		}
		if p := at(i - 4); p != nil {
			p.survey(w)
		}
		if p := at(i - 5); p != nil {
			p.prepare(w)
		}
	}
}
