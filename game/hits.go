package game

import (
	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/systems"
)

const (
	swordReach  = 1.4
	swordDamage = 14
	// swordArc is the cosine of the widest angle between the aim and a monster that is hit.
	swordArc   = 0.35
	boltRadius = 0.3
	boltDamage = 12
	// strayed is the furthest that a monster can be from where a player saw it, in metres.
	strayed = 3
)

// landHits judges swords and bolts against the monsters as each attacker saw them, so that what
// hit on their screen hits here too.
func landHits(s *ecs.Setup) ecs.Run {
	positions, ghosts := ecs.Read[components.Position](s), ecs.Read[components.NetGhost](s)
	monsters, bolts := ecs.Read[Monster](s), ecs.Read[Bolt](s)
	past, terrain := netsync.Rewind[components.Position](s), systems.ReadTerrain(s)
	swings, commands := ecs.Listen[swung](s), s.Commands()
	damage, buffs := ecs.Emit[systems.Damage](s), ecs.Emit[systems.ApplyBuff](s)
	targets, flying := s.Query(monsters, positions), s.Query(bolts, positions, ghosts)
	index := systems.NewNeighbours(2 * strayed)

	// touches reports whether a peer saw a monster's edge within reach of a point, and where.
	touches := func(peer components.PeerID, monster ecs.Entity, from components.Position, reach float32) (components.Position, bool) {
		seen, ok := past.Seen(peer, monster)
		return seen, ok && from.Within(seen, reach+monsters.Must(monster).Kind.breed().radius)
	}
	return func(t ecs.Tick) {
		index.Fill(targets, positions)
		terrain.Refresh()
		for swing := range swings.All() {
			from, peer := *positions.Must(swing.Hero), ghosts.Must(swing.Hero).Owner
			for near := range index.Near(from, swordReach+strayed) {
				seen, ok := touches(peer, near.Entity, from, swordReach)
				way := between(from, seen)
				ahead := way.unit().dot(vector{swing.AimX, swing.AimY}) >= swordArc || way.length() < 2*heroRadius
				if ok && ahead && terrain.Clear(from, seen) {
					damage.Send(systems.Damage{Target: near.Entity, Source: swing.Hero, Amount: swordDamage})
				}
			}
		}
		for row := range flying.Rows() {
			at, caster := *positions.At(row), bolts.At(row).Caster
			struck, ok := index.Nearest(at, boltRadius+strayed, func(monster ecs.Entity) bool {
				_, ok := touches(ghosts.At(row).Owner, monster, at, boltRadius)
				return ok
			})
			if ok {
				damage.Send(systems.Damage{Target: struck.Entity, Source: caster, Amount: boltDamage})
				buffs.Send(ignite(t, struck.Entity, caster))
				commands.Despawn(row.Entity())
			}
		}
	}
}

func ignite(t ecs.Tick, target, source ecs.Entity) systems.ApplyBuff {
	return systems.ApplyBuff{Target: target, Source: source, Kind: components.Burning, Ticks: uint32(ticks(t, 20)), Strength: 4}
}
