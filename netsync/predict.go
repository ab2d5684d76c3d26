package netsync

import (
	"reflect"
	"slices"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/internal/clone"
	"github.com/haunt/haunt/netsync/internal/mirror"
)

// maxRollback is the most ticks that a client simulates again. When the server's state is older
// than that, it is taken as it is.
const maxRollback = 63

// prediction is the client's state for running ahead of the server, and going back when it was wrong.
type prediction struct {
	// written lists the component types that predicted systems write, and state the resources
	// that they write, their locals and their events. Rollback restores just those.
	written []reflect.Type
	state   []any
	past    [maxRollback + 1]savedState

	thawed    *ecs.Query
	subjects  []*subject
	subjectOf map[ecs.Entity]*subject
	// confirmedAt is the newest tick at which the client has all that it owns, and checkedAt the last compared.
	confirmedAt, checkedAt uint64
	gapAt                  uint64 // the last tick at which a datagram was found missing
	neutral                []uint32
	onTick                 []func()
	distrust
}

// savedState is copies of some values as they were after a tick. A nil one was absent.
type savedState struct {
	tick   uint64
	values []any
}

// subject is an entity that the client simulates: a ghost that its peer owns, a predicted
// spawn, or an entity of the game's own.
type subject struct {
	entity ecs.Entity
	ghost  *mirror.Ghost
	past   [maxRollback + 1]savedState // its written components; no values once it has died
	birth
	// heardAs is the entity that hooks told of, if the ghost has been revived as another since.
	heardAs ecs.Entity
	// corrections is by component.
	corrections map[int]*correction
}

// OnEvent adds a hook for the events of type T that predicted systems emit on the client. It
// runs once for each, when the tick is first predicted, and not when it is simulated again.
func OnEvent[T any](c *Client, hook func(event T)) {
	c.onTick = append(c.onTick, func() {
		for _, event := range ecs.Events[T](c.world) {
			hook(event)
		}
	})
}

const subjectsLabel ecs.Label = "netsync.subjects"

// subjectsSystem does nothing. It is there for its query, which only a system's setup can make.
func (p *prediction) subjectsSystem() *ecs.System {
	return ecs.NewSystem(subjectsLabel, func(s *ecs.Setup) ecs.Run {
		p.thawed = s.Query(ecs.Without[ecs.Frozen]())
		return func(ecs.Tick) {}
	})
}

func (c *Client) startPrediction() {
	c.subjectOf, c.neutral = map[ecs.Entity]*subject{}, make([]uint32, len(c.game.inputWidths))
	var resources []reflect.Type
	for _, system := range c.schedule.Systems() {
		for _, access := range system.Access {
			switch {
			case access.Write && access.Kind == ecs.ResourceState:
				resources = append(resources, access.Type)
			case access.Write && access.Kind == ecs.ComponentState && !slices.Contains(c.written, access.Type):
				c.written = append(c.written, access.Type)
			}
		}
	}
	for _, state := range c.world.State() {
		if state.Kind != ecs.ResourceState || slices.Contains(resources, reflect.TypeOf(state.Pointer).Elem()) {
			c.state = append(c.state, state.Pointer)
		}
	}
}

// predict runs the predicted systems for one tick, and saves the result.
func (c *Client) predict(tick uint64) {
	words := c.inputs.At(tick)
	if words == nil {
		words = c.neutral
	}
	c.findSubjects(0)
	c.game.setInput(c.world, c.PeerID(), words)
	c.world.SetTick(tick - 1)
	c.schedule.Step()
	c.findSubjects(tick)
	c.save(tick)
}

// findSubjects takes on the entities that predicted systems can write and that are new. With a
// tick, they were spawned in it.
func (c *Client) findSubjects(tick uint64) {
	var found []ecs.Entity
	for chunk := range c.thawed.Chunks() {
		entities := chunk.Entities()
		if !ecs.Has[components.NetGhost](c.world, entities[0]) &&
			!slices.ContainsFunc(c.written, func(typ reflect.Type) bool { return c.world.Has(entities[0], typ) }) {
			continue
		}
		for _, e := range entities {
			if c.subjectOf[e] == nil {
				found = append(found, e)
			}
		}
	}
	slices.SortFunc(found, func(a, b ecs.Entity) int { return a.Index() - b.Index() })
	for n, e := range found {
		s := &subject{entity: e, ghost: c.ghostOf(e)}
		if tick == 0 || c.bear(s, tick, n) {
			c.subjects, c.subjectOf[e] = append(c.subjects, s), s
		}
	}
}

func (c *Client) save(tick uint64) {
	c.past[tick%(maxRollback+1)].fill(tick, len(c.state), func(i int) any { return c.state[i] })
	for _, s := range c.subjects {
		saved := &s.past[tick%(maxRollback+1)]
		if !s.parked && ecs.Has[ecs.Frozen](c.world, s.entity) {
			continue // it sits out a rollback, and keeps the past that it has
		}
		if c.world.Alive(s.entity) && !s.parked {
			saved.fill(tick, len(c.written), func(i int) any { return c.world.Component(s.entity, c.written[i]) })
		} else {
			*saved = savedState{tick: tick}
		}
	}
}

func (s *savedState) fill(tick uint64, count int, source func(i int) any) {
	if s.tick = tick; s.values == nil {
		s.values = make([]any, count)
	}
	for i := range s.values {
		value := source(i)
		if value == nil {
			s.values[i] = nil
			continue
		}
		if s.values[i] == nil {
			s.values[i] = reflect.New(reflect.TypeOf(value).Elem()).Interface()
		}
		clone.Into(s.values[i], value)
	}
}

// at returns what the subject was after a tick, or nil if that is not known.
func (s *subject) at(tick uint64) *savedState {
	if saved := &s.past[tick%(maxRollback+1)]; saved.tick == tick && tick != 0 {
		return saved
	}
	return nil
}

// dropSubjects stops simulating the subjects for which drop says so.
func (c *Client) dropSubjects(drop func(s *subject) bool) {
	c.subjects = slices.DeleteFunc(c.subjects, func(s *subject) bool {
		if !drop(s) {
			return false
		}
		delete(c.subjectOf, s.entity)
		return true
	})
}

// predicts reports whether the world's copy of a ghost's component is the client's to keep, so
// that the server's update must not be written over it.
func (c *Client) predicts(g *mirror.Ghost, spec *componentSpec) bool {
	if s := c.subjectOf[g.Entity]; s == nil || !g.Latest().Layout.Owned || g.Len() > 1 && !g.Back(1).Layout.Owned {
		return false
	}
	if !c.hasAuthority(g) {
		return spec.written
	}
	return spec.postReport != nil && !c.wasForced(g, spec)
}
