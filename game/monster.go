package game

import (
	"math/rand/v2"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/systems"
)

// Distances are in metres.
const (
	monsterSight = 6.5
	monsterReach = 0.75
	// leash is how far from its lair a monster follows a hero.
	leash = 14
	// sanctuary is the radius around their waypoint in which a hero is left alone.
	sanctuary = 1.5
	// thinkEvery is the number of ticks between a monster's decisions.
	thinkEvery = 4
	// restlessness is the mean number of decisions between one stroll and the next.
	restlessness = 25
	strollRadius = 2
)

// Monster is what clients know of a monster.
type Monster struct{ Kind Kind }

// Hunt is a monster's mind. It stays on the server.
type Hunt struct {
	// Stroll is where it is going, near Home, when it has no prey.
	Home, Stroll components.Position
	Beat         uint8
	Prey         ecs.Entity
	// NextBlow is the first tick in which it can strike again.
	NextBlow uint64
}

func monsters(g *netsync.Game) {
	shared[Monster](g)
	netsync.Persist[Hunt](g)
	g.Add(ecs.NewSystem(huntLabel, hunt, ecs.After(fightLabel, hitsLabel, shrinesLabel)))
}

func newMonster(lair *Lair) []any {
	breed := lair.Kind.breed()
	parts := []any{
		Monster{lair.Kind}, Hunt{Home: lair.At, Stroll: lair.At, Beat: lair.Beat}, Pose{X: -1}, lair.At, lair.Kind.drops(),
		components.NetGhost{}, components.Name{Text: breed.name}, components.Velocity{},
		components.Collider{Radius: breed.radius}, components.Health{Points: breed.health, Max: breed.health},
	}
	if !breed.fiery {
		parts = append(parts, components.InLiquid{}, components.Buffs{})
	}
	return parts
}

// hunter is the state of the hunt system. The indexes are refilled in each tick.
type hunter struct {
	heroes     heroFinder
	monsters   ecs.Reader[Monster]
	waypoints  ecs.Reader[components.Waypoint]
	minds      ecs.Writer[Hunt]
	poses      ecs.Writer[Pose]
	damage     *ecs.Emitter[systems.Damage]
	buffs      *ecs.Emitter[systems.ApplyBuff]
	terrain    *systems.Terrain
	random     *rand.Rand
	prey, pack *systems.Neighbours
}

func hunt(s *ecs.Setup) ecs.Run {
	h := &hunter{
		heroes: findHeroes(s), monsters: ecs.Read[Monster](s), waypoints: ecs.Read[components.Waypoint](s),
		minds: ecs.Write[Hunt](s), poses: ecs.Write[Pose](s),
		damage: ecs.Emit[systems.Damage](s), buffs: ecs.Emit[systems.ApplyBuff](s), terrain: systems.ReadTerrain(s),
		prey: systems.NewNeighbours(2 * monsterSight), pack: systems.NewNeighbours(2), random: s.Rand(),
	}
	positions, velocities := h.heroes.positions, ecs.Write[components.Velocity](s)
	hurt := ecs.Listen[systems.Damage](s)
	all := s.Query(h.monsters, h.minds, h.poses, positions, velocities)
	return func(t ecs.Tick) {
		h.terrain.Refresh()
		h.heroes.living(h.prey)
		h.pack.Fill(all, positions)
		for blow := range hurt.All() {
			if mind := h.minds.Get(blow.Target); mind != nil && mind.Prey.IsZero() {
				mind.Prey = blow.Source
			}
		}
		for row := range all.Rows() {
			if (t.Number+uint64(h.minds.At(row).Beat))%thinkEvery == 0 {
				way := h.decide(t, row)
				*velocities.At(row) = components.Velocity{X: way.x, Y: way.y}
			}
		}
	}
}

// decide has a monster strike, chase or stroll, and returns its velocity.
func (h *hunter) decide(t ecs.Tick, row ecs.Row) vector {
	mind, pose, at := h.minds.At(row), h.poses.At(row), *h.heroes.positions.At(row)
	breed := h.monsters.At(row).Kind.breed()
	fair := func(hero ecs.Entity) bool { return h.canHunt(mind, at, hero) }
	if near, ok := h.prey.Nearest(at, monsterSight, fair); ok {
		mind.Prey = near.Entity
	} else if !fair(mind.Prey) {
		mind.Prey = ecs.Entity{}
	}

	if h.random.Uint64N(restlessness) == 0 {
		offset := func() float32 { return float32(h.random.Uint64N(2*strollRadius+1)) - strollRadius }
		mind.Stroll = vector{offset(), offset()}.from(mind.Home)
	}
	goal, reach, speed := mind.Stroll, float32(0.5), breed.speed/3
	if !mind.Prey.IsZero() {
		goal, reach, speed = *h.heroes.positions.Must(mind.Prey), breed.radius+monsterReach, breed.speed
	}
	way, arrived := between(at, goal).unit(), at.Within(goal, reach)
	if mind.Prey.IsZero() && (arrived || !h.terrain.Clear(at, way.from(at))) {
		return vector{}
	}
	pose.X, pose.Y = way.x, way.y
	if arrived {
		h.strike(t, row, breed)
		return h.elbowRoom(row.Entity(), at, breed)
	}
	return h.avoidLava(at, way.times(speed).plus(h.elbowRoom(row.Entity(), at, breed)), breed)
}

func (h *hunter) canHunt(mind *Hunt, from components.Position, hero ecs.Entity) bool {
	waypoint := h.waypoints.Get(hero)
	if waypoint == nil || h.heroes.health.Must(hero).Dead {
		return false
	}
	at := *h.heroes.positions.Must(hero)
	safe := at.Within(components.Position{X: waypoint.X, Y: waypoint.Y}, sanctuary)
	return !safe && at.Within(mind.Home, leash) && h.terrain.Clear(from, at)
}

func (h *hunter) strike(t ecs.Tick, row ecs.Row, breed breed) {
	mind := h.minds.At(row)
	if t.Number < mind.NextBlow {
		return
	}
	mind.NextBlow = t.Number + ticks(t, 10)
	h.poses.At(row).Blows++
	h.damage.Send(systems.Damage{Target: mind.Prey, Source: row.Entity(), Amount: breed.damage})
	if breed.fiery {
		h.buffs.Send(ignite(t, mind.Prey, row.Entity()))
	}
}

// elbowRoom is a nudge away from the nearest other monster, so that a pack does not merge.
func (h *hunter) elbowRoom(self ecs.Entity, at components.Position, breed breed) vector {
	other, ok := h.pack.Nearest(at, breed.radius+0.5, func(e ecs.Entity) bool { return e != self })
	if !ok {
		return vector{}
	}
	return h.avoidLava(at, between(other.Position, at).unit(), breed)
}

// avoidLava keeps as much of a velocity as does not lead into lava.
func (h *hunter) avoidLava(at components.Position, velocity vector, breed breed) vector {
	if breed.fiery || h.terrain.Under(at.X, at.Y) == components.LavaTile {
		return velocity
	}
	return shunLava(at, velocity, h.terrain.Under)
}

// shunLava returns a direction, or failing that one of its two parts, that has no lava just ahead.
func shunLava(at components.Position, way vector, under func(x, y float32) components.Tile) vector {
	for _, option := range [...]vector{way, {x: way.x}, {y: way.y}} {
		near, far := option.unit().times(0.35).from(at), option.unit().times(0.8).from(at)
		if under(near.X, near.Y) != components.LavaTile && under(far.X, far.Y) != components.LavaTile {
			return option
		}
	}
	return vector{}
}
