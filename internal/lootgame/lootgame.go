// Package lootgame is the game that the tests of saving and clusters play. Numbered items move
// between the floor and players' bags, so one that is lost or duplicated shows.
package lootgame

import (
	"slices"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

type (
	// Item lies on the floor.
	Item struct{ N int32 }
	// Bag is on a player's body.
	Bag struct{ Items []int32 }
	// Clock counts a room's ticks, across saves.
	Clock struct{ Ticks uint32 }

	// Take moves an item from the floor to the caller's bag.
	Take struct{}
	// Drop moves the last item in the caller's bag to the floor.
	Drop struct{}
	// Go moves the caller to another room.
	Go struct{ Room string }
)

// Define returns a game whose room starts with the items Range(first, count).
func Define(first, count int32) func(*netsync.Game) {
	return func(g *netsync.Game) {
		netsync.Replicate[Item](g)
		netsync.Replicate[Bag](g)
		netsync.Replicate[Clock](g)
		netsync.Persist[Item](g)
		netsync.Persist[Clock](g)
		netsync.Carry[Bag](g)
		netsync.ToServer[Take](g, netsync.ReliableOrdered)
		netsync.ToServer[Drop](g, netsync.ReliableOrdered)
		netsync.ToServer[Go](g, netsync.ReliableOrdered)
		g.Add(ecs.NewSystem("loot.join", join, ecs.In(ecs.Receive)), ecs.NewSystem("loot.play", play))
		g.Start(func(w *ecs.World) {
			w.Spawn(components.NetGhost{}, Clock{})
			for _, n := range Range(first, count) {
				w.Spawn(components.NetGhost{}, Item{n})
			}
		})
	}
}

// Range returns count numbers from first.
func Range(first, count int32) (numbers []int32) {
	for i := range count {
		numbers = append(numbers, first+i)
	}
	return numbers
}

// Floor returns the numbers of the items that lie in a world, sorted.
func Floor(w *ecs.World) (numbers []int32) {
	for _, item := range ecs.Each[Item](w) {
		numbers = append(numbers, item.N)
	}
	slices.Sort(numbers)
	return numbers
}

// BagOf returns a copy of what a peer carries, in a server's world or a client's, and whether it has a body.
func BagOf(w *ecs.World, peer components.PeerID) ([]int32, bool) {
	for e, bag := range ecs.Each[Bag](w) {
		if ecs.Get[components.NetGhost](w, e).Owner == peer {
			return slices.Clone(bag.Items), true
		}
	}
	return nil, false
}

func join(s *ecs.Setup) ecs.Run {
	joined, commands := ecs.Listen[netsync.Joined](s), s.Commands()
	return func(ecs.Tick) {
		for j := range joined.All() {
			commands.Spawn(components.NetGhost{Owner: j.Peer}, Bag{})
		}
	}
}

func play(s *ecs.Setup) ecs.Run {
	ghost, item, bag, clock := ecs.Read[components.NetGhost](s), ecs.Read[Item](s), ecs.Write[Bag](s), ecs.Write[Clock](s)
	bodies, floor, clocks, commands := s.Query(ghost, bag), s.Query(item), s.Query(clock), s.Commands()
	takes, drops, goes := netsync.Receive[Take](s), netsync.Receive[Drop](s), netsync.Receive[Go](s)
	left, transfers := ecs.Listen[netsync.Left](s), ecs.Emit[netsync.Transfer](s)
	bodyOf := func(peer components.PeerID) ecs.Entity {
		for row := range bodies.Rows() {
			if ghost.At(row).Owner == peer {
				return row.Entity()
			}
		}
		return ecs.Entity{}
	}
	return func(ecs.Tick) {
		for row := range clocks.Rows() {
			clock.At(row).Ticks++
		}
		takers := slices.Collect(takes.All())
		for row := range floor.Rows() {
			if len(takers) == 0 {
				break
			}
			b := bag.Must(bodyOf(takers[0].From))
			b.Items, takers = append(b.Items, item.At(row).N), takers[1:]
			commands.Despawn(row.Entity())
		}
		for call := range drops.All() {
			if b := bag.Must(bodyOf(call.From)); len(b.Items) > 0 {
				commands.Spawn(components.NetGhost{}, Item{b.Items[len(b.Items)-1]})
				b.Items = b.Items[:len(b.Items)-1]
			}
		}
		for call := range goes.All() {
			transfers.Send(netsync.Transfer{Peer: call.From, Room: call.Args.Room})
		}
		for l := range left.All() {
			commands.Despawn(bodyOf(l.Peer))
		}
	}
}
