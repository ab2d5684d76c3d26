// Command wasmecho is the WebAssembly side of a browser test. Over each transport it echoes
// datagrams until the server says "bye" or "leave", and then reports how the connection ended.
package main

import (
	"context"
	"syscall/js"

	"github.com/haunt/haunt/netsync/rtc"
	"github.com/haunt/haunt/netsync/ws"
)

type conn interface {
	Send(datagram []byte) error
	Receive(buf []byte) (int, error)
	Shutdown(ctx context.Context) error
	Close() error
}

func main() {
	ctx := context.Background()
	for range 2 {
		echo(rtc.Dial(ctx, rtc.DialConfig{}, signal))
		echo(ws.Dial(ctx, js.Global().Get("location").Get("origin").String()+"/ws", ws.DialConfig{}))
	}
}

func signal(_ context.Context, offer string) (string, error) {
	answer := make(chan string, 1)
	onAnswer := js.FuncOf(func(_ js.Value, args []js.Value) any {
		answer <- args[0].String()
		return nil
	})
	defer onAnswer.Release()
	js.Global().Call("signal", offer).Call("then", onAnswer)
	return <-answer, nil
}

func echo(c conn, err error) {
	buf := make([]byte, rtc.MaxDatagram)
	for err == nil {
		var n int
		if n, err = c.Receive(buf); err == nil && string(buf[:n]) != "bye" {
			err = c.Send(buf[:n])
		}
		if err == nil && string(buf[:n]) == "leave" {
			err = c.Shutdown(context.Background())
		}
	}
	js.Global().Get("endings").Call("push", err.Error())
}
