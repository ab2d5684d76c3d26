// Package pipe holds what the transports have in common: their limits, their errors and, in a
// browser, the connection itself.
package pipe

import (
	"errors"
	"fmt"
	"io"
)

const (
	// MaxDatagram is the largest datagram in bytes. With SCTP's and DTLS's headers it still fits
	// one UDP datagram on any IPv6 path.
	MaxDatagram = 1150
	// MaxQueued is how many bytes may wait to be sent before datagrams are dropped.
	MaxQueued = 64 << 10
)

var (
	// ErrQueueFull means that a datagram was dropped, and that the connection is still usable.
	ErrQueueFull = errors.New("datagram dropped: the send queue is full")
	// ErrTooLarge means that a datagram is longer than MaxDatagram.
	ErrTooLarge = fmt.Errorf("datagram larger than %d bytes", MaxDatagram)
	// ErrShortBuffer means that a receive buffer could not hold every datagram.
	ErrShortBuffer = fmt.Errorf("%w: Receive needs %d bytes", io.ErrShortBuffer, MaxDatagram)
)
