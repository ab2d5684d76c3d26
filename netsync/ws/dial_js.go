package ws

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall/js"

	"github.com/haunt/haunt/internal/pipe"
)

// DialConfig adjusts [Dial].
type DialConfig struct {
	// Protocols are the subprotocols to offer.
	Protocols []string
}

// Conn is an open connection, with the methods of the native one. It calls the browser directly,
// because the WebSocket library would link net/http.
type Conn struct {
	*pipe.Browser
	socket js.Value
}

// Subprotocol returns the protocol that the two sides agreed on, or "".
func (c *Conn) Subprotocol() string { return c.socket.Get("protocol").String() }

// Dial connects to a ws, wss, http or https address. ctx covers connecting only. Errors leave the
// address's query out, since it may hold a token.
func Dial(ctx context.Context, address string, config DialConfig) (*Conn, error) {
	if rest, ok := strings.CutPrefix(address, "http"); ok {
		address = "ws" + rest
	}
	var protocols []any
	for _, protocol := range config.Protocols {
		protocols = append(protocols, protocol)
	}
	shown, _, _ := strings.Cut(address, "?")
	var socket js.Value
	if pipe.Try(func() { socket = js.Global().Get("WebSocket").New(address, protocols) }) != nil {
		return nil, fmt.Errorf("ws: the browser rejects the address %q or a protocol name (an https page needs wss)", shown)
	}
	conn := pipe.NewBrowser(socket, func() {})
	switch err := conn.WaitOpen(ctx); {
	case errors.Is(err, io.EOF):
		return nil, fmt.Errorf("ws: %s is unreachable or refused the connection", shown)
	case err != nil:
		return nil, fmt.Errorf("ws: connecting: %w", err)
	}
	return &Conn{conn, socket}, nil
}
