package netsync

import (
	"reflect"
	"unsafe"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/internal/clone"
	"github.com/haunt/haunt/netsync/internal/mirror"
)

// PredictedSpawn marks an entity that a predicted system spawns, with a NetGhost that the acting
// peer owns. That peer's client shows its own at once. It becomes the ghost of the server's when
// that arrives, and is despawned if the server spawned none.
type PredictedSpawn struct {
	// Tick is the tick of the spawn.
	Tick uint64
	// Key tells apart one peer's spawns of one tick.
	Key uint16
}

// spawnSlack is how many ticks later than predicted the server may spawn, as it does when the input was late.
const spawnSlack = 3

// birth is what is known of a subject that a predicted system spawned.
type birth struct {
	bornAt uint64
	// key is its PredictedSpawn's, or else below zero and by its place among the tick's spawns.
	key int
	// components are copies of those that it was spawned with.
	components []any
	// awaited says that the server should have spawned it too.
	awaited bool
	// parked says that a rollback went to before its birth, which may yet come again.
	parked bool
	// unheard says that it died before its ghost arrived, so no hook has told of it.
	unheard bool
}

// bear notes a subject's birth, and reports whether it is new. One that is born again after a
// rollback takes the place of its first self, so that the game keeps the entity that it knows.
func (c *Client) bear(s *subject, tick uint64, place int) bool {
	s.bornAt, s.key, s.awaited = tick, -1-place, ecs.Has[components.NetGhost](c.world, s.entity)
	if marker := ecs.Get[PredictedSpawn](c.world, s.entity); marker != nil {
		s.key = int(marker.Key)
	}
	for _, component := range c.world.Components(s.entity) {
		s.components = append(s.components, copyOf(component))
	}
	for _, first := range c.subjects {
		if first.parked && first.bornAt == tick && first.key == s.key {
			if first.birth = s.birth; c.world.Alive(first.entity) {
				c.world.Despawn(s.entity)
				for _, typ := range c.written {
					c.world.Remove(first.entity, reflect.Zero(typ).Interface())
				}
				c.addCopies(first.entity, s.components)
				ecs.Remove[ecs.Frozen](c.world, first.entity)
			} else {
				c.rename(first, s.entity)
			}
			return false
		}
	}
	return true
}

func copyOf(pointer any) any {
	copied := reflect.New(reflect.TypeOf(pointer).Elem()).Interface()
	clone.Into(copied, pointer)
	return copied
}

func (c *Client) addCopies(e ecs.Entity, pointers []any) {
	for _, pointer := range pointers {
		if pointer != nil {
			c.world.Add(e, reflect.ValueOf(copyOf(pointer)).Elem().Interface())
		}
	}
}

func (c *Client) rename(s *subject, e ecs.Entity) {
	delete(c.subjectOf, s.entity)
	s.entity, c.subjectOf[e] = e, s
}

// adopt gives an arriving ghost the entity that was predicted for it, if there is one.
func (c *Client) adopt(g *mirror.Ghost) bool {
	var marker PredictedSpawn
	spec := c.game.componentOf[reflect.TypeOf(marker)]
	if spec == nil || !c.read(g.Latest(), spec.index, unsafe.Pointer(&marker)) {
		return false
	}
	var best *subject
	for _, s := range c.subjects {
		if s.awaited && s.key == int(marker.Key) && s.bornAt <= marker.Tick && marker.Tick-s.bornAt <= spawnSlack && (best == nil || s.bornAt > best.bornAt) {
			best = s
		}
	}
	if best == nil {
		return false
	}
	best.ghost, best.awaited, best.unheard = g, false, !c.world.Alive(best.entity)
	g.Entity = best.entity
	for _, spec := range c.game.components {
		if !best.unheard && !spec.written && g.Latest().Layout.Spans[spec.index].Part == nil {
			c.world.Remove(g.Entity, spec.zero) // no rollback would
		}
	}
	return true
}

// withdraw despawns the predicted spawns that the server would have made by a tick, and forgets
// the dead that no rollback can reach.
func (c *Client) withdraw(tick uint64) {
	c.dropSubjects(func(s *subject) bool {
		alive := c.world.Alive(s.entity)
		if s.parked || s.awaited && s.bornAt+spawnSlack <= tick {
			if alive {
				c.world.Despawn(s.entity)
			}
			return true
		}
		saved := s.at(tick)
		return !alive && s.ghost == nil && !s.awaited && s.bornAt <= tick && (saved == nil || saved.values == nil)
	})
}

// revive makes a new entity for a subject that the client despawned in a tick that is being undone.
func (c *Client) revive(s *subject) {
	if s.ghost != nil && !s.unheard && s.heardAs.IsZero() {
		s.heardAs = s.entity
	}
	c.rename(s, c.world.Spawn())
	c.addCopies(s.entity, s.components)
	if g := s.ghost; g != nil {
		g.Entity = s.entity
		c.index(g)
		c.world.Add(s.entity, components.NetGhost{ID: g.NetID, Owner: g.Latest().Owner})
		for _, spec := range c.game.components {
			c.overwrite(g, g.Latest(), spec)
		}
		// Its references may have changed while it was dead, and those to it name its old entity.
		// A tail that does not decode is left as it is, as in overwrite.
		_ = c.applyTails(g, func(i int) bool { return !c.game.components[i].written })
		_ = c.relink([]uint64{c.numberOf(s.entity)})
	}
}

// heardOf reports whether hooks should tell of a ghost.
func (c *Client) heardOf(g *mirror.Ghost) bool {
	s := c.subjectOf[g.Entity]
	return s == nil || !s.unheard
}

// knownAs is the entity by which hooks have told of a ghost.
func (c *Client) knownAs(g *mirror.Ghost) ecs.Entity {
	if s := c.subjectOf[g.Entity]; s != nil && !s.heardAs.IsZero() {
		return s.heardAs
	}
	return g.Entity
}
