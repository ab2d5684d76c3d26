package game

import (
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/systems"
)

// Stairs lead to another room.
type Stairs struct{ To string }

// TakeStairs is the call, on a flight of stairs, that sends the caller where they lead.
type TakeStairs struct{}

func stairs(g *netsync.Game) {
	shared[Stairs](g)
	netsync.ToServer[TakeStairs](g, netsync.ReliableOrdered, netsync.On[Stairs]())
	g.Add(ecs.NewSystem(stairsLabel, takeStairs))
}

func takeStairs(s *ecs.Setup) ecs.Run {
	bodies, flights := systems.ReadBodies(s), ecs.Read[Stairs](s)
	calls, transfers := netsync.Receive[TakeStairs](s), ecs.Emit[netsync.Transfer](s)
	return func(ecs.Tick) {
		for call := range calls.All() {
			if _, err := bodies.Reaching(call.From, call.Entity, armsLength); err != nil {
				calls.Refuse(call, err.Error())
				continue
			}
			transfers.Send(netsync.Transfer{Peer: call.From, Room: flights.Must(call.Entity).To})
		}
	}
}
