package systems

import (
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

// Rules are the numbers of the stock systems that no component holds. A zero field keeps its default.
type Rules struct {
	// BurnSeconds is how long a body burns after leaving lava. The default is 3.
	BurnSeconds float32
	// BurnDamage is what lava's burning takes in a second. The default is 25.
	BurnDamage float32
	// LootReach is how near a looter must be, in metres. The default is 2.5.
	LootReach float32
	// CorpseSeconds is how long a corpse lasts. The default is 60.
	CorpseSeconds float32
	// LooseSpeed is the fastest that a client may report an entity to move that has neither Player
	// nor Steering, such as a crate, in metres a second. The default is 20.
	LooseSpeed float32
}

// Tune returns a bundle that sets the Rules. They are part of the game and not of a save, so a
// loaded world follows today's.
func Tune(rules Rules) func(*netsync.Game) {
	system := stock(ecs.Receive, RulesLabel, func(s *ecs.Setup) ecs.Run {
		current := ecs.WriteResource[Rules](s)
		return func(ecs.Tick) { *current = rules }
	})
	return func(g *netsync.Game) { g.Add(system) }
}

// orDefault replaces a setting that is zero, negative or not finite.
func orDefault(setting, fallback float32) float32 {
	if setting > 0 && finite(setting) {
		return setting
	}
	return fallback
}

// tickAfter returns the number of the tick that comes some seconds after t.
func tickAfter(t ecs.Tick, seconds float32) uint64 {
	return t.Number + uint64(min(seconds*float32(t.Rate), 1<<50))
}
