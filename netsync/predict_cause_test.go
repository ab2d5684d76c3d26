package netsync_test

import (
	"testing"
	"time"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

// lean walks each body up to the nearest post, and rests it there.
var lean = ecs.NewSystem("lean", func(s *ecs.Setup) ecs.Run {
	places := ecs.Write[position](s)
	walkers, posts := s.Query(places, ecs.With[Walker]()), s.Query(places.Reader(), ecs.With[Post]())
	return func(ecs.Tick) {
		for row := range walkers.Rows() {
			for post := range posts.Rows() {
				places.At(row).X = min(places.At(row).X+0.25, places.Reader().At(post).X-0.5)
			}
		}
	}
})

func leaning(g *netsync.Game) {
	netsync.Replicate[position](g, netsync.Interpolated)
	netsync.Replicate[Walker](g)
	netsync.Replicate[Post](g)
	g.Predict(lean)
}

func TestQuantisedStaticGhostCausesNoRollback(t *testing.T) {
	sim := nettest.New(t, leaning)
	post := sim.World().Spawn(ghost{Static: true}, Post{}, position{X: 3.14159})
	p, _, _ := embody(t, sim, nettest.PlayerConfig{Link: farLink})
	rollbacksIn10s := func() uint64 {
		sim.Run(2 * time.Second)
		before := p.Stats().Rollbacks
		sim.Run(10 * time.Second)
		sim.AssertConverged()
		return p.Stats().Rollbacks - before
	}
	same(t, "rollbacks", rollbacksIn10s(), 0)
	ecs.Get[position](sim.World(), post).X = 2.71828
	same(t, "rollbacks after it was moved", rollbacksIn10s(), 0)
	ecs.Get[ghost](sim.World(), post).Static = false
	if rollbacksIn10s() < 200 {
		t.Error("the control, whose post is rounded, hardly rolled back")
	}
}
