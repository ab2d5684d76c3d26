package netsync_test

import (
	"math"
	"testing"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

// sees checks, once the world is still, that a player's ghosts are exactly these entities.
func sees(t *testing.T, sim *nettest.Sim, p *nettest.Player, want ...ecs.Entity) {
	t.Helper()
	sim.AssertConverged()
	for _, e := range want {
		if copyOf(sim, p, e).IsZero() {
			t.Fatalf("it has no ghost of %v: its scope is %v", e, p.Peer.Scope())
		}
	}
	same(t, "ghosts", p.World().Len(), len(want))
}

func TestScopeIsTheRadiusAndWhatDistanceDoesNotHide(t *testing.T) {
	sim := nettest.New(t, withRadius)
	p, w := sim.Join(wan()), sim.World()
	always, placeless := w.Spawn(ghost{Always: true}, position{X: 900}), w.Spawn(ghost{})
	edge, beyond := w.Spawn(ghost{}, position{X: 6, Y: -8}), w.Spawn(ghost{}, position{X: 10.01})
	sees(t, sim, p, always, placeless)
	body := w.Spawn(ghost{Owner: p.PeerID()}, position{})
	pet := w.Spawn(ghost{Owner: p.PeerID(), Group: 4}, position{X: 500})
	sees(t, sim, p, always, placeless, body, pet, edge)
	ecs.Get[ghost](w, always).Always = false
	w.Add(placeless, position{X: 40})
	w.Remove(beyond, position{})
	sees(t, sim, p, body, pet, edge, beyond)
	stateOf(sim, p).Radius = 50
	sees(t, sim, p, body, pet, edge, beyond, placeless)
	stateOf(sim, p).Radius = math.Inf(1)
	sees(t, sim, p, body, pet, edge, beyond, placeless, always)
}

func TestGroupHidesEntitiesFromOutsiders(t *testing.T) {
	sim := nettest.New(t, basics)
	p, w := sim.Join(wan()), sim.World()
	red, blue := w.Spawn(ghost{Group: 1, Always: true}), w.Spawn(ghost{Group: 2})
	sees(t, sim, p)
	stateOf(sim, p).Groups = []components.Group{1}
	sees(t, sim, p, red)
	stateOf(sim, p).Groups[0] = 2
	sees(t, sim, p, blue)
	ecs.Get[ghost](w, red).Group = 0
	sees(t, sim, p, red, blue)
}

func TestFiltersHideAllButOwnEntities(t *testing.T) {
	sim := nettest.New(t, func(g *netsync.Game) {
		basics(g)
		netsync.Filter(g, func(s *ecs.Setup) func(components.PeerID, ecs.Entity) bool {
			hiddenFrom := ecs.Read[Counter](s)
			return func(peer components.PeerID, e ecs.Entity) bool {
				return !hiddenFrom.Has(e) || hiddenFrom.Get(e).N != int32(peer)
			}
		})
		netsync.Filter(g, func(s *ecs.Setup) func(components.PeerID, ecs.Entity) bool {
			memos := ecs.Read[Memo](s)
			return func(_ components.PeerID, e ecs.Entity) bool { return !memos.Has(e) }
		})
	})
	p, q, w := sim.Join(wan()), sim.Join(wan()), sim.World()
	e, owned := w.Spawn(ghost{Always: true}, Counter{int32(p.PeerID())}), w.Spawn(ghost{Owner: p.PeerID()}, Memo{})
	sees(t, sim, p, owned)
	sees(t, sim, q, e)
	w.Add(e, Counter{int32(q.PeerID())})
	sees(t, sim, p, owned, e)
	sees(t, sim, q)
}

func TestHysteresisKeepsGhostPastTheRadius(t *testing.T) {
	sim := nettest.New(t, func(g *netsync.Game) { withRadius(g); g.Hysteresis = 2 })
	p := joinAtOrigin(sim, wan())
	e := sim.World().Spawn(ghost{})
	var held []int
	for _, x := range []float32{11, 10, 12, 12.1, 11, 9} {
		sim.World().Add(e, position{X: x})
		sim.AssertConverged()
		held = append(held, p.Stats().Ghosts)
	}
	same(t, "ghosts", held, []int{0, 1, 1, 0, 0, 1})
}

func TestScopeCentreIsFollowThenCameraThenBody(t *testing.T) {
	sim := nettest.New(t, withRadius)
	p, w := sim.Join(wan()), sim.World()
	body, byBody := w.Spawn(ghost{Owner: p.PeerID()}, position{}), w.Spawn(ghost{}, position{})
	byCamera, byFollowed, followed := w.Spawn(ghost{}, position{X: 100}), w.Spawn(ghost{}, position{X: 200}), w.Spawn(position{X: 200})
	state := stateOf(sim, p)
	state.Follow, state.Camera = followed, &[3]float64{100}
	sees(t, sim, p, body, byFollowed)
	w.Add(followed, position{})
	sees(t, sim, p, body, byBody)
	w.Despawn(followed)
	sees(t, sim, p, body, byCamera)
	state.Camera = nil
	sees(t, sim, p, body, byBody)
}

func TestLocateGivesThreeDimensions(t *testing.T) {
	type Place struct{ At [3]float64 }
	sim := nettest.New(t, func(g *netsync.Game) {
		withRadius(g)
		netsync.Locate(g, func(p *Place) (x, y, z float64) { return p.At[0], p.At[1], p.At[2] })
	})
	p, w := sim.Join(wan()), sim.World()
	body := w.Spawn(ghost{Owner: p.PeerID()}, Place{})
	low, high := w.Spawn(ghost{}, Place{[3]float64{5, 5, 5}}, position{X: 99}), w.Spawn(ghost{}, Place{[3]float64{0, 0, -20}}, position{})
	sees(t, sim, p, body, low)
	ecs.Get[Place](w, body).At[2] = -15
	sees(t, sim, p, body, high)
}

func TestFilterJudgesEntityOfOneTick(t *testing.T) {
	var act func(*ecs.Commands, netsync.Sender[Note])
	sim := nettest.New(t, bundle(atTick(&act), func(g *netsync.Game) {
		netsync.Filter(g, func(s *ecs.Setup) func(components.PeerID, ecs.Entity) bool {
			shownTo := ecs.Read[Counter](s)
			return func(peer components.PeerID, e ecs.Entity) bool { return shownTo.Must(e).N == int32(peer) }
		})
	}))
	p, q := sim.Join(wan()), sim.Join(wan())
	shown, hidden := keepDiary(p).withNotes(p), keepDiary(q).withNotes(q)
	act = func(c *ecs.Commands, notes netsync.Sender[Note]) {
		e := c.Spawn(ghost{}, Counter{int32(p.PeerID())})
		notes.On(e, netsync.Everyone(), Note{})
		c.Despawn(e)
	}
	sim.AssertConverged()
	shown.expect(t, "arrive 1", "call 1", "destroyed 1")
	hidden.expect(t)
}

func TestLeastRadiusLetsGoOfWhatDies(t *testing.T) {
	sim := nettest.New(t, withRadius)
	p := joinAtOrigin(sim, wan())
	stateOf(sim, p).Radius, stateOf(sim, p).Camera[0] = math.SmallestNonzeroFloat64, 3
	e := sim.World().Spawn(ghost{}, position{X: 3})
	sees(t, sim, p, e)
	sim.World().Despawn(e)
	sim.Step()
	sim.World().Spawn(ghost{Group: 7}, position{})
	sees(t, sim, p)
}
