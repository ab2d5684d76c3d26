package game

import (
	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/systems"
)

const shrineRadius = 1.1

// Shrine becomes the waypoint of any hero who steps on it.
type Shrine struct{}

func shrines(g *netsync.Game) {
	shared[Shrine](g)
	g.Add(ecs.NewSystem(shrinesLabel, bindWaypoints))
}

func bindWaypoints(s *ecs.Setup) ecs.Run {
	heroes, waypoints := findHeroes(s), ecs.Write[components.Waypoint](s)
	all := s.Query(heroes.positions, ecs.With[Shrine]())
	index := systems.NewNeighbours(4)
	return func(t ecs.Tick) {
		if t.Number%ticks(t, 1) != 0 {
			return
		}
		heroes.living(index)
		for row := range all.Rows() {
			at := *heroes.positions.At(row)
			for hero := range index.Near(at, shrineRadius) {
				waypoint := waypoints.Must(hero.Entity)
				waypoint.X, waypoint.Y = at.X, at.Y
			}
		}
	}
}
