package main

import (
	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/systems"
)

// walk moves each body by its owner's input. The page predicts it with a step of its own.
var walk = ecs.NewSystem("walk", func(s *ecs.Setup) ecs.Run {
	input := netsync.ReadInput[components.Steer](s)
	ghosts, positions := ecs.Read[components.NetGhost](s), ecs.Write[components.Position](s)
	bodies := s.Query(ghosts, positions, ecs.With[components.Player]())
	return func(ecs.Tick) {
		for row := range bodies.Rows() {
			steer, at := input.Of(ghosts.At(row).Owner), positions.At(row)
			// The conversions make every processor round alike.
			at.X = onField(at.X + float32(steer.X*stride))
			at.Y = onField(at.Y + float32(steer.Y*stride))
		}
	}
})

func onField(metres float32) float32 { return min(max(metres, 0), fieldSize) }

// leap answers the call Leap. A client may send anything, so the server checks all of it.
var leap = ecs.NewSystem("leap", func(s *ecs.Setup) ecs.Run {
	calls, bodies := netsync.Receive[Leap](s), systems.ReadBodies(s)
	purses, positions := ecs.Write[Purse](s), ecs.Write[components.Position](s)
	return func(ecs.Tick) {
		for call := range calls.All() {
			body, playing := bodies.Of(call.From)
			switch to := call.Args; {
			case to.X != onField(to.X) || to.Y != onField(to.Y):
				calls.Refuse(call, "That is off the field.")
			case !playing || purses.Must(body).Coins == 0:
				calls.Refuse(call, "A leap costs a coin.")
			default:
				purses.Must(body).Coins--
				positions.Must(body).Force(to.X, to.Y)
				calls.Reply(call, nil)
			}
		}
	}
}, ecs.After("walk"))

// collect gives each coin to a player who is in reach of it.
var collect = ecs.NewSystem("collect", func(s *ecs.Setup) ecs.Run {
	positions, purses := ecs.Read[components.Position](s), ecs.Write[Purse](s)
	coins, players := s.Query(positions, ecs.With[Coin]()), s.Query(positions, purses)
	commands := s.Commands()
	return func(ecs.Tick) {
		for coin := range coins.Rows() {
			for player := range players.Rows() {
				if positions.At(player).Within(*positions.At(coin), reach) {
					purses.At(player).Coins++
					commands.Despawn(coin.Entity())
					break
				}
			}
		}
	}
}, ecs.After("leap"))

// scatter replaces the coins that were taken. It shares nothing with the others, so it needs no order.
var scatter = ecs.NewSystem("scatter", func(s *ecs.Setup) ecs.Run {
	coins, commands, random := s.Query(ecs.With[Coin]()), s.Commands(), s.Rand()
	return func(ecs.Tick) {
		for range coinCount - coins.Len() {
			commands.Spawn(newCoin(random.Float32()*fieldSize, random.Float32()*fieldSize)...)
		}
	}
})
