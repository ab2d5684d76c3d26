package netsync_test

import (
	"testing"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

func TestFirstRadiusHidesAnEntityThatDiesFarAway(t *testing.T) {
	var notes outbox[Note]
	sim := nettest.New(t, bundle(basics, notes.declare(netsync.ReliableOrdered)))
	p := joinAtOrigin(sim, wan())
	got := callsTo[Note](p)
	far := sim.World().Spawn(ghost{}, position{X: 100})
	sim.World().Despawn(far)
	notes.on(far, Note{})
	stateOf(sim, p).Radius = 10
	sim.AssertConverged()
	same(t, "calls", len(*got), 0)
}

func TestScopeIsCentredOnABodyInTheTickOfItsDeath(t *testing.T) {
	var notes outbox[Note]
	sim := nettest.New(t, bundle(withRadius, notes.declare(netsync.ReliableOrdered)))
	p := sim.Join(wan())
	got := callsTo[Note](p)
	body, killer := sim.World().Spawn(ghost{Owner: p.Peer.ID(), Always: true}, position{}), sim.World().Spawn(ghost{}, position{X: 1})
	sim.AssertConverged()
	sim.World().Despawn(body)
	notes.on(body, Note{About: killer})
	sim.AssertConverged()
	if len(*got) != 1 || (*got)[0].Args.About.IsZero() {
		t.Fatalf("got %+v, want one call that names the killer", *got)
	}
}

func TestHurriedCallFindsNoReferenceToADespawnedGhost(t *testing.T) {
	var notes outbox[Note]
	sim := nettest.New(t, bundle(basics, notes.declare(netsync.ReliableOrdered, netsync.Interpolated)))
	p := sim.Join(wan())
	first := sim.World().Spawn(ghost{})
	second := sim.World().Spawn(ghost{}, Link{first})
	sim.AssertConverged()
	var alive []bool
	netsync.Handle(p.Client, func(call netsync.Call[Note]) {
		alive = append(alive, p.World().Alive(ecs.Get[Link](p.World(), call.Entity).To))
	})
	p.Paused = true // so the call waits until the departure
	notes.on(second, Note{})
	sim.Step()
	sim.RunUntil(func() bool { return p.Peer.Stats().QueuedBytes == 0 })
	sim.World().Despawn(first)
	sim.World().Despawn(second)
	sim.AssertConverged()
	same(t, "the linked ghost is alive", alive, []bool{true})
}
