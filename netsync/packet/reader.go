package packet

import (
	"encoding/binary"
	"math"
)

// Reader takes values from a message. After the first error every getter returns its zero value.
// Only the getters that return a string allocate.
type Reader struct {
	rest []byte
	err  error
}

// NewReader returns a Reader of message, which it does not copy.
func NewReader(message []byte) *Reader { return &Reader{rest: message} }

// Reset starts on another message and clears the error.
func (r *Reader) Reset(message []byte) { *r = Reader{rest: message} }

// Err returns the first error since the last Reset.
func (r *Reader) Err() error { return r.err }

// Len returns the number of unread bytes, which is 0 after an error.
func (r *Reader) Len() int { return len(r.rest) }

// More reports whether unread bytes remain. It guards an optional trailing field.
func (r *Reader) More() bool { return len(r.rest) > 0 }

func (r *Reader) fail(err error) {
	if r.err == nil {
		*r = Reader{err: err}
	}
}

// Bytes returns the next n bytes, which share the message's storage.
func (r *Reader) Bytes(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.fail(ErrShort)
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Rest returns all the unread bytes, which share the message's storage.
func (r *Reader) Rest() []byte { return r.Bytes(len(r.rest)) }

// Opcode reads an opcode.
func (r *Reader) Opcode() Opcode { return Opcode(r.Byte()) }

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if b := r.Bytes(1); b != nil {
		return b[0]
	}
	return 0
}

// Bool reads one byte, which must be 0 or 1.
func (r *Reader) Bool() bool {
	v := r.Byte()
	if v > 1 {
		r.fail(ErrMalformed)
	}
	return v == 1
}

// Uint16 reads two bytes.
func (r *Reader) Uint16() uint16 {
	if b := r.Bytes(2); b != nil {
		return binary.LittleEndian.Uint16(b)
	}
	return 0
}

// Uint32 reads four bytes.
func (r *Reader) Uint32() uint32 {
	if b := r.Bytes(4); b != nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

// Uint64 reads eight bytes.
func (r *Reader) Uint64() uint64 {
	if b := r.Bytes(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// Int8 reads one byte.
func (r *Reader) Int8() int8 { return int8(r.Byte()) }

// Int16 reads two bytes.
func (r *Reader) Int16() int16 { return int16(r.Uint16()) }

// Int32 reads four bytes.
func (r *Reader) Int32() int32 { return int32(r.Uint32()) }

// Int64 reads eight bytes.
func (r *Reader) Int64() int64 { return int64(r.Uint64()) }

// Float32 reads four bytes. The value may be NaN or infinite.
func (r *Reader) Float32() float32 { return math.Float32frombits(r.Uint32()) }

// Float64 reads eight bytes. The value may be NaN or infinite.
func (r *Reader) Float64() float64 { return math.Float64frombits(r.Uint64()) }

// Uvarint reads an unsigned varint.
func (r *Reader) Uvarint() uint64 {
	v, n := binary.Uvarint(r.rest)
	switch {
	case n == 0:
		r.fail(ErrShort)
	case n < 0:
		r.fail(ErrMalformed)
	default:
		r.rest = r.rest[n:]
	}
	return v
}

// Varint reads a signed varint.
func (r *Reader) Varint() int64 {
	v := r.Uvarint()
	return int64(v>>1) ^ -int64(v&1)
}

// ShortString reads a string written by [Writer.PutShortString].
func (r *Reader) ShortString() string { return string(r.ShortStringBytes()) }

// ShortStringBytes is [Reader.ShortString] without the copy.
func (r *Reader) ShortStringBytes() []byte { return r.Bytes(int(r.Byte())) }

// LongString reads a string written by [Writer.PutLongString].
func (r *Reader) LongString() string { return string(r.LongStringBytes()) }

// LongStringBytes is [Reader.LongString] without the copy.
func (r *Reader) LongStringBytes() []byte {
	n := int(r.Uint16())
	if n > MaxLongString {
		r.fail(ErrTooLong)
	}
	return r.Bytes(n)
}
