package systems

import (
	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

// Damage is the event that takes health from a living entity. An Amount that is negative or NaN
// does nothing.
type Damage struct {
	Target, Source ecs.Entity
	Amount         float32
}

// Heal is the event that gives health to a living entity, up to its Max. A tick's healing comes
// before its damage.
type Heal struct {
	Target ecs.Entity
	Amount float32
}

// Died is sent once when an entity's health runs out. Killer is the source of the last damage, or zero.
type Died struct {
	Entity, Killer ecs.Entity
}

// Death applies Heal and Damage, and marks as dead whatever has no health left.
func Death(g *netsync.Game) {
	g.Use(shared[components.Health])
	g.Add(deathSystem)
}

var deathSystem = stock(ecs.Simulate, DeathLabel, func(s *ecs.Setup) ecs.Run {
	heals, hits, deaths := ecs.Listen[Heal](s), listenToCurrent[Damage](s), ecs.Emit[Died](s)
	healths := ecs.Write[components.Health](s)
	mortals := s.Query(healths.Reader())
	check := func(e, killer ecs.Entity) {
		health := healths.Reader().Get(e)
		if health.Dead || health.Points > 0 {
			return
		}
		*healths.Get(e) = components.Health{Max: health.Max, Dead: true}
		deaths.Send(Died{Entity: e, Killer: killer})
	}
	return func(ecs.Tick) {
		for heal := range heals.All() {
			if health := healths.Get(heal.Target); health != nil && !health.Dead && heal.Amount > 0 {
				health.Points = max(health.Points, min(health.Points+heal.Amount, health.Max))
			}
		}
		for hit := range hits {
			if health := healths.Get(hit.Target); health != nil && !health.Dead && hit.Amount > 0 {
				health.Points -= hit.Amount
				check(hit.Target, hit.Source)
			}
		}
		// A game may also write Points itself.
		for row := range mortals.Rows() {
			check(row.Entity(), ecs.Entity{})
		}
	}
})
