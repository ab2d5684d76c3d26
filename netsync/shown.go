package netsync

import (
	"math"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/mirror"
)

const (
	// maxExtrapolation is how many ticks a ghost carries on past its last state when no news comes.
	maxExtrapolation = 3
	// correctionHalfLife is how fast the display gives up what a rollback undid.
	correctionHalfLife = 60 * time.Millisecond
)

// Shown returns a component as it should be drawn now, as of the last Update. It changes nothing.
//
// If T is [Interpolated], its floats move smoothly. On what the peer predicts they move between
// the last two predicted ticks, and ease into a correction. On any other ghost they move between
// the snapshots on each side of [Client.ShownTick]. A change of a jump field is never smoothed.
// Any other component is returned as it is in the world.
func Shown[T any](c *Client, e ecs.Entity) (value T, ok bool) {
	current := ecs.Get[T](c.world, e)
	if current == nil {
		return value, false
	}
	value = *current
	spec := c.game.componentOf[reflect.TypeFor[T]()]
	if spec == nil || spec.flags&Interpolated == 0 {
		return value, true
	}
	var other, spare T
	if s := c.subjectOf[e]; s != nil && (spec.written || spec.postReport != nil && s.ghost != nil && c.hasAuthority(s.ghost)) {
		c.showPredicted(s, spec, unsafe.Pointer(&value))
	} else if g := c.ghostOf(e); g != nil {
		c.showInterpolated(g, spec, unsafe.Pointer(&value), unsafe.Pointer(&other), unsafe.Pointer(&spare))
	}
	return value, true
}

// showInterpolated sets value's fixed-size fields. other and spare are room for two more values.
func (c *Client) showInterpolated(g *mirror.Ghost, spec *componentSpec, value, other, spare unsafe.Pointer) {
	load := func(v *mirror.Version, into unsafe.Pointer) bool {
		if v == nil || v.Layout.Spans[spec.index].Part == nil {
			return false
		}
		v.Layout.Spans[spec.index].Part.Plan.Restore(v.WordsOf(spec.index), into)
		return true
	}
	at, back := c.ShownTick(), 0
	for back < g.Len()-1 && float64(g.Back(back).Tick) > at && g.Back(back + 1).Layout.Spans[spec.index].Part != nil {
		back++
	}
	from := g.Back(back)
	if !load(from, value) || float64(from.Tick) >= at {
		return
	}
	if back > 0 {
		// Since is when the move began, which after a rest is long after the state before it.
		if to := g.Back(back - 1); at > float64(to.Since) && load(to, other) && !spec.plan.Jumped(value, other) {
			spec.plan.Blend(value, other, (at-float64(to.Since))/float64(to.Tick-to.Since))
		}
		return
	}
	// A later tick that came whole and left the ghost alone shows that it has stopped.
	if c.mirror.CompleteAt <= from.Tick && load(g.Back(1), other) && load(from, spare) && !spec.plan.Jumped(value, other) {
		spec.plan.Shift(value, other, spare, min(at-float64(from.Tick), maxExtrapolation)/float64(from.Tick-from.Since))
	}
}

// correction is what a rollback did to a component, which the display gives up gradually.
type correction struct {
	was, became unsafe.Pointer
	at          time.Duration
}

func (c *Client) showPredicted(s *subject, spec *componentSpec, value unsafe.Pointer) {
	if saved, i := s.at(c.inputTick-1), slices.Index(c.written, spec.typ); saved != nil && saved.values != nil && i >= 0 && saved.values[i] != nil {
		if last := reflect.ValueOf(saved.values[i]).UnsafePointer(); !spec.plan.Jumped(value, last) {
			spec.plan.Blend(value, last, 1-min(max(c.ahead.Position-float64(c.inputTick), 0), 1))
		}
	}
	if k := s.corrections[spec.index]; k != nil && !spec.plan.Jumped(value, k.became) {
		if halves := float64(c.now-k.at) / float64(correctionHalfLife); halves < 12 {
			spec.plan.Shift(value, k.became, k.was, math.Exp2(-halves))
		}
	}
}

// shownValue is what was on display before a rollback.
type shownValue struct {
	subject *subject
	spec    *componentSpec
	value   unsafe.Pointer
}

func (c *Client) show(s *subject, spec *componentSpec) unsafe.Pointer {
	current := c.world.Component(s.entity, spec.typ)
	if current == nil {
		return nil
	}
	value := reflect.ValueOf(copyOf(current)).UnsafePointer()
	c.showPredicted(s, spec, value)
	return value
}

func (c *Client) beforeCorrection() (shown []shownValue) {
	for _, s := range c.subjects {
		for _, spec := range c.game.components {
			if !spec.written || spec.flags&Interpolated == 0 {
				continue
			}
			if value := c.show(s, spec); value != nil {
				shown = append(shown, shownValue{s, spec, value})
			}
		}
	}
	return shown
}

func (c *Client) afterCorrection(shown []shownValue) {
	for _, before := range shown {
		s, spec := before.subject, before.spec
		delete(s.corrections, spec.index)
		if now := c.show(s, spec); now != nil && !spec.plan.Jumped(now, before.value) {
			if s.corrections == nil {
				s.corrections = map[int]*correction{}
			}
			s.corrections[spec.index] = &correction{before.value, now, c.now}
		}
	}
}
