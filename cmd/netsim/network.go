package main

import (
	"time"

	"github.com/haunt/haunt/netsync/nettest"
)

const (
	longestBlackout = 6 * time.Second
	// calm is the least time between a path's blackouts, so that they cannot add up to a time-out.
	calm = 4 * time.Second
)

// path is one direction of a peer's network.
type path struct {
	link nettest.Link
	// bursts is the chance that a datagram starts a burst of losses.
	bursts    float64
	bursting  bool
	darkUntil time.Duration
}

func (r *run) randomPath() path {
	p := path{bursts: pick(r, []float64{0, 0, 0.01, 0.03}), link: nettest.Link{
		RTT:       time.Duration(r.random.IntN(pick(r, []int{1, 80, 300, 700}))) * time.Millisecond,
		Jitter:    time.Duration(pick(r, []int{0, 10, 60})) * time.Millisecond,
		Loss:      pick(r, []float64{0, 0.02, 0.1, 0.3, 0.5}),
		Duplicate: pick(r, []float64{0, 0, 0.05, 0.4}),
		Reorder:   pick(r, []float64{0, 0, 0.05, 0.3}),
	}}
	if r.chance(0.25) {
		// The least leaves a little over what a datagram a tick costs in headers.
		p.link.Bandwidth = 200*r.tickRate + r.random.IntN(30000)
	}
	return p
}

// rewire gives a peer new paths, the same both ways or not.
func (r *run) rewire(p *peer) {
	up, down := r.randomPath(), r.randomPath()
	if r.chance(0.5) {
		down = up
	}
	if r.herd {
		up = path{link: nettest.Link{RTT: 80 * time.Millisecond, Loss: pick(r, []float64{0, 0, 0.02})}}
		down = up
	}
	up.darkUntil, down.darkUntil = p.up.darkUntil, p.down.darkUntil
	p.up, p.down = up, down
	r.connectPaths(p)
}

func (r *run) connectPaths(p *peer) {
	p.up.link.Drop = func(datagram []byte) bool {
		if p.vandal && p.inWorld && r.chance(0.2) {
			datagram[r.random.IntN(len(datagram))] ^= 1 << r.random.IntN(8)
		}
		return r.drops(p, &p.up)
	}
	p.down.link.Drop = func([]byte) bool { return r.drops(p, &p.down) }
	p.SetLinks(p.up.link, p.down.link)
}

func (r *run) drops(p *peer, way *path) bool {
	if way.bursting {
		way.bursting = r.chance(0.8)
	} else {
		way.bursting = r.chance(way.bursts)
	}
	return way.bursting || r.sim.Now() < way.darkUntil || p.cutAt != 0 && way == &p.up
}

// blackOut silences one of a peer's paths or both. A resume is both, and then other paths.
func (r *run) blackOut(p *peer) {
	now := r.sim.Now()
	if last := max(p.up.darkUntil, p.down.darkUntil); last != 0 && now < last+calm {
		return
	}
	until := now + time.Duration(r.random.Int64N(int64(pick(r, []time.Duration{time.Second, longestBlackout}))))
	switch r.random.IntN(4) {
	case 0:
		p.up.darkUntil = until
	case 1:
		p.down.darkUntil = until
	case 2:
		p.up.darkUntil, p.down.darkUntil = until, until
	default:
		p.up.darkUntil, p.down.darkUntil = until, until
		r.rewire(p)
		r.Resumes++
	}
}
