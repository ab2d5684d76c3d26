// Package ws carries datagrams over a WebSocket, for clients whose network blocks UDP.
//
// Each datagram is one binary message; text messages are ignored. Its Conn has the methods and the
// errors of package rtc's, and drops datagrams in the same way when the other side falls behind.
package ws

import "github.com/haunt/haunt/internal/pipe"

// MaxDatagram is the largest datagram in bytes, and the least that Receive's buffer must hold.
const MaxDatagram = pipe.MaxDatagram

var (
	// ErrQueueFull means that Send dropped a datagram because 64 KiB are queued. The connection is
	// still usable. Package rtc returns the same error.
	ErrQueueFull = pipe.ErrQueueFull
	// ErrTooLarge means that a datagram is longer than [MaxDatagram]. Receiving one ends the
	// connection. Package rtc returns the same error.
	ErrTooLarge = pipe.ErrTooLarge
)
