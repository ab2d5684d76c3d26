package netsync_test

import (
	"testing"
	"time"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

type Leash struct{ To ecs.Entity }

// blunderer is what a predicted system may use to do something that the server does not.
type blunderer struct {
	*ecs.Commands
	walkers ecs.Writer[Walker]
}

// blunderingRange returns the shooting range, and a way to have the client's next tick mispredict.
func blunderingRange(t *testing.T) (sim *nettest.Sim, blunder func(func(blunderer))) {
	var next func(blunderer)
	system := ecs.NewSystem("blunder", func(s *ecs.Setup) ecs.Run {
		b, onServer := blunderer{s.Commands(), ecs.Write[Walker](s)}, netsync.OnServer(s)
		return func(ecs.Tick) {
			if next != nil && !onServer {
				next(b)
				next = nil
			}
		}
	}, ecs.After("shoot"))
	sim = nettest.New(t, func(g *netsync.Game) {
		shootingRange(6000)(g)
		netsync.Replicate[Leash](g)
		g.Predict(system)
	})
	return sim, func(f func(blunderer)) {
		next = f
		sim.RunUntil(func() bool { return next == nil })
	}
}

var slowLink = nettest.PlayerConfig{Link: nettest.Link{RTT: 200 * time.Millisecond}}

func TestPredictionCannotChangeGhostsOfOthers(t *testing.T) {
	for name, change := range map[string]func(blunderer, ecs.Entity){
		"despawn": func(b blunderer, e ecs.Entity) { b.Despawn(e) },
		"add":     func(b blunderer, e ecs.Entity) { b.Add(e, Post{}) },
		"remove":  func(b blunderer, e ecs.Entity) { b.Remove(e, Walker{}) },
		"Get":     func(b blunderer, e ecs.Entity) { b.walkers.Get(e).Trail[0]++ },
		"Must":    func(b blunderer, e ecs.Entity) { b.walkers.Must(e).Trail = nil },
	} {
		t.Run(name, func(t *testing.T) {
			sim, blunder := blunderingRange(t)
			other := sim.World().Spawn(ghost{}, Walker{Trail: []uint8{1}})
			p, _, _ := embody(t, sim, slowLink)
			blunder(func(b blunderer) { change(b, copyOn(t, sim, p, other)) })
			sim.AssertConverged()
		})
	}
}

func TestReferencesFollowARevivedGhost(t *testing.T) {
	sim, blunder := blunderingRange(t)
	_, body, own := embody(t, sim, slowLink)
	w := sim.World()
	w.Spawn(ghost{}, Leash{body})
	late := w.Spawn(position{})
	sim.Run(time.Second)
	blunder(func(b blunderer) { b.Despawn(own) })
	ecs.Add(w, late, ghost{Group: 5})
	ecs.Add(w, body, Leash{late}) // heard of while the body is thought dead
	sim.AssertConverged()
	ecs.Get[ghost](w, late).Group = 0
	sim.AssertConverged()
}

func TestHooksPairUpAcrossARevival(t *testing.T) {
	sim, blunder := blunderingRange(t)
	p, _, _ := embody(t, sim, slowLink)
	known := map[ecs.Entity]bool{}
	p.OnArrive(func(e ecs.Entity) { known[e] = true })
	p.OnDepart(func(e ecs.Entity, _ netsync.Departure) {
		if !known[e] {
			t.Errorf("%v departed, and never arrived", e)
		}
		delete(known, e)
	})
	w := sim.World()
	pet := w.Spawn(ghost{Owner: p.PeerID()}, Walker{})
	sim.Run(time.Second)
	blunder(func(b blunderer) { b.Despawn(copyOn(t, sim, p, pet)) })
	sim.AssertConverged()
	if revived := copyOn(t, sim, p, pet); len(known) != 1 || !known[revived] {
		t.Errorf("the hooks know %v, and the ghost is %v", known, revived)
	}

	// Rightly predicted to die, with a rollback in which it lives and dies again.
	ecs.Add(w, pet, position{})
	ecs.Add(w, pet, Dart{Ends: w.Tick() + 30})
	sim.RunUntil(func() bool { return countOf[Dart](p.World()) == 1 })
	sim.RunUntil(func() bool { return countOf[Dart](p.World()) == 0 })
	ecs.Get[position](w, pet).Y++
	if sim.Run(time.Second); len(known) != 0 {
		t.Errorf("%v never departed", known)
	}
}

func TestRebornSpawnLosesWhatItsFirstSelfGained(t *testing.T) {
	sim, blunder := blunderingRange(t)
	p, body, _ := embody(t, sim, slowLink)
	ecs.Get[Walker](sim.World(), body).Trail = []uint8{1} // a rollback to before its birth
	p.SetInput(Pad{Shoot: true})
	sim.RunUntil(func() bool { return countOf[Dart](p.World()) == 1 })
	var dart ecs.Entity
	for dart = range ecs.Each[Dart](p.World()) {
	}
	blunder(func(b blunderer) { b.Add(dart, Walker{}) })
	sim.RunUntil(func() bool { return p.Stats().Rollbacks == 1 })
	if !p.World().Alive(dart) || ecs.Has[Walker](p.World(), dart) {
		t.Errorf("the dart has %v", p.World().Components(dart))
	}
}

func TestAdoptedSpawnHasOnlyTheServersComponents(t *testing.T) {
	sim, blunder := blunderingRange(t)
	p, _, _ := embody(t, sim, slowLink)
	p.SetInput(Pad{Shoot: true})
	sim.RunUntil(func() bool { return countOf[Dart](p.World()) == 1 })
	for dart := range ecs.Each[Dart](p.World()) {
		blunder(func(b blunderer) { b.Add(dart, Post{}) })
	}
	if sim.Run(time.Second); countOf[Dart](p.World()) != 1 || countOf[Post](p.World()) != 0 {
		t.Errorf("%d darts, %d with a component that the server's lacks", countOf[Dart](p.World()), countOf[Post](p.World()))
	}
}
