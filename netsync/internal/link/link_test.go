package link

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/packet"
)

const testOp = packet.FirstUser

// end is a link that keeps what it is told.
type end struct {
	*Link
	got   [][]byte
	fates []bool
}

func newEnd(server bool, first uint16) *end {
	e := &end{}
	e.Link = New(Config{Server: server, MaxIncoming: 1 << 16, Rate: 1 << 20, FixedRate: true, Interval: time.Second, FirstSequence: first,
		Settled: func(_ Note, delivered bool) { e.fates = append(e.fates, delivered) }}, 0)
	return e
}

func (e *end) datagram() []byte {
	d := e.Fill(e.Begin(nil, 0, 0), wire.MaxDatagram, 0)
	e.Finish(d, 0, Note{})
	return d
}

func (e *end) take(datagram []byte) error {
	_, messages, err := e.Receive(datagram, 0)
	if err != nil {
		return err
	}
	return e.Deliver(messages, func(_ packet.Opcode, body []byte, _ bool) error {
		e.got = append(e.got, bytes.Clone(body))
		return nil
	})
}

func TestReliableMessagesArriveOnceWhateverTheNetworkDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, lane := rapid.SampledFrom([]uint16{0, 1<<15 - 3, 1<<16 - 3}).Draw(t, "first"), Lane(rapid.IntRange(0, 1).Draw(t, "lane"))
		a, b := newEnd(true, first), newEnd(false, first)
		var want, held [][]byte
		for i, size := range rapid.SliceOfN(rapid.IntRange(1, 3000), 1, 30).Draw(t, "sizes") {
			want = append(want, bytes.Repeat([]byte{byte(i)}, size))
			a.Queue(lane, wire.AppendMessage(nil, testOp, want[i]), 0, nil, 0)
		}
		fates := rapid.SliceOfN(rapid.IntRange(0, 15), 0, 100).Draw(t, "fates")
		for round := 0; a.Queued() > 0; round++ {
			fate := 15
			if round < len(fates) {
				fate = fates[round]
			}
			if held = append(held, a.datagram()); fate&1 != 0 {
				_ = b.take(held[round])
			}
			if fate&2 != 0 { // late, or a duplicate
				_ = b.take(held[max(round-fate/4, 0)])
			}
			if ack := b.datagram(); fate&4 != 0 {
				_ = a.take(ack)
			}
			if round > 1000 {
				t.Fatalf("%d bytes are stuck", a.Queued())
			}
		}
		if lane == Unordered {
			slices.SortFunc(b.got, bytes.Compare)
		}
		if !slices.EqualFunc(b.got, want, bytes.Equal) {
			t.Fatalf("%d messages arrived of %d, or they differ", len(b.got), len(want))
		}
	})
}

func TestLostDatagramIsNeverTakenForDelivered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := newEnd(true, 1<<16-20), newEnd(false, 1<<16-20)
		var truth []bool
		for range rapid.IntRange(1, 12).Draw(t, "spells") {
			arrives, answered := rapid.Bool().Draw(t, "arrives"), rapid.Bool().Draw(t, "answered")
			for range rapid.SampledFrom([]int{1, 2, 9, 255, 256, 257, 300}).Draw(t, "length") {
				d := a.datagram()
				truth = append(truth, arrives && b.take(d) == nil)
				if ack := b.datagram(); answered {
					_ = a.take(ack)
				}
			}
		}
		truth = append(truth, b.take(a.datagram()) == nil)
		if err := a.take(b.datagram()); err != nil || len(a.fates) != len(truth) {
			t.Fatalf("%d fates of %d are known: %v", len(a.fates), len(truth), err)
		}
		for i, delivered := range a.fates {
			// One that is too old to be listed may be taken for lost, which is safe.
			if delivered && !truth[i] || len(truth)-i <= 8*maxGaps && delivered != truth[i] {
				t.Fatalf("datagram %d of %d: told %v", i, len(truth), delivered)
			}
		}
	})
}

func TestFragmentsPastTheLimitsAreRefused(t *testing.T) {
	fragment := func(id uint16, size, index uint64, bytes int) []byte {
		head := binary.AppendUvarint(binary.AppendUvarint(binary.LittleEndian.AppendUint16(nil, id), size), index)
		return wire.AppendMessage(nil, wire.OpOrderedPart, head, make([]byte, bytes))
	}
	var hoard []byte
	for i := range uint64(windowBytes/partSize + 1) {
		hoard = append(hoard, fragment(uint16(1+i/200), 1<<16, i%200, partSize)...)
	}
	for name, c := range map[string]struct {
		messages []byte
		want     error
	}{
		"too large":        {fragment(0, 1<<40, 0, partSize), ErrOverflow},
		"too far ahead":    {fragment(windowMessages, 600, 0, partSize), ErrOverflow},
		"too many pending": {hoard, ErrOverflow},
		"past the end":     {fragment(0, 600, 1<<56, partSize), wire.ErrMalformed},
		"short":            {fragment(0, 600, 0, 10), wire.ErrMalformed},
		"of two sizes":     {append(fragment(0, 600, 0, partSize), fragment(0, 700, 1, partSize)...), wire.ErrMalformed},
	} {
		if err := newEnd(true, 0).Deliver(c.messages, nil); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestSenderKeepsWithinTheReceiversWindow(t *testing.T) {
	for _, size := range []int{1, 1000} {
		a, b := newEnd(true, 0), newEnd(false, 0)
		a.Queue(Ordered, wire.AppendMessage(nil, testOp), 0, nil, 0)
		a.datagram() // lost, and no acknowledgement says so
		for range 2 * windowMessages {
			a.Queue(Ordered, wire.AppendMessage(nil, testOp, make([]byte, size)), 0, nil, 0)
		}
		for a.Queued() > 0 {
			for a.Unsent() > 0 {
				if err := b.take(a.datagram()); err != nil {
					t.Fatal(err)
				}
			}
			_ = a.take(b.datagram())
		}
		if len(b.got) != 2*windowMessages+1 {
			t.Errorf("%d messages arrived", len(b.got))
		}
	}
}
