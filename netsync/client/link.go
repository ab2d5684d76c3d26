package client

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/haunt/haunt/internal/pipe"
)

const (
	// maxUnread bounds what piles up while the program does not call Update.
	maxUnread   = 256
	goodbyeWait = time.Second
)

// link is an open pipe, with the goroutine that reads it.
type link struct {
	pipe     pipe.Conn
	unread   pipe.Queue
	heard    atomic.Int64 // when the last datagram arrived
	broken   atomic.Bool
	finished chan struct{}
}

func newLink(conn pipe.Conn, now func() time.Duration) *link {
	l := &link{pipe: conn, unread: pipe.Queue{Limit: maxUnread}, finished: make(chan struct{})}
	l.heard.Store(int64(now()))
	go func() {
		defer close(l.finished)
		defer l.broken.Store(true)
		buf := make([]byte, pipe.MaxDatagram)
		for {
			n, err := conn.Receive(buf)
			if err != nil {
				return
			}
			at := now()
			l.unread.Push(buf[:n], at)
			l.heard.Store(int64(at))
		}
	}()
	return l
}

// close waits for the pipe to be freed. With flush, what was sent gets a moment to arrive.
func (l *link) close(flush bool) {
	if flush {
		ctx, cancel := context.WithTimeout(context.Background(), goodbyeWait)
		defer cancel()
		_ = l.pipe.Shutdown(ctx) // A host that misses the goodbye times the peer out.
	}
	_ = l.pipe.Close()
	<-l.finished
}
