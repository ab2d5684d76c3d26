package delta

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/wire"
)

type body struct {
	Flag  bool
	Small int8
	X     int32
	Wide  uint64
}

func testSchema(t testing.TB) (*Schema, *Layout) {
	plan, err := codec.Compile(reflect.TypeFor[body](), false)
	if err != nil {
		t.Fatal(err)
	}
	s := NewSchema([]Component{{Plan: plan}, {Plan: plan, OwnerOnly: true}})
	return s, s.Layout([]int{0, 1}, Owned)
}

// steadyBook is learnt from an entity whose X moves in a straight line.
func steadyBook(s *Schema, layout *Layout, secret uint32) *Book {
	l := NewLearner(s)
	for range 100 {
		for range 20 {
			l.Observe(layout, steady(30, secret), &Baselines{Newer: steady(20, 0), Older: steady(10, 0), Slope: Slope(1, 1)})
		}
		l.EndTick(100)
	}
	return l.Book
}

func steady(x, secret uint32) []uint32 { return []uint32{0, 0, x * 1000, 0, 0, 0, 0, secret, 0, 0} }

func TestRecordsDecodeExactly(t *testing.T) {
	s, layout := testSchema(t)
	learnt := steadyBook(s, layout, 0)
	received, err := DecodeBook(s, learnt.Encoded)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		state := func(like []uint32) (words []uint32) {
			for i, w := range layout.words {
				if words = append(words, rapid.Uint32Max(math.MaxUint32>>w.spare).Draw(t, "word")); like != nil && rapid.Bool().Draw(t, "same") {
					words[i] = like[i]
				}
			}
			return words
		}
		base := &Baselines{Older: state(nil), Slope: Slope(rapid.IntRange(1, 31).Draw(t, "age"), rapid.IntRange(0, 31).Draw(t, "span"))}
		base.Newer = state(base.Older)
		now := state(base.Newer)
		for _, books := range [][2]*Book{{PlainBook(s), PlainBook(s)}, {learnt, received}} {
			var w wire.BitWriter
			books[0].PutDelta(&w, layout, now, base)
			short, length := books[0].ShortDelta(layout, &Window{now, *base}, 0)
			if fits := w.Len() <= wire.MaxPut; fits != (length <= wire.MaxPut) || fits && (length != w.Len() || short != w.Load(0, length)) {
				t.Fatalf("ShortDelta gives %d bits, %b, where PutDelta wrote %d", length, short, w.Len())
			}
			PutAbsolute(&w, 7, layout, now)
			r, got := wire.NewBitReader(w.Bytes()), make([]uint32, len(now))
			books[1].GetDelta(&r, books[1].GetOp(&r), s, layout, got, base)
			owner, gotLayout, absolute := GetAbsolute(&r, s, 7, nil)
			if r.Failed() || r.More() || !slices.Equal(got, now) || !slices.Equal(absolute, now) || owner != 7 || gotLayout != layout {
				t.Fatalf("got %v and %v, want %v", got, absolute, now)
			}
		}
	})
}

func TestStraightLineCostsTwoBitsOnceLearnt(t *testing.T) {
	s, layout := testSchema(t)
	var w wire.BitWriter
	steadyBook(s, layout, 0).PutDelta(&w, layout, steady(90, 0), &Baselines{Newer: steady(70, 0), Older: steady(60, 0), Slope: Slope(2, 1)})
	if w.Len() != 2 {
		t.Errorf("it took %d bits", w.Len())
	}
}

func TestBookTellsNothingOfOwnerOnlyWords(t *testing.T) {
	s, layout := testSchema(t)
	if a, b := steadyBook(s, layout, 0), steadyBook(s, layout, 1<<20); len(a.Encoded) == 0 || !bytes.Equal(a.Encoded, b.Encoded) {
		t.Errorf("the books are %x and %x", a.Encoded, b.Encoded)
	}
}

func TestHuffmanCodesAreCompleteAndShort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		room := 1 << maxCodeLength
		for _, length := range huffman(rapid.SliceOfN(rapid.Uint32(), 2, maxEntries+1).Draw(t, "counts")) {
			if room -= 1 << maxCodeLength >> length; length > maxCodeLength {
				t.Fatalf("a code of %d bits", length)
			}
		}
		if room != 0 {
			t.Fatalf("%d of the code space is left", room)
		}
	})
}

func FuzzCodebook(f *testing.F) {
	s, layout := testSchema(f)
	f.Add(steadyBook(s, layout, 0).Encoded, []byte{0x55, 0xaa, 3})
	f.Add([]byte{}, []byte{1})
	f.Fuzz(func(t *testing.T, encoded, record []byte) {
		book, err := DecodeBook(s, encoded)
		if err != nil {
			return
		}
		base := &Baselines{Newer: steady(2, 5), Older: steady(1, 5), Slope: Slope(3, 2)}
		r, now := wire.NewBitReader(record), make([]uint32, layout.Len())
		if book.GetDelta(&r, book.GetOp(&r), s, layout, now, base); r.Failed() {
			return
		}
		// Whatever a book accepts, it can write again.
		var w wire.BitWriter
		book.PutDelta(&w, layout, now, base)
		r, again := wire.NewBitReader(w.Bytes()), make([]uint32, len(now))
		if book.GetDelta(&r, book.GetOp(&r), s, layout, again, base); r.Failed() || !slices.Equal(again, now) {
			t.Fatalf("%v came back as %v", now, again)
		}
	})
}
