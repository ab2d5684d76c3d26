// Minimal is the smallest complete game: each player steers a square with the arrow keys. Your own
// is predicted, and the others are interpolated. Run it, and open the URL in two windows.
package main

import (
	_ "embed"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/host"
	"github.com/haunt/haunt/systems"
)

//go:embed index.html
var page string

// walk moves each body by its owner's input.
var walk = ecs.NewSystem("walk", func(s *ecs.Setup) ecs.Run {
	input := netsync.ReadInput[components.Steer](s)
	ghosts, positions := ecs.Read[components.NetGhost](s), ecs.Write[components.Position](s)
	bodies := s.Query(ghosts, positions)
	return func(ecs.Tick) {
		for row := range bodies.Rows() {
			steer, at := input.Of(ghosts.At(row).Owner), positions.At(row)
			at.X += float32(8 * steer.X) // The conversion makes every processor round alike.
			at.Y += float32(8 * steer.Y)
		}
	}
})

func define(g *netsync.Game) {
	netsync.Input[components.Steer](g)
	g.Predict(walk)
	g.Use(systems.Players(func(netsync.Joined) []any {
		return []any{components.Position{X: 96, Y: 96}}
	}))
}

func main() { host.Main(define, host.HTML(page)) }
