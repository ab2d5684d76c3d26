package netsync_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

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
		return p.Stats().Rollbacks - before
	}
	same(t, "rollbacks", rollbacksIn10s(), 0)
	ecs.Get[position](sim.World(), post).X = 2.71828
	same(t, "rollbacks after it was moved", rollbacksIn10s(), 0)
	sim.AssertConverged()
	ecs.Get[ghost](sim.World(), post).Static = false
	if rollbacksIn10s() < 200 {
		t.Error("the control, whose post is rounded, hardly rolled back")
	}
}

func TestHopelessPredictionIsLoggedOnceWithWhatIsNotReplicated(t *testing.T) {
	type Pace struct{ Metres float32 }
	for _, replicated := range []bool{false, true} {
		sim := nettest.New(t, func(g *netsync.Game) {
			if netsync.Replicate[position](g); replicated {
				netsync.Replicate[Pace](g)
			}
			g.Predict(ecs.NewSystem("stride", func(s *ecs.Setup) ecs.Run {
				places, paces := ecs.Write[position](s), ecs.Read[Pace](s)
				striding := s.Query(places, paces)
				return func(ecs.Tick) {
					for row := range striding.Rows() {
						places.At(row).X += paces.At(row).Metres
					}
				}
			}))
		})
		var log strings.Builder
		p := sim.JoinWith(nettest.PlayerConfig{Link: farLink, Client: netsync.ClientConfig{Logger: zerolog.New(&log)}})
		sim.World().Spawn(ghost{Owner: p.PeerID()}, position{}, Pace{0.1})
		sim.Run(20 * time.Second)
		told := strings.Count(log.String(), `"wrong":"Position","unreplicated":["component netsync_test.Pace"]`)
		if replicated && log.Len() > 0 || !replicated && told != 1 {
			t.Errorf("with Pace replicated %v, the log is %q", replicated, log.String())
		}
	}
}

func TestClientKeepsAnOrderThatRunsThroughAServerSystem(t *testing.T) {
	writer := func(name ecs.Label, write func(x *float32), options ...ecs.Option) *ecs.System {
		return ecs.NewSystem(name, func(s *ecs.Setup) ecs.Run {
			places := ecs.Write[position](s)
			all := s.Query(places)
			return func(ecs.Tick) {
				for row := range all.Rows() {
					write(&places.At(row).X)
				}
			}
		}, options...)
	}
	sim := nettest.New(t, func(g *netsync.Game) {
		netsync.Replicate[position](g)
		g.Predict(writer("c first", func(x *float32) { *x++ }), writer("a last", func(x *float32) { *x *= -1 }, ecs.After("b between")))
		g.Add(writer("b between", func(*float32) {}, ecs.After("c first")))
	})
	p, _, _ := embody(t, sim, nettest.PlayerConfig{Link: wan()})
	same(t, "rollbacks", p.Stats().Rollbacks, 0)
}
