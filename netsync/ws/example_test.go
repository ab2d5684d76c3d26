//go:build !js

package ws_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/haunt/haunt/netsync/ws"
)

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := ws.Accept(w, r, ws.AcceptConfig{}); err == nil {
			_ = conn.Send([]byte("hello"))
			_ = conn.Shutdown(r.Context())
		}
	}))
	defer server.Close()

	conn, err := ws.Dial(context.Background(), server.URL, ws.DialConfig{})
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	buf := make([]byte, ws.MaxDatagram)
	n, err := conn.Receive(buf)
	fmt.Println(string(buf[:n]), err)
	// Output: hello <nil>
}
