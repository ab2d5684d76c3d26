// Space is a game in three dimensions, with a position type of its own. Players fly through a
// lattice of beacons, and get only those within a sphere around their ship.
package main

import (
	_ "embed"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/host"
)

const (
	speed   = 20 // metres a second
	sight   = 50 // metres
	spacing = 20 // metres between beacons
	lattice = 15 // beacons along each edge
)

//go:embed index.html
var page string

// Point is where something is, in metres.
type Point struct {
	X, Y, Z float32 `net:"step=0.01"`
}

// Thrust is a player's input.
type Thrust struct {
	X, Y, Z float32 `net:"step=0.01,min=-1,max=1"`
}

// Ship marks a player's body.
type Ship struct{}

func define(g *netsync.Game) {
	g.Radius = sight
	netsync.Locate(g, func(p *Point) (x, y, z float64) { return float64(p.X), float64(p.Y), float64(p.Z) })
	netsync.Replicate[Point](g, netsync.Interpolated)
	netsync.Replicate[Ship](g)
	netsync.Input[Thrust](g)
	g.Start(placeBeacons)
	g.Add(launch)
	g.Predict(fly)
}

func placeBeacons(w *ecs.World) {
	along := func(i int) float32 { return float32((i%lattice-lattice/2)*spacing + spacing/2) }
	for i := range lattice * lattice * lattice {
		w.Spawn(components.NetGhost{}, ecs.Dormant{}, Point{along(i), along(i / lattice), along(i / lattice / lattice)})
	}
}

// launch gives each peer a ship for as long as it stays. A peer's scope is centred on what it owns.
var launch = ecs.NewSystem("launch", func(s *ecs.Setup) ecs.Run {
	joins, leaves := ecs.Listen[netsync.Joined](s), ecs.Listen[netsync.Left](s)
	ghosts, commands := ecs.Read[components.NetGhost](s), s.Commands()
	ships := s.Query(ghosts, ecs.With[Ship]())
	return func(ecs.Tick) {
		for joined := range joins.All() {
			commands.Spawn(components.NetGhost{Owner: joined.Peer}, Ship{}, Point{})
		}
		for left := range leaves.All() {
			for row := range ships.Rows() {
				if ghosts.At(row).Owner == left.Peer {
					commands.Despawn(row.Entity())
				}
			}
		}
	}
})

var fly = ecs.NewSystem("fly", func(s *ecs.Setup) ecs.Run {
	input, ghosts, points := netsync.ReadInput[Thrust](s), ecs.Read[components.NetGhost](s), ecs.Write[Point](s)
	ships := s.Query(ghosts, points, ecs.With[Ship]())
	return func(t ecs.Tick) {
		stride := speed * t.Seconds
		for row := range ships.Rows() {
			thrust, at := input.Of(ghosts.At(row).Owner), points.At(row)
			at.X += float32(thrust.X * stride)
			at.Y += float32(thrust.Y * stride)
			at.Z += float32(thrust.Z * stride)
		}
	}
})

func main() { host.Main(define, host.HTML(page)) }
