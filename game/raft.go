package game

import (
	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/systems"
)

const (
	raftSpeed = 3
	// raftWaits is how long a raft stays where it was left, in tenths of a second.
	raftWaits = 300
)

// Raft is a mount that floats. It stays on the server.
type Raft struct {
	Home components.Position
	// Afloat is where it last had liquid under it.
	Afloat components.Position
	// Returns is the tick in which it goes home, or zero if it is there.
	Returns uint64
}

func rafts(g *netsync.Game) {
	netsync.Persist[Raft](g)
	g.Add(ecs.NewSystem(raftsLabel, moorRafts, ecs.In(ecs.React), ecs.After(unlockLabel, draughtLabel)))
}

func newRaft(at components.Position) []any {
	return []any{Raft{Home: at, Afloat: at}, at, components.Mount{Speed: raftSpeed, Reach: 2.5}, components.NetGhost{}}
}

// moorRafts puts a rider ashore where the raft runs aground, and sends a forgotten raft home.
func moorRafts(s *ecs.Setup) ecs.Run {
	rafts, positions, mounts := ecs.Write[Raft](s), ecs.Write[components.Position](s), ecs.Read[components.Mount](s)
	terrain, unseat := systems.ReadTerrain(s), ecs.Emit[systems.Unseat](s)
	all := s.Query(rafts, positions, mounts)
	return func(t ecs.Tick) {
		terrain.Refresh()
		for row := range all.Rows() {
			raft, at, rider := rafts.At(row), positions.At(row), mounts.At(row).Rider
			aground := terrain.Under(at.X, at.Y).Liquid() == components.Dry
			switch {
			case !rider.IsZero() && aground:
				unseat.Send(systems.Unseat{Rider: rider})
			case !rider.IsZero():
				raft.Afloat, raft.Returns = *at, t.Number+ticks(t, raftWaits)
			case aground:
				at.X, at.Y = raft.Afloat.X, raft.Afloat.Y
			case raft.Returns != 0 && t.Number >= raft.Returns:
				at.Force(raft.Home.X, raft.Home.Y)
				raft.Afloat, raft.Returns = raft.Home, 0
			}
		}
	}
}
