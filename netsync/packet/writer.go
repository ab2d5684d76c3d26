package packet

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// Writer builds a message. The zero value is ready to use, and one that is reused through
// [Writer.Reset] stops allocating once it has held its largest message.
type Writer struct {
	buf []byte
	err error
}

// Reset empties the message and clears the error, keeping the storage.
func (w *Writer) Reset() { w.buf, w.err = w.buf[:0], nil }

// Grow makes room for n more bytes without adding them to the message.
func (w *Writer) Grow(n int) { w.buf = slices.Grow(w.buf, max(n, 0)) }

// Bytes returns the message, which is valid until the next change to w. It returns nil after an
// error, so that a message with a field missing cannot be sent by mistake.
func (w *Writer) Bytes() []byte {
	if w.err != nil {
		return nil
	}
	return slices.Clip(w.buf)
}

// Len returns the length of [Writer.Bytes].
func (w *Writer) Len() int { return len(w.Bytes()) }

// Err returns the first error since the last Reset.
func (w *Writer) Err() error { return w.err }

// PutOpcode appends an opcode.
func (w *Writer) PutOpcode(op Opcode) { w.PutByte(byte(op)) }

// PutByte appends one byte.
func (w *Writer) PutByte(v byte) { w.buf = append(w.buf, v) }

// PutBool appends one byte, 0 or 1.
func (w *Writer) PutBool(v bool) {
	if v {
		w.PutByte(1)
	} else {
		w.PutByte(0)
	}
}

// PutUint16 appends two bytes.
func (w *Writer) PutUint16(v uint16) { w.buf = binary.LittleEndian.AppendUint16(w.buf, v) }

// PutUint32 appends four bytes.
func (w *Writer) PutUint32(v uint32) { w.buf = binary.LittleEndian.AppendUint32(w.buf, v) }

// PutUint64 appends eight bytes.
func (w *Writer) PutUint64(v uint64) { w.buf = binary.LittleEndian.AppendUint64(w.buf, v) }

// PutInt8 appends one byte.
func (w *Writer) PutInt8(v int8) { w.PutByte(byte(v)) }

// PutInt16 appends two bytes.
func (w *Writer) PutInt16(v int16) { w.PutUint16(uint16(v)) }

// PutInt32 appends four bytes.
func (w *Writer) PutInt32(v int32) { w.PutUint32(uint32(v)) }

// PutInt64 appends eight bytes.
func (w *Writer) PutInt64(v int64) { w.PutUint64(uint64(v)) }

// PutFloat32 appends four bytes.
func (w *Writer) PutFloat32(v float32) { w.PutUint32(math.Float32bits(v)) }

// PutFloat64 appends eight bytes.
func (w *Writer) PutFloat64(v float64) { w.PutUint64(math.Float64bits(v)) }

// PutUvarint appends one byte for a value below 128, and up to ten for larger ones.
func (w *Writer) PutUvarint(v uint64) { w.buf = binary.AppendUvarint(w.buf, v) }

// PutVarint appends one byte for a value from -64 to 63, and up to ten for others.
func (w *Writer) PutVarint(v int64) { w.buf = binary.AppendVarint(w.buf, v) }

// PutBytes appends b as it is, without a length.
func (w *Writer) PutBytes(b []byte) { w.buf = append(w.buf, b...) }

// PutShortString appends s after its length. More than [MaxShortString] bytes is an error.
func (w *Writer) PutShortString(s string) {
	if w.fits(s, MaxShortString) {
		w.PutByte(byte(len(s)))
		w.buf = append(w.buf, s...)
	}
}

// PutLongString appends s after its length. More than [MaxLongString] bytes is an error.
func (w *Writer) PutLongString(s string) {
	if w.fits(s, MaxLongString) {
		w.PutUint16(uint16(len(s)))
		w.buf = append(w.buf, s...)
	}
}

func (w *Writer) fits(s string, limit int) bool {
	if w.err == nil && len(s) > limit {
		w.err = fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLong, len(s), limit)
	}
	return w.err == nil
}
