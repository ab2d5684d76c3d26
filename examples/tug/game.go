package main

import (
	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

const winningLead = 10

// Rope is the state of the match. The first player to join pulls against all the others.
type Rope struct {
	Champion components.PeerID
	// Lead is how far the champion has pulled it.
	Lead         int
	Wins, Losses int
}

// Pull is a player's call.
type Pull struct{}

func define(g *netsync.Game) {
	netsync.Replicate[Rope](g)
	netsync.ToServer[Pull](g, netsync.ReliableOrdered, netsync.RateLimit(10, 10))
	g.Start(func(w *ecs.World) { w.Spawn(components.NetGhost{}, Rope{}) })
	g.Add(tug)
}

var tug = ecs.NewSystem("tug", func(s *ecs.Setup) ecs.Run {
	joins, pulls, ropes := ecs.Listen[netsync.Joined](s), netsync.Receive[Pull](s), ecs.Write[Rope](s)
	query := s.Query(ropes)
	return func(ecs.Tick) {
		row, _ := query.First()
		rope := ropes.At(row)
		for joined := range joins.All() {
			if rope.Champion == 0 {
				rope.Champion = joined.Peer
			}
		}
		for call := range pulls.All() {
			rope.pull(call.From)
		}
	}
})

func (r *Rope) pull(by components.PeerID) {
	if by == r.Champion {
		r.Lead++
	} else {
		r.Lead--
	}
	switch r.Lead {
	case winningLead:
		r.Lead, r.Wins = 0, r.Wins+1
	case -winningLead:
		r.Lead, r.Losses = 0, r.Losses+1
	}
}
