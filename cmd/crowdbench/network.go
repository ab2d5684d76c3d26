package main

import (
	"math/rand/v2"
	"time"

	"github.com/haunt/haunt/netsync"
)

// pipe is one direction of a link with a fixed delay. It reuses its buffers, so that what it
// allocates is not taken for the server's.
type pipe struct {
	delay   time.Duration
	loss    float64
	random  *rand.Rand
	waiting []datagram
	spare   [][]byte
}

type datagram struct {
	arrives time.Duration
	bytes   []byte
}

func (p *pipe) send(bytes []byte, now time.Duration) {
	if p.loss > 0 && p.random.Float64() < p.loss {
		return
	}
	var buffer []byte
	if n := len(p.spare); n > 0 {
		buffer, p.spare = p.spare[n-1], p.spare[:n-1]
	} else {
		buffer = make([]byte, 0, 1200)
	}
	p.waiting = append(p.waiting, datagram{now + p.delay, append(buffer[:0], bytes...)})
}

// deliver passes on the datagrams that have arrived by a time, each with its own time of arrival.
func (p *pipe) deliver(by time.Duration, receive func([]byte, time.Duration)) {
	n := 0
	for ; n < len(p.waiting) && p.waiting[n].arrives <= by; n++ {
		receive(p.waiting[n].bytes, p.waiting[n].arrives)
		p.spare = append(p.spare, p.waiting[n].bytes)
	}
	p.waiting = p.waiting[:copy(p.waiting, p.waiting[n:])]
}

// viewer is one peer, its client and the link between them.
type viewer struct {
	// follows is its place among the workload's peers.
	follows  int
	peer     *netsync.Peer
	client   *netsync.Client
	up, down pipe
	// phase is when in each tick the client updates, as a real one does at its own pace.
	phase time.Duration
}
