// Package packet is a typed byte buffer, for messages whose bytes a game lays out itself.
//
// A [Writer] appends values and a [Reader] takes them back in the same order. Fixed-size numbers
// are little-endian. Varints are LEB128, and signed ones are zigzag-coded first. A short string has
// a one-byte length and a long string a two-byte length.
//
// Errors are sticky on both sides: write or read every field, then check Err once.
package packet

import "errors"

// Opcode is the first byte of a message, and selects its handler.
type Opcode uint8

// FirstUser is the lowest opcode that a game may use. Those below it belong to the framework.
const FirstUser Opcode = 64

// The longest strings, in bytes.
const (
	MaxShortString = 255
	MaxLongString  = 32767
)

var (
	// ErrShort means that a message ended before the value being read did.
	ErrShort = errors.New("packet: read past the end of the message")
	// ErrTooLong means that a string is longer than its kind allows.
	ErrTooLong = errors.New("packet: string too long")
	// ErrMalformed means that no Writer could have produced the bytes being read.
	ErrMalformed = errors.New("packet: malformed value")
)
