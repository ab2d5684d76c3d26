package wire

import (
	"encoding/binary"
	"math/bits"
)

// MaxPut is the most bits that one Put or Get handles.
const MaxPut = 56

// BitWriter packs bits, lowest first. The zero value works.
type BitWriter struct {
	buf []byte
	end Cursor
}

// Cursor is the end of the bits written. A loop that holds one by value keeps it in registers.
type Cursor struct {
	partial uint64 // the bits of the unfinished last byte
	Length  uint
}

// Put writes n bits, and returns the new end. v must have no higher bit set.
func (c Cursor) Put(buf []byte, v uint64, n uint) Cursor {
	used := c.Length & 7
	v = c.partial | v<<used
	binary.LittleEndian.PutUint64(buf[c.Length>>3:], v)
	return Cursor{v >> ((used + n) & 56), c.Length + n}
}

// Lend returns the writer's end, and its buffer with room up to a bit. Resume takes the end back.
func (w *BitWriter) Lend(until uint) ([]byte, Cursor) {
	if missing := int(until>>3) + 16 - len(w.buf); missing > 0 {
		w.buf = append(w.buf, make([]byte, missing+len(w.buf))...)
	}
	return w.buf, w.end
}

// Resume goes on from an end that Lend gave out.
func (w *BitWriter) Resume(end Cursor) { w.end = end }

// Put appends n bits. v must have no higher bit set.
func (w *BitWriter) Put(v uint64, n uint) {
	buf, end := w.Lend(w.end.Length)
	w.end = end.Put(buf, v, n)
}

// PutBool appends one bit.
func (w *BitWriter) PutBool(v bool) {
	if v {
		w.Put(1, 1)
	} else {
		w.Put(0, 1)
	}
}

// Golomb returns the Exp-Golomb code of order k for v, which must be under 2^24:
// z zeros, a one, then the z+k low bits of v+2^k.
func Golomb(v uint32, k uint) (code uint64, n uint) {
	v += 1 << (k & 31)
	top := uint(bits.Len32(v|1)-1) & 31
	return (uint64(v&^(1<<top))<<1 | 1) << ((top - k) & 31), 2*top + 1 - k
}

// PutSmall appends a number under 2^24 in the Exp-Golomb code of order 0.
func (w *BitWriter) PutSmall(v int) { w.Put(Golomb(uint32(v), 0)) }

// PutWide appends a number under 2^56: its bit length by PutSmall, then its bits but the top one.
func (w *BitWriter) PutWide(v uint64) {
	n := bits.Len64(v)
	w.PutSmall(n)
	if n > 1 {
		w.Put(v&^(1<<(n-1)), uint(n-1))
	}
}

// PutBytes appends a length and that many bytes, unaligned.
func (w *BitWriter) PutBytes(data []byte) {
	w.PutWide(uint64(len(data)))
	for ; len(data) >= 8; data = data[7:] {
		w.Put(binary.LittleEndian.Uint64(data)&(1<<MaxPut-1), MaxPut)
	}
	for _, b := range data {
		w.Put(uint64(b), 8)
	}
}

// PutFrom appends n bits of another writer, from one of its byte boundaries.
func (w *BitWriter) PutFrom(source *BitWriter, offset, n uint) {
	for ; n > MaxPut; n, offset = n-MaxPut, offset+MaxPut/8 {
		w.Put(source.Load(offset, MaxPut), MaxPut)
	}
	w.Put(source.Load(offset, n), n)
}

// Load returns up to MaxPut written bits from a byte boundary.
func (w *BitWriter) Load(offset, n uint) uint64 {
	return binary.LittleEndian.Uint64(w.buf[offset:]) & (1<<(n&63) - 1)
}

// Align pads with zeros to a byte boundary, and returns the length in bytes.
func (w *BitWriter) Align() uint {
	w.end.partial, w.end.Length = 0, (w.end.Length+7)&^7
	return w.end.Length >> 3
}

// Len is the number of bits written.
func (w *BitWriter) Len() uint { return w.end.Length }

// Bytes returns what was written, padded with zeros. It holds until the next write.
func (w *BitWriter) Bytes() []byte { return w.buf[:(w.end.Length+7)>>3] }

// Reset empties the writer and keeps its memory.
func (w *BitWriter) Reset() { w.end.partial, w.end.Length = 0, 0 }

// BitReader unpacks what a BitWriter packed. Reading past the end gives zeros, and fails it.
type BitReader struct {
	data   []byte
	at     uint
	failed bool
}

// NewBitReader returns a reader at the start of data.
func NewBitReader(data []byte) BitReader { return BitReader{data: data} }

// Peek returns the next bits without taking them. The low MaxPut are good.
func (r *BitReader) Peek() uint64 {
	at := r.at >> 3
	if at+8 <= uint(len(r.data)) {
		return binary.LittleEndian.Uint64(r.data[at:]) >> (r.at & 7)
	}
	var last [8]byte
	copy(last[:], r.data[min(at, uint(len(r.data))):])
	return binary.LittleEndian.Uint64(last[:]) >> (r.at & 7)
}

// Get takes n bits.
func (r *BitReader) Get(n uint) uint64 {
	v := r.Peek() & (1<<n - 1)
	r.at += n
	return v
}

// Skip passes over n bits.
func (r *BitReader) Skip(n uint) { r.at += n }

// Golomb takes a number in the Exp-Golomb code of order k.
func (r *BitReader) Golomb(k uint) int {
	zeros := uint(bits.TrailingZeros64(r.Peek()))
	if zeros+k > 24 {
		r.failed = true
		return 0
	}
	r.at += zeros + 1
	return int(1<<(zeros+k)|r.Get(zeros+k)) - 1<<k
}

// Small takes what PutSmall wrote.
func (r *BitReader) Small() int { return r.Golomb(0) }

// Wide takes what PutWide wrote.
func (r *BitReader) Wide() uint64 {
	n := uint(r.Small())
	if n > MaxPut {
		r.failed = true
	}
	if n == 0 || r.failed {
		return 0
	}
	return 1<<(n-1) | r.Get(n-1)
}

// Bytes takes what PutBytes wrote, as a new slice.
func (r *BitReader) Bytes() []byte {
	n := r.Wide()
	if r.Failed() || n > uint64(r.left()/8) {
		r.failed = true
		return nil
	}
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(r.Get(8))
	}
	return data
}

// More reports whether anything but padding is left.
func (r *BitReader) More() bool { return !r.Failed() && (r.left() >= 8 || r.Peek() != 0) }

// Fail marks the stream as malformed.
func (r *BitReader) Fail() { r.failed = true }

// Failed reports whether the stream was malformed or too short.
func (r *BitReader) Failed() bool { return r.failed || r.at > uint(len(r.data))*8 }

func (r *BitReader) left() uint { return uint(len(r.data))*8 - r.at }

// Zigzag maps small negative numbers to small odd ones.
func Zigzag(v int64) uint64 { return uint64(v<<1) ^ uint64(v>>63) }

// Unzigzag is the inverse of Zigzag.
func Unzigzag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }
