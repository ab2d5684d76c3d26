package pipe

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall/js"
	"time"
)

// maxUnread bounds the datagrams that wait for Receive. The oldest make way for new ones.
const maxUnread = 256

// Browser is a connection over an RTCDataChannel or a WebSocket, which share their events and methods.
type Browser struct {
	channel, outgoing js.Value
	unread            chan []byte
	opened            chan struct{}
	life              context.Context
	end               context.CancelCauseFunc
	release           func()
}

// NewBrowser takes over a channel that has not opened yet. It calls onEnd once, when the connection ends.
func NewBrowser(channel js.Value, onEnd func()) *Browser {
	b := &Browser{
		channel:  channel,
		outgoing: js.Global().Get("Uint8Array").New(MaxDatagram),
		unread:   make(chan []byte, maxUnread),
		opened:   make(chan struct{}),
	}
	b.life, b.end = context.WithCancelCause(context.Background())
	channel.Set("binaryType", "arraybuffer")
	markOpen := sync.OnceFunc(func() { close(b.opened) })
	stops := []func(){
		Listen(channel, "open", func(js.Value) { markOpen() }),
		Listen(channel, "message", func(event js.Value) { b.enqueue(event.Get("data")) }),
		Listen(channel, "close", func(js.Value) { b.Fail(io.EOF) }),
	}
	b.release = sync.OnceFunc(func() {
		for _, stop := range stops {
			stop()
		}
		channel.Call("close")
		onEnd()
	})
	return b
}

// enqueue runs on the browser's event loop, so it must not block.
func (b *Browser) enqueue(data js.Value) {
	if data.Type() == js.TypeString {
		return
	}
	bytes := js.Global().Get("Uint8Array").New(data)
	if bytes.Length() > MaxDatagram {
		b.Fail(ErrTooLarge)
		return
	}
	datagram := make([]byte, bytes.Length())
	js.CopyBytesToGo(datagram, bytes)
	if len(b.unread) == maxUnread {
		<-b.unread
	}
	b.unread <- datagram
}

// Fail ends the connection. The first cause is the one that Send and Receive report.
func (b *Browser) Fail(cause error) {
	b.end(cause)
	b.release()
}

// WaitOpen blocks until the channel is open. If ctx ends first, so does the connection.
func (b *Browser) WaitOpen(ctx context.Context) error {
	select {
	case <-b.opened:
		return nil
	case <-ctx.Done():
		b.Fail(context.Cause(ctx))
	case <-b.life.Done():
	}
	return context.Cause(b.life)
}

// Send queues a copy of datagram without blocking.
func (b *Browser) Send(datagram []byte) error {
	switch {
	case len(datagram) > MaxDatagram:
		return ErrTooLarge
	case b.life.Err() != nil:
		return context.Cause(b.life)
	case b.queued() >= MaxQueued:
		return ErrQueueFull
	}
	js.CopyBytesToJS(b.outgoing, datagram)
	return Try(func() { b.channel.Call("send", b.outgoing.Call("subarray", 0, len(datagram))) })
}

func (b *Browser) queued() int { return b.channel.Get("bufferedAmount").Int() }

// Receive blocks until a datagram arrives or the connection has ended and none is left.
func (b *Browser) Receive(buf []byte) (int, error) {
	if len(buf) < MaxDatagram {
		return 0, ErrShortBuffer
	}
	select {
	case datagram := <-b.unread:
		return copy(buf, datagram), nil
	case <-b.life.Done():
	}
	if len(b.unread) > 0 {
		return copy(buf, <-b.unread), nil
	}
	return 0, context.Cause(b.life)
}

// Shutdown lets queued datagrams go out until ctx ends, and then closes the connection.
func (b *Browser) Shutdown(ctx context.Context) error {
	defer b.Fail(net.ErrClosed)
	b.channel.Call("close") // The browser sends what is queued before it fires the close event.
	// It never gives up on a data channel whose other side has gone.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	select {
	case <-b.life.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close ends the connection at once.
func (b *Browser) Close() error {
	b.Fail(net.ErrClosed)
	return nil
}

// Listen calls handle for each event of the given name on target, until stop is called.
func Listen(target js.Value, name string, handle func(event js.Value)) (stop func()) {
	listener := js.FuncOf(func(_ js.Value, args []js.Value) any {
		handle(args[0])
		return nil
	})
	target.Call("addEventListener", name, listener)
	return func() {
		target.Call("removeEventListener", name, listener)
		listener.Release()
	}
}

// Try returns a JavaScript exception, which syscall/js raises as a panic, as an error.
func Try(call func()) (err error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			err = fmt.Errorf("%v", thrown)
		}
	}()
	call()
	return nil
}
