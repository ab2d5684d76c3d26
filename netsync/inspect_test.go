package netsync_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

type (
	Cloaked  struct{}
	Diary    struct{ Pages int32 }
	Scroll   struct{ Text string }
	Static   struct{ Noise uint32 }
	Backroom struct{ Note int }
	Shout    struct{ Text string }
	Whisper  struct{ Text string }
)

func hideCloaked(s *ecs.Setup) func(components.PeerID, ecs.Entity) bool {
	cloaked := ecs.Read[Cloaked](s)
	return func(_ components.PeerID, e ecs.Entity) bool { return !cloaked.Has(e) }
}

func defineInspected(g *netsync.Game) {
	g.Radius, g.Hysteresis = 10, 2
	netsync.Replicate[components.Position](g)
	netsync.Replicate[Diary](g, netsync.OwnerOnly)
	netsync.Replicate[Scroll](g)
	netsync.Replicate[Static](g)
	netsync.ToClient[Shout](g, netsync.ReliableOrdered)
	netsync.ToServer[Whisper](g, netsync.ReliableOrdered, netsync.RateLimit(0.001, 2))
	netsync.Filter(g, func(*ecs.Setup) func(components.PeerID, ecs.Entity) bool {
		return func(components.PeerID, ecs.Entity) bool { return true }
	})
	netsync.Filter(g, hideCloaked)
	g.Add(ecs.NewSystem("test.echo", func(s *ecs.Setup) ecs.Run {
		whispers, shouts := netsync.Receive[Whisper](s), netsync.Send[Shout](s)
		return func(ecs.Tick) {
			for call := range whispers.All() {
				if call.Args.Text == "" {
					whispers.Refuse(call, "speak up")
				} else {
					shouts.To(netsync.Everyone(), Shout(call.Args))
				}
			}
		}
	}))
}

func wantCauses(t *testing.T, x netsync.Explanation, visible bool, codes string, words ...string) {
	t.Helper()
	var got, texts []string
	for _, cause := range x.Causes {
		got, texts = append(got, cause.Code), append(texts, cause.Text)
	}
	missing := func(word string) bool { return !strings.Contains(strings.Join(texts, " "), word) }
	if x.Visible != visible || strings.Join(got, " ") != codes || slices.ContainsFunc(words, missing) {
		t.Errorf("got %+v, want visible %v, the codes %q and the words %q", x, visible, codes, words)
	}
}

func TestExplainNamesWhatHidesAnEntity(t *testing.T) {
	sim := nettest.New(t, defineInspected)
	w, player := sim.World(), sim.Join(nettest.Link{})
	peer, state := player.Peer, ecs.Resource[netsync.Peers](w).Get(player.Peer.ID())
	spawn := func(x float32, ghost components.NetGhost, others ...any) ecs.Entity {
		return w.Spawn(append(others, ghost, components.Position{X: x})...)
	}
	near := spawn(5, components.NetGhost{})
	wantCauses(t, peer.Explain(near), false, "next-tick")
	sim.Run(time.Second)
	wantCauses(t, peer.Explain(near), false, "no-centre", "radius of 10", "owns no entity")

	body := spawn(0, components.NetGhost{Owner: peer.ID(), Group: 9}, Diary{})
	far, edge := spawn(30, components.NetGhost{}), spawn(11, components.NetGhost{})
	farGroup, cloaked := spawn(30, components.NetGhost{Group: 4}), spawn(1, components.NetGhost{}, Cloaked{})
	always, nowhere := spawn(99, components.NetGhost{Always: true}), w.Spawn(components.NetGhost{Owner: 77}, Diary{}, Backroom{})
	local, dead := w.Spawn(components.Position{}), w.Spawn(components.NetGhost{})
	w.Despawn(dead)
	sim.Step()
	ecs.Get[components.Position](w, near).X = 11.5
	sim.Run(time.Second)
	wantCauses(t, peer.Explain(body), true, "in-scope current", "owns")
	wantCauses(t, peer.Explain(near), true, "in-scope current", "kept by the hysteresis of 2")
	wantCauses(t, peer.Explain(far), false, "distance", "is 30 from", "radius of 10", body.String())
	wantCauses(t, peer.Explain(edge), false, "distance", "hysteresis of 2")
	wantCauses(t, peer.Explain(farGroup), false, "group distance", "group 4")
	wantCauses(t, peer.Explain(cloaked), false, "filter", "hideCloaked (inspect_test.go:")
	wantCauses(t, peer.Explain(always), true, "in-scope current", "Always")
	wantCauses(t, peer.Explain(nowhere), true, "in-scope current", "no position")
	wantCauses(t, peer.Explain(local), false, "no-netghost")
	wantCauses(t, peer.Explain(dead), false, "dead")
	withheld := peer.Explain(nowhere).Withheld
	if diary := withheld[reflect.TypeFor[Diary]()]; len(withheld) != 2 || diary.Code != "owner-only" || !strings.Contains(diary.Text, "peer 77") ||
		withheld[reflect.TypeFor[Backroom]()].Code != "not-replicated" || len(peer.Explain(body).Withheld) > 0 {
		t.Errorf("withheld: %v, and of its own body %v", withheld, peer.Explain(body).Withheld)
	}
	for _, e := range w.Entities() {
		id, _ := sim.Server().IDs().NetID(e)
		if _, err := player.ByNetID(id); (err == nil) != peer.Explain(e).Visible || (err == nil) != slices.Contains(peer.Scope(), e) {
			t.Errorf("%v: the client says %v, and the server %+v", e, err, peer.Explain(e))
		}
	}

	state.Follow, state.Camera = dead, &[3]float64{70, 0, 0}
	sim.Step()
	wantCauses(t, peer.Explain(far), false, "distance", "is 40 from", "its camera", "dead or has no position")
	state.Follow = always
	sim.Step()
	wantCauses(t, peer.Explain(far), false, "distance", "is 69 from", always.String()+", which it follows")
	peer.Close(netsync.Reason{})
	wantCauses(t, peer.Explain(far), false, "not-playing")
}

func TestExplainFollowsAnEntityOnItsWay(t *testing.T) {
	sim := nettest.New(t, defineInspected)
	link := nettest.Link{RTT: 200 * time.Millisecond}
	w, player := sim.World(), sim.Join(link)
	peer := player.Peer
	small, large := w.Spawn(components.NetGhost{}, Static{}), w.Spawn(components.NetGhost{}, Scroll{strings.Repeat("x", 5000)})
	sim.Step()
	wantCauses(t, peer.Explain(small), false, "in-scope unacknowledged")
	wantCauses(t, peer.Explain(large), false, "in-scope held")
	sim.Run(2 * time.Second)
	ecs.Get[Static](w, small).Noise++
	sim.Step()
	wantCauses(t, peer.Explain(small), true, "in-scope unacknowledged", "older state")

	peer.SetBudget(1000)
	for range 2000 {
		w.Spawn(components.NetGhost{}, Static{})
	}
	last := w.Spawn(components.NetGhost{Priority: 0.001}, Static{})
	sim.Run(time.Second)
	wantCauses(t, peer.Explain(last), false, "in-scope budget", "1000 bytes a second")
	player.SetLink(nettest.Link{Loss: 1})
	sim.Run(3 * time.Second)
	wantCauses(t, peer.Explain(last), false, "in-scope silent")
}

func TestTrafficCountsCallsAndOutlivesPeers(t *testing.T) {
	sim := nettest.New(t, defineInspected)
	sim.Server().Traffic()
	a, b := sim.Join(nettest.Link{Loss: 0.3}), sim.Join(nettest.Link{})
	for _, text := range []string{strings.Repeat("x", 200), "", "one too many"} {
		if err := a.Call(Whisper{text}); err != nil {
			t.Fatal(err)
		}
	}
	sim.Run(3 * time.Second)
	a.Peer.Close(netsync.Reason{})
	sim.Run(3 * time.Second)
	traffic := sim.Server().Traffic()
	// The opcode, 2 bytes of length, the call, the ghost, and a string of 200 in an array.
	if got, want := traffic.ToClient["Shout"], uint64(2*(1+2+1+1+203)); got != want {
		t.Errorf("two shouts took %d bytes, want %d", got, want)
	}
	if got, want := traffic.ToServer["Whisper"], uint64((6+203)+(5+2)+(5+14)); got != want {
		t.Errorf("three whispers took %d bytes, want %d", got, want)
	}
	if traffic.Refused["game"] != 1 || traffic.Refused["rate-limited"] != 1 || traffic.ToClient["Whisper"] == 0 {
		t.Errorf("refusals: %v, and their bytes: %v", traffic.Refused, traffic.ToClient)
	}
	if want := a.Peer.Stats().BytesSent + b.Peer.Stats().BytesSent; traffic.BytesSent != want || len(sim.Server().Peers()) != 1 {
		t.Errorf("%d bytes were sent, want %d", traffic.BytesSent, want)
	}
}

func TestTrafficEstimatesComponents(t *testing.T) {
	sim := nettest.NewWith(t, defineInspected, netsync.ServerConfig{FixedBudget: true})
	sim.Server().Traffic()
	w, random := sim.World(), rand.New(rand.NewPCG(1, 2))
	for range 3 {
		sim.Join(nettest.Link{})
	}
	for range 200 {
		w.Spawn(components.NetGhost{}, Static{})
	}
	w.Spawn(components.NetGhost{}, Scroll{strings.Repeat("x", 500)})
	w.Spawn(components.NetGhost{}, Scroll{strings.Repeat("x", 5000)})
	const ticks = 90
	for range ticks {
		for _, static := range ecs.Each[Static](w) {
			static.Noise = random.Uint32()
		}
		sim.Step()
	}
	traffic := sim.Server().Traffic()
	for name, want := range map[string]float64{"Static": 3 * 200 * ticks * 4, "Scroll": 3 * 5500, "Diary": 0} {
		if got := float64(traffic.Components[name]); got < 0.9*want || got > 1.15*want {
			t.Errorf("%s is put at %.0f bytes, and holds %.0f; all state took %d", name, got, want, traffic.StateBytes)
		}
	}
}

func TestExplainingInAPauseChangesNoBytes(t *testing.T) {
	sentInPause := func(explain bool) uint64 {
		var out outbox[Note]
		sim := nettest.New(t, bundle(basics, out.declare(netsync.ReliableOrdered)))
		p := sim.Join(wan())
		sim.Run(time.Second)
		e := sim.World().Spawn(ghost{}, Counter{})
		p.SetLinks(wan(), blackout())
		out.on(e, Note{})
		sim.Step() // the arrival and the call are lost
		p.SetLink(wan())
		ecs.Get[Counter](sim.World(), e).N++
		sim.Step() // the arrival goes again, and is acknowledged in the pause
		before := p.Peer.Stats().BytesSent
		for range 20 {
			if sim.Stall(sim.Server().Interval()); explain {
				p.Peer.Explain(e)
			}
			sim.Server().Idle(sim.Now())
		}
		return p.Peer.Stats().BytesSent - before
	}
	same(t, "bytes", sentInPause(false), sentInPause(true))
}
