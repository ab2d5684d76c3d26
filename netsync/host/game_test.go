package host

import (
	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

// The tests' game: each player has a purse, and each room has a counter that runs with its ticks.

type (
	Purse struct{ Coins int32 }
	Clock struct{ Ticks uint32 }
	Rock  struct{ Size int32 }
	Moss  struct{ Depth int32 }

	Earn   struct{ Coins int32 }
	Travel struct{ Room string }
	Cheat  struct{}
	Crash  struct{}
)

func define(g *netsync.Game) {
	netsync.Replicate[Purse](g)
	netsync.Replicate[Clock](g)
	netsync.Replicate[Rock](g)
	netsync.Replicate[Moss](g)
	netsync.Carry[Purse](g)
	netsync.Persist[Clock](g)
	netsync.ToServer[Earn](g, netsync.ReliableOrdered)
	netsync.ToServer[Travel](g, netsync.ReliableOrdered)
	netsync.ToServer[Cheat](g, netsync.ReliableOrdered)
	netsync.ToServer[Crash](g, netsync.ReliableOrdered)
	g.Start(func(w *ecs.World) { w.Spawn(components.NetGhost{}, Clock{}) })
	g.Add(ecs.NewSystem("test.players", players), ecs.NewSystem("test.rules", rules, ecs.In(ecs.React)))
}

func players(s *ecs.Setup) ecs.Run {
	joined, left := ecs.Listen[netsync.Joined](s), ecs.Listen[netsync.Left](s)
	ghosts, commands := ecs.Read[components.NetGhost](s), s.Commands()
	all := s.Query(ghosts)
	return func(ecs.Tick) {
		for peer := range joined.All() {
			commands.Spawn(components.NetGhost{Owner: peer.Peer}, Purse{})
		}
		for peer := range left.All() {
			for row := range all.Rows() {
				if ghosts.At(row).Owner == peer.Peer {
					commands.Despawn(row.Entity())
				}
			}
		}
	}
}

func rules(s *ecs.Setup) ecs.Run {
	ghosts, purses, clocks := ecs.Read[components.NetGhost](s), ecs.Write[Purse](s), ecs.Write[Clock](s)
	owned, running := s.Query(ghosts, purses), s.Query(clocks)
	earns, travels, cheats, crashes := netsync.Receive[Earn](s), netsync.Receive[Travel](s), netsync.Receive[Cheat](s), netsync.Receive[Crash](s)
	transfer, kick := ecs.Emit[netsync.Transfer](s), ecs.Emit[netsync.Kick](s)
	return func(ecs.Tick) {
		for row := range running.Rows() {
			clocks.At(row).Ticks++
		}
		for call := range earns.All() {
			for row := range owned.Rows() {
				if ghosts.At(row).Owner == call.From {
					purses.At(row).Coins += call.Args.Coins
				}
			}
		}
		for call := range travels.All() {
			transfer.Send(netsync.Transfer{Peer: call.From, Room: call.Args.Room})
		}
		for call := range cheats.All() {
			kick.Send(netsync.Kick{Peer: call.From, Reason: "no cheating"})
		}
		for range crashes.All() {
			panic("the secret of the panic")
		}
	}
}
