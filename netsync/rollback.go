package netsync

import (
	"bytes"
	"math"
	"reflect"
	"slices"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/internal/clone"
	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/link"
	"github.com/haunt/haunt/netsync/internal/mirror"
)

// longestDoubt is how many ticks the client waits to be sure that it has all of its own entities' state.
const longestDoubt = 15

// confirm notes whether the ghosts that the peer owns are now known as of the newest tick. One
// that got no update may be unchanged, or its update may be lost, and only the first is a
// reason to roll back.
func (c *Client) confirm(header link.Header) {
	if !header.Consecutive {
		c.gapAt = c.tick
	}
	resent := float64(c.tick-c.gapAt) > c.inTicks(c.link.RTT)+3
	if c.whole && (header.Status&link.OwnCurrent != 0 || header.Status&link.Complete != 0 && resent) || c.tick-c.confirmedAt > longestDoubt {
		c.confirmedAt = c.tick
	}
}

// reconcile compares the newest confirmed state with what was predicted for its tick.
func (c *Client) reconcile() {
	tick := c.confirmedAt
	if tick <= c.checkedAt {
		return
	}
	c.findSubjects(0)
	unknown, wrong := false, ""
	for _, s := range c.subjects {
		if s.ghost == nil || c.hasAuthority(s.ghost) {
			continue
		}
		v := s.ghost.AsOf(tick)
		if v == nil || !v.Layout.Owned {
			return // it is newer than the tick, so wait for the next
		}
		if saved := s.at(tick); saved == nil {
			unknown = true
		} else if wrong == "" {
			wrong = c.mismatch(saved, v)
		}
	}
	if c.checkedAt = tick; wrong != "" {
		c.stats.Rollbacks++
	}
	if c.judgePrediction(wrong); wrong != "" || unknown {
		c.rollBack(tick)
	}
	c.withdraw(tick)
}

// mismatch names what was wrongly predicted, or returns "". It compares bit for bit, which it can
// because an owner gets predicted components unrounded.
func (c *Client) mismatch(saved *savedState, v *mirror.Version) string {
	if saved.values == nil {
		return "a despawn"
	}
	for i, typ := range c.written {
		if spec := c.game.componentOf[typ]; spec != nil && !c.sameAsVersion(saved.values[i], v, spec, c.numberOrDead) {
			return spec.name
		}
	}
	return ""
}

// numberOrDead tells a dead entity from an absent one, so that a rollback clears a predicted
// reference to a ghost that has gone. Nothing else writes to it.
func (c *Client) numberOrDead(e ecs.Entity) uint64 {
	if !e.IsZero() && !c.world.Alive(e) && c.ghostOf(e) == nil {
		return math.MaxUint64
	}
	return c.numberOf(e)
}

// sameAsVersion compares a pointer to a component, or nil, with the server's, and entities by their numbers.
func (c *Client) sameAsVersion(pointer any, v *mirror.Version, spec *componentSpec, numberOf func(ecs.Entity) uint64) bool {
	part := v.Layout.Spans[spec.index].Part
	if part == nil || pointer == nil {
		return part == nil && pointer == nil
	}
	value, theirs := reflect.ValueOf(pointer).UnsafePointer(), v.WordsOf(spec.index)
	c.words = append(c.words[:0], theirs...)
	if part.Plan.Quantise(value, c.words); !slices.Equal(c.words, theirs) {
		return false
	}
	if !part.Plan.HasTail() {
		return true
	}
	// Through a decoded copy, so that the server's reference to a departed ghost is absent.
	decoded := spec.fresh()
	c.read(v, spec.index, decoded)
	want := codec.Translate(nil, c.encoder.Tail(part.Plan, decoded), numberOf)
	return bytes.Equal(codec.Translate(nil, c.encoder.Tail(part.Plan, value), numberOf), want)
}

// rollBack puts the predicted world back to the server's state at a tick, and runs it forward again.
func (c *Client) rollBack(tick uint64) {
	shown := c.beforeCorrection()
	// The server follows what the client has authority over, and the game's own entity may be
	// younger than the tick. Both sit the rollback out.
	var spared []ecs.Entity
	for _, s := range c.subjects {
		if s.ghost != nil && c.hasAuthority(s.ghost) || s.ghost == nil && s.bornAt == 0 && s.at(tick) == nil {
			spared = append(spared, s.entity)
		} else {
			c.restore(s, tick)
		}
	}
	if saved := &c.past[tick%(maxRollback+1)]; saved.tick == tick {
		for i, pointer := range c.state {
			clone.Into(pointer, saved.values[i])
		}
	}
	if tick <= c.inputTick && c.inputTick-tick <= maxRollback {
		c.setFrozen(spared, true)
		c.save(tick)
		for again := tick + 1; again <= c.inputTick; again++ {
			c.predict(again)
		}
		c.setFrozen(spared, false)
	}
	c.afterCorrection(shown)
	for _, s := range c.subjects {
		c.announce(s)
	}
}

func (c *Client) setFrozen(entities []ecs.Entity, frozen bool) {
	for _, e := range entities {
		switch {
		case !c.world.Alive(e):
		case frozen:
			ecs.Add(c.world, e, ecs.Frozen{})
		default:
			ecs.Remove[ecs.Frozen](c.world, e)
		}
	}
}

func (c *Client) restore(s *subject, tick uint64) {
	saved := s.at(tick)
	if s.ghost == nil && s.bornAt > tick {
		s.parked = true
		c.setFrozen([]ecs.Entity{s.entity}, true)
		return
	}
	if !c.world.Alive(s.entity) {
		// One of the game's own entities stays dead: the game may have despawned it itself.
		if s.ghost == nil && (s.bornAt == 0 || saved == nil || saved.values == nil) {
			return
		}
		c.revive(s)
	}
	if saved != nil && saved.values != nil {
		c.addCopies(s.entity, saved.values)
		for i, value := range saved.values {
			if value == nil {
				c.world.Remove(s.entity, reflect.Zero(c.written[i]).Interface())
			}
		}
	}
	for _, spec := range c.game.components {
		if s.ghost != nil && spec.written {
			c.overwrite(s.ghost, s.ghost.AsOf(tick), spec)
		}
	}
}

// overwrite makes a ghost's component in the world that of a version, present or absent.
func (c *Client) overwrite(g *mirror.Ghost, v *mirror.Version, spec *componentSpec) {
	if v.Layout.Spans[spec.index].Part == nil {
		c.world.Remove(g.Entity, spec.zero)
		return
	}
	if spec.address(c.world, g.Entity) == nil {
		c.world.Add(g.Entity, spec.zero)
	}
	c.read(v, spec.index, spec.address(c.world, g.Entity))
}

// disown undoes all that was predicted of a ghost that now has another owner.
func (c *Client) disown(s *subject) {
	if !c.world.Alive(s.entity) {
		c.revive(s)
	}
	for _, spec := range c.game.components {
		c.overwrite(s.ghost, s.ghost.Latest(), spec)
	}
	c.announce(s)
	c.release(s.ghost)
}

// announce tells of the arrival of a ghost that was wrongly predicted to be dead, and first of the
// departure of the entity that it used to be.
func (c *Client) announce(s *subject) {
	former := s.heardAs
	if !c.world.Alive(s.entity) || !s.unheard && former.IsZero() {
		return
	}
	s.unheard, s.heardAs = false, ecs.Entity{}
	for i := 0; i < len(c.onDepart) && !former.IsZero(); i++ {
		c.onDepart[i](former, Destroyed)
	}
	for _, hook := range c.onArrive {
		hook(s.entity)
	}
}

// release stops predicting a ghost.
func (c *Client) release(g *mirror.Ghost) {
	if c.subjectOf[g.Entity] != nil {
		c.dropSubjects(func(s *subject) bool { return s.ghost == g })
	}
}

// forgetPredictions is for when the input timeline jumps, and the saved ticks no longer lead to the present.
func (c *Client) forgetPredictions() {
	c.withdraw(c.inputTick + spawnSlack)
	for _, s := range c.subjects {
		s.past, s.bornAt = [maxRollback + 1]savedState{}, 0
	}
	c.past, c.checkedAt = [maxRollback + 1]savedState{}, 0
}
