package packet_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/haunt/haunt/netsync/packet"
)

type field struct {
	name, hex string
	want      any
	put       func(*packet.Writer)
	get       func(*packet.Reader) any
}

func fieldOf[T any](name, hex string, v T, put func(*packet.Writer, T), get func(*packet.Reader) T) field {
	return field{name, hex, v, func(w *packet.Writer) { put(w, v) }, func(r *packet.Reader) any { return get(r) }}
}

func fields() []field {
	type (
		w = packet.Writer
		r = packet.Reader
	)
	return []field{
		fieldOf("opcode", "40", packet.FirstUser, (*w).PutOpcode, (*r).Opcode),
		fieldOf("byte", "fe", 254, (*w).PutByte, (*r).Byte),
		fieldOf("true", "01", true, (*w).PutBool, (*r).Bool),
		fieldOf("false", "00", false, (*w).PutBool, (*r).Bool),
		fieldOf("uint16", "0201", 0x0102, (*w).PutUint16, (*r).Uint16),
		fieldOf("uint32", "04030201", 0x01020304, (*w).PutUint32, (*r).Uint32),
		fieldOf("uint64", "0807060504030201", 0x0102030405060708, (*w).PutUint64, (*r).Uint64),
		fieldOf("int8", "fe", -2, (*w).PutInt8, (*r).Int8),
		fieldOf("int16", "feff", -2, (*w).PutInt16, (*r).Int16),
		fieldOf("int32", "feffffff", -2, (*w).PutInt32, (*r).Int32),
		fieldOf("int64", "feffffffffffffff", -2, (*w).PutInt64, (*r).Int64),
		fieldOf("float32", "0000c03f", 1.5, (*w).PutFloat32, (*r).Float32),
		fieldOf("float64", "000000000000f83f", 1.5, (*w).PutFloat64, (*r).Float64),
		fieldOf("uvarint", "ac02", 300, (*w).PutUvarint, (*r).Uvarint),
		fieldOf("varint", "7f", -64, (*w).PutVarint, (*r).Varint),
		fieldOf("least varint", "ffffffffffffffffff01", math.MinInt64, (*w).PutVarint, (*r).Varint),
		fieldOf("short string", "0368c3a9", "hé", (*w).PutShortString, (*r).ShortString),
		fieldOf("empty string", "00", "", (*w).PutShortString, (*r).ShortString),
		fieldOf("long string", "02006869", "hi", (*w).PutLongString, (*r).LongString),
	}
}

func TestEveryTypeHasItsDocumentedBytes(t *testing.T) {
	for _, f := range fields() {
		var w packet.Writer
		f.put(&w)
		if got := hex.EncodeToString(w.Bytes()); got != f.hex {
			t.Errorf("%s: wrote %s, want %s", f.name, got, f.hex)
		}
		r := packet.NewReader(w.Bytes())
		if got := f.get(r); got != f.want || r.Err() != nil || r.More() {
			t.Errorf("%s: read %v (%v, %d left), want %v", f.name, got, r.Err(), r.Len(), f.want)
		}
	}
}

func TestReadPastTheEndIsSticky(t *testing.T) {
	for _, f := range fields() {
		whole, _ := hex.DecodeString(f.hex)
		for n := range whole {
			r := packet.NewReader(whole[:n])
			f.get(r)
			if r.Byte() != 0 || r.More() || !errors.Is(r.Err(), packet.ErrShort) {
				t.Errorf("%s cut to %d bytes: error %v", f.name, n, r.Err())
			}
			if r.Reset(whole); f.get(r) != f.want || r.Err() != nil {
				t.Errorf("%s: Reset left error %v", f.name, r.Err())
			}
		}
	}
}

func TestImpossibleValuesAreErrors(t *testing.T) {
	for _, c := range []struct {
		message []byte
		read    func(*packet.Reader)
		want    error
	}{
		{[]byte{2}, func(r *packet.Reader) { r.Bool() }, packet.ErrMalformed},
		{bytes.Repeat([]byte{0xff}, 11), func(r *packet.Reader) { r.Uvarint() }, packet.ErrMalformed},
		{bytes.Repeat([]byte{0x80}, 40000), func(r *packet.Reader) { r.LongString() }, packet.ErrTooLong},
		{[]byte{1}, func(r *packet.Reader) { r.Bytes(-1) }, packet.ErrShort},
	} {
		r := packet.NewReader(c.message)
		if c.read(r); !errors.Is(r.Err(), c.want) {
			t.Errorf("got %v, want %v", r.Err(), c.want)
		}
	}
}

func TestTooLongStringIsAnErrorAndNotCut(t *testing.T) {
	var w packet.Writer
	for limit, put := range map[int]func(string){packet.MaxShortString: w.PutShortString, packet.MaxLongString: w.PutLongString} {
		w.Reset()
		if put(strings.Repeat("a", limit)); w.Err() != nil {
			t.Fatalf("%d bytes: %v", limit, w.Err())
		}
		put(strings.Repeat("a", limit+1))
		w.PutByte(1)
		if !errors.Is(w.Err(), packet.ErrTooLong) || w.Bytes() != nil || w.Len() != 0 {
			t.Errorf("%d bytes: error %v, %d bytes to send", limit+1, w.Err(), w.Len())
		}
	}
}

func TestUnusedBytesAreNeverSent(t *testing.T) {
	var w packet.Writer
	w.PutLongString("secret")
	w.Reset()
	w.Grow(100)
	w.PutBytes([]byte{7})
	if got := w.Bytes(); !bytes.Equal(got[:cap(got)], []byte{7}) {
		t.Errorf("message is %v", got[:cap(got)])
	}
}

func TestReuseDoesNotAllocate(t *testing.T) {
	var (
		w packet.Writer
		r packet.Reader
	)
	all := fields()
	allocs := testing.AllocsPerRun(10, func() {
		w.Reset()
		w.PutLongString("name")
		for _, f := range all {
			f.put(&w)
		}
		r.Reset(w.Bytes())
		r.LongStringBytes()
		r.Float64()
		r.Varint()
		r.Rest()
	})
	if allocs != 0 {
		t.Errorf("%v allocations a message", allocs)
	}
}

// FuzzReader reads any message as any sequence of fields.
func FuzzReader(f *testing.F) {
	f.Add([]byte{0, 4, 13, 16, 18}, []byte("\x40\x02\x01\xac\x02\x01a\xff\x7f"))
	f.Add([]byte{14, 2}, bytes.Repeat([]byte{0xff}, 12))
	all := fields()
	f.Fuzz(func(t *testing.T, kinds, message []byte) {
		r := packet.NewReader(message)
		for _, kind := range kinds {
			before, failed := r.Len(), r.Err()
			all[int(kind)%len(all)].get(r)
			switch {
			case failed != nil && !errors.Is(r.Err(), failed):
				t.Fatalf("error changed from %v to %v", failed, r.Err())
			case r.Err() == nil && r.Len() >= before:
				t.Fatal("a read consumed nothing")
			case r.Err() != nil && r.More():
				t.Fatal("bytes remain after an error")
			}
		}
	})
}
