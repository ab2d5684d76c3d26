package input

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/haunt/haunt/netsync/internal/wire"
)

func deliver(s *Sender, r *Receiver, newest, ran uint64) bool {
	_, body, _, _ := wire.NextMessage(s.AppendMessage(nil, newest, 77))
	stamp, ok := r.Receive(body, ran)
	return ok && stamp == 77
}

func TestOneMessageCarriesEveryUnacknowledgedInput(t *testing.T) {
	widths := []uint8{1, 8, 32, LagBits}
	rapid.Check(t, func(t *rapid.T) {
		s, r := NewSender(widths), NewReceiver(widths, 2)
		ran, count := rapid.SampledFrom([]uint64{0, 1<<16 - 5, 1 << 40}).Draw(t, "ran"), rapid.Uint64Range(1, maxRepeated).Draw(t, "count")
		for tick := ran + 1; tick <= ran+count; tick++ {
			var words []uint32
			for _, width := range widths {
				words = append(words, rapid.Uint32Max(1<<width-1).Draw(t, "word"))
			}
			s.Put(tick, words)
		}
		if !deliver(s, r, ran+count, ran) {
			t.Fatal("the message was refused")
		}
		for tick := ran + 1; tick <= ran+count; tick++ {
			if got := r.Take(tick); !slices.Equal(got, s.At(tick)) {
				t.Fatalf("tick %d has %v, want %v", tick, got, s.At(tick))
			}
		}
	})
}

func TestLatePressIsAppliedOnce(t *testing.T) {
	s, r := NewSender([]uint8{1}), NewReceiver([]uint8{1}, 2)
	for tick, word := range []uint32{0, 1, 0} {
		s.Put(uint64(tick+1), []uint32{word})
	}
	var got []uint32
	for tick := uint64(10); tick < 13; tick++ {
		deliver(s, r, 3, tick-1)
		got = append(got, r.Take(tick)...)
	}
	if !slices.Equal(got, []uint32{1, 0, 0}) {
		t.Errorf("got %v", got)
	}
}

func TestInputFarAheadDisplacesNothing(t *testing.T) {
	s, r := NewSender([]uint8{8}), NewReceiver([]uint8{8}, 0)
	for _, tick := range []uint64{1, 1 + Window} {
		s.Put(tick, []uint32{uint32(tick)})
		deliver(s, r, tick, 0)
	}
	if got := r.Take(1); got[0] != 1 {
		t.Errorf("got %v", got)
	}
}

func TestMalformedInputIsRefused(t *testing.T) {
	for _, body := range [][]byte{nil, {1, 0, 0, 0}, {1, 0, 0, 0, 1}, {1, 0, 0, 0, 1, 0xff}, append([]byte{1, 0, 0, 0, maxRepeated + 1}, make([]byte, 20)...)} {
		if _, ok := NewReceiver([]uint8{32}, 2).Receive(body, 0); ok {
			t.Errorf("%v passed", body)
		}
	}
}
