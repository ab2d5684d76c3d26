package netsync_test

import (
	"testing"
	"time"

	"github.com/haunt/haunt/netsync/nettest"
)

func TestQuietPeerGetsItsBudgetBackAfterADelaySpike(t *testing.T) {
	sim := nettest.New(t, basics)
	calm := nettest.Link{RTT: 50 * time.Millisecond}
	p := sim.Join(calm)
	sim.Run(2 * time.Second)
	before := p.Peer.Stats().Budget
	p.SetLink(nettest.Link{RTT: 400 * time.Millisecond})
	sim.Run(500 * time.Millisecond)
	p.SetLink(calm)
	sim.RunUntil(func() bool { return p.Peer.Stats().Budget < before/2 })
	if sim.Run(10 * time.Second); p.Peer.Stats().Budget < before*9/10 {
		t.Errorf("the budget was %d, and is still %d", before, p.Peer.Stats().Budget)
	}
}
