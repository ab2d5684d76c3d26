package nettest

import (
	"math/rand/v2"
	"time"
)

// Link describes the network between one player and the server. The zero value is perfect.
// Each figure applies to each direction.
type Link struct {
	RTT time.Duration
	// Jitter adds up to this much to each datagram's delay. Like a real queue, it keeps their order.
	Jitter time.Duration
	// Loss, Duplicate and Reorder are the fractions of datagrams that are dropped, that arrive
	// twice, and that are held back for up to 100 ms while others pass.
	Loss, Duplicate, Reorder float64
	// Bandwidth, unless zero, is the bytes in a second that pass. Each datagram also costs the 97
	// bytes of SCTP, DTLS, UDP and IP. The queue holds two seconds' worth.
	Bandwidth int
	// Drop, if set, is asked about each datagram, and loses it by returning true.
	Drop func(datagram []byte) bool
}

const (
	overheadBytes = 97
	longestQueue  = 2 * time.Second
	longestHold   = 100 * time.Millisecond
)

// pipe is one direction of a link.
type pipe struct {
	Link
	random *rand.Rand
	// freeAt is when the bottleneck has sent all that it holds, and lastAt the latest arrival in order.
	freeAt, lastAt time.Duration
}

// arrivals returns the times at which a datagram sent now arrives: none, one or two.
func (p *pipe) arrivals(datagram []byte, now time.Duration) (times [2]time.Duration, n int) {
	if p.Drop != nil && p.Drop(datagram) {
		return times, 0
	}
	if p.Bandwidth > 0 {
		if p.freeAt-now > longestQueue {
			return times, 0
		}
		p.freeAt = max(p.freeAt, now) + time.Duration(len(datagram)+overheadBytes)*time.Second/time.Duration(p.Bandwidth)
		now = p.freeAt
	}
	if p.random.Float64() < p.Loss {
		return times, 0
	}
	p.lastAt = max(p.lastAt, now+p.RTT/2+p.upTo(p.Jitter))
	times[0], times[1], n = p.lastAt, p.lastAt+p.upTo(longestHold), 1
	if p.random.Float64() < p.Reorder {
		times[0] += p.upTo(longestHold)
	}
	if p.random.Float64() < p.Duplicate {
		n = 2
	}
	return times, n
}

func (p *pipe) upTo(limit time.Duration) time.Duration {
	return time.Duration(p.random.Int64N(int64(max(limit, 0)) + 1))
}
