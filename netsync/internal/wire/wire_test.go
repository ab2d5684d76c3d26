package wire

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestBitsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w, source BitWriter
		var checks []func(*BitReader) bool
		for range rapid.IntRange(0, 40).Draw(t, "count") {
			n := rapid.UintRange(0, MaxPut).Draw(t, "bits")
			v := rapid.Uint64Max(1<<n-1).Draw(t, "value")
			data := rapid.SliceOfN(rapid.Byte(), 1, 30).Draw(t, "bytes")
			small, order := uint32(v%(1<<23)), n%16
			w.Put(v, n)
			w.PutWide(v)
			w.Put(Golomb(small, order))
			w.PutBytes(data)
			source.Reset()
			source.PutBytes(data)
			w.PutFrom(&source, 0, source.Len())
			checks = append(checks, func(r *BitReader) bool {
				return r.Get(n) == v && r.Wide() == v && r.Golomb(order) == int(small) && bytes.Equal(r.Bytes(), data) && bytes.Equal(r.Bytes(), data)
			})
		}
		r := NewBitReader(w.Bytes())
		for i, check := range checks {
			if !check(&r) {
				t.Fatalf("group %d differs", i)
			}
		}
		if r.More() || r.Failed() {
			t.Fatalf("at the end, More is %v and Failed %v", r.More(), r.Failed())
		}
	})
}

func TestReadingPastTheEndFails(t *testing.T) {
	var w BitWriter
	w.PutWide(1 << 50)
	for name, read := range map[string]func(*BitReader){
		"bits":             func(r *BitReader) { r.Skip(60); r.Get(10) },
		"a claimed length": func(r *BitReader) { r.Bytes() },
		"endless zeros":    func(r *BitReader) { r.Skip(20); r.Small() },
	} {
		r := NewBitReader(w.Bytes())
		if read(&r); !r.Failed() || r.More() {
			t.Errorf("%s did not fail the reader", name)
		}
	}
}

func TestMessagesAreWholeOrRefused(t *testing.T) {
	data := AppendMessage(nil, OpCall, make([]byte, 100), make([]byte, 100))
	if op, body, rest, ok := NextMessage(append(data, 7)); !ok || op != OpCall || len(body) != 200 || len(rest) != 1 {
		t.Fatalf("got %v, %d bytes and %d more, %v", op, len(body), len(rest), ok)
	}
	for size := 1; size < len(data); size++ {
		if WellFramed(data[:size]) {
			t.Fatalf("%d of %d bytes passed", size, len(data))
		}
	}
	if WellFramed(binary.AppendUvarint([]byte{1}, math.MaxUint64)) {
		t.Error("the greatest length passed")
	}
}

func TestCountersAndSignsAreRestored(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		near, step, v := rapid.Uint64Range(1<<15, 1<<53).Draw(t, "near"), rapid.Int16().Draw(t, "step"), rapid.Int64().Draw(t, "v")
		if want := near + uint64(step); Expand(uint16(want), near) != want || Unzigzag(Zigzag(v)) != v {
			t.Fatal("a value changed")
		}
	})
}
