package netsync

import (
	"fmt"
	"strings"

	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/packet"
)

// Code is the kind of a [Reason]. A game may use codes of its own.
type Code string

// The framework's codes.
const (
	CodeLeft     Code = "left"     // the client closed
	CodeTimeout  Code = "timeout"  // the other side was silent, or acknowledged nothing
	CodeKicked   Code = "kicked"   // the game or its operator ended the peer
	CodeMoved    Code = "moved"    // the player goes to another room or host
	CodeReplaced Code = "replaced" // the same player joined again
	CodeShutdown Code = "shutdown" // the room or host is closing
	CodeFailed   Code = "failed"   // the room ended on an error
	CodeMismatch Code = "mismatch" // the two sides' protocols or games differ
	CodeProtocol Code = "protocol" // the other side sent what the protocol does not allow
	CodeLimit    Code = "limit"    // a stated limit was passed
)

// Reason says why a connection ended. Both sides get the same one, unless the link has failed.
type Reason struct {
	Code Code
	// Text is for people. From a peer it is untrusted.
	Text string
}

// Error gives the code and the text.
func (r Reason) Error() string {
	if r.Text == "" {
		return string(r.Code)
	}
	return string(r.Code) + ": " + r.Text
}

// Is matches any Reason with the same code and no text, so errors.Is(err, Reason{Code: c}) tests the code.
func (r Reason) Is(target error) bool { return target == error(Reason{Code: r.Code}) }

func reasonf(code Code, format string, args ...any) Reason {
	return Reason{code, fmt.Sprintf(format, args...)}
}

const (
	maxCodeBytes = 32
	maxTextBytes = 500
)

// clip cuts text to a size, and leaves it valid UTF-8.
func clip(text string, size int) string {
	return strings.ToValidUTF8(text[:min(len(text), size)], "")
}

func appendGoodbye(dst []byte, r Reason) []byte {
	var w packet.Writer
	w.PutShortString(clip(string(r.Code), maxCodeBytes))
	return wire.AppendMessage(dst, wire.OpGoodbye, w.Bytes(), []byte(clip(r.Text, maxTextBytes)))
}

func parseGoodbye(body []byte) Reason {
	r := packet.NewReader(body)
	code := Code(clip(r.ShortString(), maxCodeBytes))
	if code == "" {
		code = CodeLeft
	}
	return Reason{code, clip(string(r.Rest()), maxTextBytes)}
}
