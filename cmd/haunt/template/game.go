package main

import (
	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/systems"
)

// The page has copies of the first two, in web/main.js.
const (
	fieldSize = 20   // metres
	stride    = 0.25 // metres a tick
	reach     = 1    // metres
	coinCount = 8
)

// Coin marks something to collect.
type Coin struct{}

// Purse holds a player's coins.
type Purse struct{ Coins int }

// Leap is a player's call: spend a coin, and be there at once.
type Leap struct{ X, Y float32 }

// Define is the whole game. The server, Go clients, bots, tests and replays all use it.
func Define(g *netsync.Game) {
	netsync.Replicate[Coin](g)
	netsync.Replicate[Purse](g)
	netsync.Input[components.Steer](g)
	netsync.ToServer[Leap](g, netsync.ReliableOrdered)

	g.Use(systems.Players(newBody))
	g.Predict(walk)
	g.Add(leap, collect, scatter)
}

// newBody is what a player is made of, besides a name and an owner.
func newBody(netsync.Joined) []any {
	return []any{Purse{}, components.Position{X: fieldSize / 2, Y: fieldSize / 2}}
}

// newCoin has a NetGhost, which is what makes an entity reach the clients.
func newCoin(x, y float32) []any {
	return []any{Coin{}, components.Position{X: x, Y: y}, components.NetGhost{}}
}
