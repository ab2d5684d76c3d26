package game

import (
	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

// Lair keeps one monster or chest in the world, and replaces it some time after it is gone.
// It stays on the server.
type Lair struct {
	Kind Kind
	At   components.Position
	// Beat staggers the ticks in which the monsters of different lairs look around.
	Beat     uint8
	Occupant ecs.Entity
	// Refill is the tick in which the next occupant comes.
	Refill uint64
}

// Treasure marks loot that lies in a chest.
type Treasure struct{}

func lairs(g *netsync.Game) {
	netsync.Persist[Lair](g)
	shared[Treasure](g)
	g.Add(ecs.NewSystem(lairsLabel, refillLairs))
}

func refillLairs(s *ecs.Setup) ecs.Run {
	lairs, corpses := ecs.Write[Lair](s), ecs.Read[components.Corpse](s)
	alive, commands, random := s.Alive(), s.Commands(), s.Rand()
	all := s.Query(lairs)
	return func(t ecs.Tick) {
		for row := range all.Rows() {
			lair := lairs.At(row)
			if chest := corpses.Get(lair.Occupant); alive(lair.Occupant) && (chest == nil || !chest.Empty) {
				lair.Refill = t.Number + ticks(t, lair.Kind.breed().absence)
				continue
			}
			if t.Number < lair.Refill {
				continue
			}
			if lair.Kind != Chest {
				lair.Occupant = commands.Spawn(newMonster(lair)...)
				continue
			}
			if alive(lair.Occupant) {
				commands.Despawn(lair.Occupant)
			}
			prizes := []components.Item{gem, ring, crown, key}
			loot := components.Loot{Credits: 20 + random.Uint64N(40), Items: []components.Item{potion, prizes[random.Uint64N(4)]}}
			lair.Occupant = commands.Spawn(fixture(lair.At, Treasure{}, components.Corpse{}, components.Name{Text: Chest.breed().name}, loot)...)
		}
	}
}
