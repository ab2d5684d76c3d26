package netsync_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

// atTick runs commands inside a system, once a test has set them.
func atTick(act *func(*ecs.Commands, netsync.Sender[Note])) func(*netsync.Game) {
	return func(g *netsync.Game) {
		netsync.ToClient[Note](g, netsync.ReliableUnordered)
		g.Add(ecs.NewSystem("act", func(s *ecs.Setup) ecs.Run {
			commands, notes := s.Commands(), netsync.Send[Note](s)
			return func(ecs.Tick) {
				if *act != nil {
					(*act)(commands, notes)
					*act = nil
				}
			}
		}))
	}
}

func TestCallToDeadEntitySparesItsSuccessor(t *testing.T) {
	var in inbox[Note]
	sim := nettest.New(t, bundle(basics, in.declare(netsync.ReliableOrdered)))
	p, w := sim.Join(wan()), sim.World()
	refusals, a := refusalsOf(p), w.Spawn(ghost{})
	sim.AssertConverged()
	old, _ := p.GhostID(copyOf(sim, p, a))

	// Only datagrams with the call are lost, so it stays in flight while the index changes hands.
	p.SetLinks(nettest.Link{Drop: func(d []byte) bool { return bytes.Contains(d, []byte("for A")) }}, wan())
	succeeds(t, p.CallOn(copyOf(sim, p, a), Note{Text: "for A"}))
	w.Despawn(a)
	sim.AssertConverged()
	b := w.Spawn(ghost{})
	sim.AssertConverged()
	if id, _ := p.GhostID(copyOf(sim, p, b)); id.Index != old.Index || b.Index() != a.Index() || len(*refusals) > 0 {
		t.Fatalf("B is %v and %v, A was %v and %v, with %d refusals: the test proves nothing", b, id, a, old, len(*refusals))
	}
	p.SetLink(wan())
	sim.Run(time.Second)
	same(t, "calls run and refused", []int{len(in.got), len(*refusals)}, []int{0, 1})
	failsWith(t, (*refusals)[0], netsync.ErrStaleID, "Note")
}

func TestReusedSlotIsDepartureThenArrival(t *testing.T) {
	sim := nettest.New(t, basics)
	p, w := sim.Join(wan()), sim.World()
	d, a := keepDiary(p), w.Spawn(ghost{}, Counter{1})
	sim.AssertConverged()
	w.Despawn(a)
	same(t, "the slot", w.Spawn(ghost{}, Counter{1}).Index(), a.Index())
	sim.AssertConverged()
	d.expect(t, "arrive 1", "destroyed 1", "arrive 2")
}

func TestEntityOfOneTickIsSeenWhollyOrNotAtAll(t *testing.T) {
	for seed := range uint64(10) {
		var act func(*ecs.Commands, netsync.Sender[Note])
		sim := nettest.NewWith(t, bundle(withRadius, atTick(&act)), netsync.ServerConfig{Seed: seed})
		p := joinAtOrigin(sim, hostileWeather())
		d := keepDiary(p).withNotes(p)
		act = func(c *ecs.Commands, notes netsync.Sender[Note]) {
			called := c.Spawn(ghost{}, position{X: 1}, Counter{7})
			notes.On(called, netsync.Everyone(), Note{})
			c.Despawn(called)
			c.Despawn(c.Spawn(ghost{}, position{X: 2}))
		}
		netsync.Handle(p.Client, func(call netsync.Call[Note]) {
			same(t, "its state", ecs.Get[Counter](p.World(), call.Entity), &Counter{7})
		})
		sim.Run(5 * time.Second)
		d.expect(t, "arrive 1", "call 1", "destroyed 1")
	}
}

func TestComponentRemovedAndAddedAgainHasAtMostChanged(t *testing.T) {
	sim := nettest.New(t, basics)
	p, w := sim.Join(wan()), sim.World()
	e := w.Spawn(ghost{}, Counter{1}, Bag{Label: "old"})
	sim.AssertConverged()
	d := keepDiary(p)

	w.Remove(e, Counter{}, Bag{})
	w.Add(e, Counter{2}, Bag{Label: "old"})
	sim.AssertConverged()
	d.expect(t, "Counter 1")

	p.SetLink(blackout())
	w.Remove(e, Counter{}, Bag{})
	sim.Step()
	w.Add(e, Counter{2}, Bag{Label: "new"})
	p.SetLink(wan())
	sim.AssertConverged()
	d.expect(t, "Bag 1")

	w.Remove(e, Counter{})
	sim.AssertConverged()
	d.expect(t, "Counter 1")
	same(t, "the counter", seenBy[Counter](sim, p, e), nil)
}

func TestMutualReferencesWorkInEitherOrder(t *testing.T) {
	for _, first := range [][]int{{0}, {1}, {0, 1}} {
		sim := nettest.New(t, withRadius)
		p, w := joinAtOrigin(sim, wan()), sim.World()
		pair := []ecs.Entity{w.Spawn(ghost{}, position{X: 50}), w.Spawn(ghost{}, position{X: 50})}
		w.Add(pair[0], Link{pair[1]})
		w.Add(pair[1], Link{pair[0]})
		for _, arriving := range [][]int{first, {0, 1}} {
			for _, i := range arriving {
				w.Add(pair[i], position{})
			}
			sim.AssertConverged()
		}
		same(t, "ghosts", p.Stats().Ghosts, 2)
		same(t, "one link", seenBy[Link](sim, p, pair[0]).To, copyOf(sim, p, pair[1]))
		same(t, "the other", seenBy[Link](sim, p, pair[1]).To, copyOf(sim, p, pair[0]))
	}
}

func TestReferenceOutOfScopeReadsAsAbsent(t *testing.T) {
	sim := nettest.New(t, withRadius)
	p, w := joinAtOrigin(sim, wan()), sim.World()
	container := w.Spawn(ghost{}, position{X: 50})
	item := w.Spawn(ghost{Static: true}, position{}, Link{container})
	for _, x := range []float32{50, 1, 50, 2} {
		w.Add(container, position{X: x})
		sim.AssertConverged()
		same(t, "the container is out of scope", copyOf(sim, p, container).IsZero(), x == 50)
		same(t, "the link", seenBy[Link](sim, p, item).To, copyOf(sim, p, container))
	}
	w.Despawn(container)
	sim.AssertConverged()
	w.Spawn(ghost{}, position{})
	sim.AssertConverged()
	same(t, "the link, with another ghost at the container's index", seenBy[Link](sim, p, item).To, ecs.Entity{})
}

func TestStillEntityReturnsToScopeDuringBlackout(t *testing.T) {
	sim := nettest.New(t, withRadius)
	p, w := joinAtOrigin(sim, wan()), sim.World()
	e := w.Spawn(ghost{}, position{X: 5}, Counter{1}, Bag{Label: "still"})
	sim.AssertConverged()
	p.SetLink(blackout())
	for _, x := range []float64{100, 0} {
		stateOf(sim, p).Camera[0] = x
		sim.Run(time.Second)
		same(t, "the entity is in scope", slices.Contains(p.Peer.Scope(), e), x == 0)
	}
	p.SetLink(wan())
	sim.AssertConverged()
	same(t, "ghosts", p.Stats().Ghosts, 1)
	same(t, "its bag", seenBy[Bag](sim, p, e), &Bag{Label: "still"})
}

func TestRightToSeeUnchangedValueComesAndGoes(t *testing.T) {
	sim := nettest.New(t, basics)
	a, b, w := sim.Join(hostileWeather()), sim.Join(wan()), sim.World()
	e := w.Spawn(ghost{Static: true}, Secret{42})
	for _, owner := range []components.PeerID{0, a.PeerID(), b.PeerID(), a.PeerID(), 0} {
		ecs.Get[ghost](w, e).Owner = owner
		sim.AssertConverged()
		for _, p := range []*nettest.Player{a, b} {
			var want *Secret
			if p.PeerID() == owner {
				want = &Secret{42}
			}
			same(t, "the secret", seenBy[Secret](sim, p, e), want)
		}
	}
}

func TestCallOvertakingSpawnWaitsForEntity(t *testing.T) {
	for _, mode := range []netsync.Mode{netsync.ReliableOrdered, netsync.ReliableUnordered, netsync.Unreliable} {
		var out outbox[Note]
		sim := nettest.New(t, bundle(basics, out.declare(mode)))
		p, w := sim.Join(wan()), sim.World()
		d := keepDiary(p).withNotes(p)
		// The spawn needs several datagrams and the call one, so the call alone would be first.
		label := strings.Repeat("x", 3000)
		e := w.Spawn(ghost{}, Bag{Label: label})
		out.on(e, Note{})
		netsync.Handle(p.Client, func(call netsync.Call[Note]) {
			same(t, "its bag", ecs.Get[Bag](p.World(), call.Entity), &Bag{Label: label})
		})
		p.SetLink(blackout())
		sim.Step()
		p.SetLink(wan())
		sim.AssertConverged()
		d.expect(t, "arrive 1", "call 1")
	}
}

func TestCallOnDestroyedEntityRunsBeforeDeparture(t *testing.T) {
	var act func(*ecs.Commands, netsync.Sender[Note])
	sim := nettest.New(t, bundle(basics, atTick(&act)))
	p := sim.Join(wan())
	d, e := keepDiary(p).withNotes(p), sim.World().Spawn(ghost{})
	sim.AssertConverged()
	act = func(c *ecs.Commands, notes netsync.Sender[Note]) {
		c.Despawn(e)
		notes.On(e, netsync.Everyone(), Note{Text: "last words"})
	}
	p.SetLinks(wan(), nettest.Link{Drop: func(d []byte) bool { return bytes.Contains(d, []byte("last words")) }})
	sim.Run(time.Second)
	d.expect(t, "arrive 1")
	p.SetLink(nettest.Link{Duplicate: 1})
	sim.AssertConverged()
	d.expect(t, "call 1", "destroyed 1")
}

func TestWhatVanishedDuringLongBlackoutIsGone(t *testing.T) {
	var out outbox[Note]
	var in inbox[Note]
	sim := nettest.New(t, bundle(basics, out.declare(netsync.ReliableOrdered), in.declare(netsync.ReliableOrdered)))
	p, w := sim.Join(wan()), sim.World()
	doomed, stripped, hidden := w.Spawn(ghost{}), w.Spawn(ghost{}, Counter{1}, Bag{Label: "a"}), w.Spawn(ghost{})
	sim.AssertConverged()
	d := keepDiary(p).withNotes(p)
	kept := copyOf(sim, p, stripped)
	p.SetLink(blackout())
	succeeds(t, p.CallOn(kept, Note{}))
	w.Despawn(doomed)
	w.Remove(stripped, Counter{}, Bag{})
	w.Remove(hidden, ghost{})
	sim.Run(10 * time.Second)
	out.on(stripped, Note{})
	sim.Run(15 * time.Second)
	p.SetLink(wan())
	sim.AssertConverged()
	slices.Sort(d.lines)
	d.expect(t, "Bag 2", "Counter 2", "call 2", "destroyed 1", "destroyed 3")
	same(t, "the client's entities", p.World().Entities(), []ecs.Entity{kept})
	same(t, "calls that outlived the blackout", len(in.got), 1)
}

func TestLeavingScopeIsNotDestruction(t *testing.T) {
	sim := nettest.New(t, withRadius)
	p, w := joinAtOrigin(sim, hostileWeather()), sim.World()
	d, e := keepDiary(p), w.Spawn(ghost{})
	for _, x := range []float32{0, 50, 0} {
		w.Add(e, position{X: x})
		sim.AssertConverged()
	}
	w.Despawn(e)
	sim.AssertConverged()
	d.expect(t, "arrive 1", "left 1", "arrive 1", "destroyed 1")
}
