// Wasm is a game whose browser client is Go too, so the two sides share one predicted system.
// Build the client, then serve it:
//
//	GOOS=js GOARCH=wasm go build -ldflags=-s -o game.wasm ./examples/wasm
//	go run ./examples/wasm --lag 200ms
package main

import (
	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/systems"
)

const (
	rinkSize     = 600  // pixels
	acceleration = 900  // pixels a second, each second
	glide        = 0.92 // the share of its speed that a puck keeps in a tick
)

// Puck is a player's body. It keeps sliding when they let go.
type Puck struct{ SpeedX, SpeedY float32 }

func define(g *netsync.Game) {
	netsync.Input[components.Steer](g)
	netsync.Replicate[Puck](g, netsync.OwnerOnly)
	g.Predict(slide)
	g.Use(systems.Players(func(netsync.Joined) []any {
		return []any{Puck{}, components.Position{X: 100, Y: rinkSize / 2}}
	}))
}

// slide runs on the server for every puck, and in each browser for its own.
var slide = ecs.NewSystem("slide", func(s *ecs.Setup) ecs.Run {
	input, ghosts := netsync.ReadInput[components.Steer](s), ecs.Read[components.NetGhost](s)
	pucks, positions := ecs.Write[Puck](s), ecs.Write[components.Position](s)
	sliding := s.Query(ghosts, pucks, positions)
	return func(t ecs.Tick) {
		for row := range sliding.Rows() {
			steer, puck, at := input.Of(ghosts.At(row).Owner), pucks.At(row), positions.At(row)
			at.X, puck.SpeedX = slideAlong(at.X, puck.SpeedX, steer.X, t.Seconds)
			at.Y, puck.SpeedY = slideAlong(at.Y, puck.SpeedY, steer.Y, t.Seconds)
		}
	}
})

// slideAlong is one tick on one axis. The conversions keep an arm64 server from fusing a product
// with a sum, which would round otherwise than the browser does.
func slideAlong(at, speed, steer, seconds float32) (newAt, newSpeed float32) {
	speed = float32(speed*glide) + float32(steer*acceleration*seconds)
	if steer == 0 && max(speed, -speed) < 1 {
		speed = 0 // A puck at rest costs no traffic.
	}
	at += float32(speed * seconds)
	if at < 0 || at > rinkSize {
		return min(max(at, 0), rinkSize), -speed
	}
	return at, speed
}
