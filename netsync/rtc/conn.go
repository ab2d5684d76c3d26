//go:build !js

package rtc

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/webrtc/v4"

	"github.com/haunt/haunt/internal/pipe"
)

const probeInterval = 90 * time.Millisecond

var errExtraChannel = errors.New("rtc: the other side opened a second data channel")

// Conn is an open connection. One goroutine may receive while others send and close.
type Conn struct {
	pc      *webrtc.PeerConnection
	channel *webrtc.DataChannel
	// These two are set before opened is closed.
	stream io.ReadWriter
	outbox *pipe.Outbox

	life context.Context
	fail context.CancelCauseFunc // the first cause is the one reported

	opened, sctpClosed, released chan struct{}

	buffered  atomic.Int64              // what pion holds, since asking it can wait for a lock
	lastProbe atomic.Pointer[time.Time] // see hasRoom
	receiving atomic.Bool
	fragments atomic.Int32 // see noteArrival
}

func newConn() *Conn {
	c := &Conn{opened: make(chan struct{}), sctpClosed: make(chan struct{}), released: make(chan struct{})}
	c.life, c.fail = context.WithCancelCause(context.Background())
	return c
}

// start creates the peer connection. Whether or not it succeeds, onRelease is called once the
// connection has ended and holds nothing.
func (c *Conn) start(settings webrtc.SettingEngine, config webrtc.Configuration, onRelease func()) (err error) {
	defer func() {
		if err != nil {
			c.fail(err)
		}
		context.AfterFunc(c.life, func() {
			c.closePeerConnection()
			onRelease()
			close(c.released)
		})
	}()
	if c.pc, err = newPeerConnection(settings, config); err != nil {
		return err
	}
	if c.channel, err = newChannel(c.pc); err != nil {
		return err
	}
	c.channel.OnOpen(func() {
		stream, err := c.channel.Detach()
		if err != nil {
			c.fail(err)
			return
		}
		c.stream, c.outbox = stream, pipe.NewOutbox(c.life, c.write)
		close(c.opened)
	})
	c.channel.SetBufferedAmountLowThreshold(pipe.MaxQueued - 1)
	c.channel.OnBufferedAmountLow(func() { c.buffered.Store(int64(c.channel.BufferedAmount())) })
	// A connection that has failed keeps its goroutines and buffers until it is closed.
	c.pc.OnConnectionStateChange(func(state webrtc.PeerConnectionState) {
		if state == webrtc.PeerConnectionStateFailed {
			c.fail(ErrLost)
		}
	})
	markClosed := sync.OnceFunc(func() { close(c.sctpClosed) })
	c.pc.SCTP().OnClose(func(err error) {
		if err != nil { // pion stops accepting at a stream that did not begin as a channel should.
			c.fail(errExtraChannel)
		}
		c.fail(io.EOF)
		markClosed()
	})
	// pion would accept and keep thousands of channels that nobody reads.
	c.pc.OnDataChannel(func(*webrtc.DataChannel) { c.fail(errExtraChannel) })
	return nil
}

func (c *Conn) closePeerConnection() {
	if c.pc == nil {
		return
	}
	// When the other side has aborted, pion's Close sleeps while holding a lock that its own
	// goroutine needs on the way out. Under testing/synctest that stops the clock for good, so let
	// the goroutine go first. It does not end if only the channel was closed.
	if errors.Is(context.Cause(c.life), io.EOF) {
		select {
		case <-c.sctpClosed:
		case <-time.After(20 * time.Millisecond):
		}
	}
	_ = c.pc.GracefulClose() // Its errors are about a farewell that could not be sent.
}

// waitOpen ends the connection unless it opens before ctx ends.
func (c *Conn) waitOpen(ctx context.Context, timedOut error) (*Conn, error) {
	select {
	case <-c.opened:
	case <-c.life.Done():
	case <-ctx.Done():
		c.fail(context.Cause(ctx))
	}
	select {
	case <-c.opened:
		// Even if the other side has closed already, its goodbye is there to be read.
		if cause := context.Cause(c.life); cause == nil || errors.Is(cause, io.EOF) {
			return c, nil
		}
	default:
	}
	<-c.released
	if cause := context.Cause(c.life); !errors.Is(cause, ErrLost) {
		return nil, cause
	}
	return nil, timedOut // ICE gave up first.
}

// Send queues a copy of datagram and never blocks. After [ErrQueueFull] or [ErrTooLarge] the
// connection is still usable; any other error says why it has ended.
func (c *Conn) Send(datagram []byte) error {
	switch {
	case len(datagram) > MaxDatagram:
		return ErrTooLarge
	case c.life.Err() != nil:
		return context.Cause(c.life)
	case !c.hasRoom():
		return ErrQueueFull
	}
	return c.outbox.Put(datagram)
}

// write runs on the outbox's goroutine, since pion takes locks that the other side's traffic also takes.
func (c *Conn) write(datagram []byte) (err error) {
	buffered := int(c.channel.BufferedAmount())
	if buffered+len(datagram) <= congestionWindow {
		buffered += len(datagram)
		if _, err = c.stream.Write(datagram); err != nil {
			c.fail(io.EOF)
		}
	}
	c.buffered.Store(int64(buffered))
	return err
}

// hasRoom bounds the send queue, which pion does not. An outage fills it with bytes in flight, and
// then only SCTP's timer would find out that the link is back. So a few datagrams a second may go
// past the bound, up to the congestion window, to draw an acknowledgement sooner.
func (c *Conn) hasRoom() bool {
	if c.outbox.Queued()+c.buffered.Load() < pipe.MaxQueued {
		return true
	}
	now, last := time.Now(), c.lastProbe.Load()
	due := last == nil || now.Sub(*last) >= probeInterval
	return due && c.lastProbe.CompareAndSwap(last, new(now))
}

// Receive blocks until a datagram arrives, and copies it to buf, which must hold [MaxDatagram]
// bytes. When the connection has ended it returns [io.EOF] if the other side closed it,
// [net.ErrClosed] if this side did, and otherwise the fault.
func (c *Conn) Receive(buf []byte) (int, error) {
	if len(buf) < MaxDatagram {
		return 0, pipe.ErrShortBuffer
	}
	c.fragments.Store(0)
	c.receiving.Store(true)
	n, err := c.stream.Read(buf[:MaxDatagram])
	c.receiving.Store(false)
	switch {
	case err == nil:
		return n, nil
	case errors.Is(err, io.ErrShortBuffer):
		c.fail(ErrTooLarge)
	default:
		c.fail(io.EOF)
	}
	return 0, context.Cause(c.life)
}

// noteArrival catches a message larger than the receive window, which would otherwise never reach
// Receive and jam the connection in silence. The sign is most of a window of full UDP datagrams
// that yield nothing to a waiting Receive. An honest sender has at most half a window in flight.
func (c *Conn) noteArrival(size int) {
	if size >= MaxDatagram && c.receiving.Load() && c.fragments.Add(MaxDatagram) > receiveWindow*3/4 {
		c.fail(ErrTooLarge)
	}
}

// Shutdown waits until what was sent has been acknowledged or given up, or ctx ends, and then
// closes the connection. It returns ctx's error if that cut the wait short.
func (c *Conn) Shutdown(ctx context.Context) error {
	defer c.end(net.ErrClosed)
	c.outbox.Close()
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	for c.life.Err() == nil && (c.outbox.Queued() > 0 || c.channel.BufferedAmount() > 0) {
		select {
		case <-poll.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Close drops what is queued, tells the other side without waiting for a reply, and frees the
// connection, which can take half a second. It may be called more than once.
func (c *Conn) Close() error {
	c.end(net.ErrClosed)
	return nil
}

func (c *Conn) end(cause error) {
	c.fail(cause)
	<-c.released
}
