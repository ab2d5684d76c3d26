package nettest_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

type failures []string

func (*failures) Helper()                             {}
func (f *failures) Fatalf(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

func TestAssertConvergedCanFail(t *testing.T) {
	for want, spoil := range map[string]func(*nettest.Sim, *nettest.Player){
		"has Score &{Points:9}": func(_ *nettest.Sim, p *nettest.Player) { p.World().Add(p.World().Entities()[0], Score{9}) },
		"was silent": func(sim *nettest.Sim, p *nettest.Player) {
			p.SetLink(nettest.Link{Loss: 1})
			sim.World().Spawn(components.NetGhost{})
		},
		"after 1m0s": func(sim *nettest.Sim, p *nettest.Player) {
			p.OnFrame = func() { ecs.Get[Score](sim.World(), sim.World().Entities()[0]).Points++ }
		},
	} {
		var got failures
		sim := nettest.New(&got, define)
		p := sim.Join(nettest.Link{})
		sim.World().Spawn(components.NetGhost{}, Score{3})
		sim.AssertConverged()
		spoil(sim, p)
		if sim.AssertConverged(); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want one failure with %q", got, want)
		}
	}
}

func TestLinkHasItsDelayAndLossAndRepeatsWithItsSeed(t *testing.T) {
	run := func(seed uint64) netsync.PeerStats {
		sim := nettest.NewWith(t, define, netsync.ServerConfig{Seed: seed})
		p := sim.Join(nettest.Link{RTT: 200 * time.Millisecond, Loss: 0.25, Duplicate: 0.2})
		sim.Run(time.Minute)
		arrived := float64(p.Stats().DatagramsReceived) / float64(p.Peer.Stats().DatagramsSent)
		if rtt := p.Peer.Stats().RTT; math.Abs(arrived-0.75) > 0.04 || (rtt-200*time.Millisecond).Abs() > 10*time.Millisecond {
			t.Errorf("%.2f of the datagrams arrived, with a round trip of %v", arrived, rtt)
		}
		return p.Peer.Stats()
	}
	if first, again, other := run(1), run(1), run(2); first != again || first == other {
		t.Errorf("seed 1 gave %+v and %+v, and seed 2 %+v", first, again, other)
	}
}
