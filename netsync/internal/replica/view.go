package replica

import (
	"slices"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/delta"
)

// view is an entity as one audience gets it: its owner, or everyone else. It fills one cache line.
type view struct {
	// ring holds a state for each recent tick, or one state until a static entity first changes.
	ring   []uint32
	layout *delta.Layout
	// changedAt is the last tick in which anything changed, and since the first with this layout and owner.
	changedAt, since uint64
	mask             uint32 // turns a tick into a place in the ring
	owned            uint32 // in a public view, the slot of the owner's, or 0
	*extras
}

// extras is the part of a view that a plain update does not need.
type extras struct {
	entity *entity
	tails  []tail // by component, when the layout has any
	tailAt uint64 // the last tick in which one changed
	// previous is the state before a change of tails or layout, which the ring cannot give.
	previous *state
	// earlier is the view before its last change of layout or owner.
	earlier *epoch
}

type epoch struct {
	view
	earlier *epoch
}

// tail is a component's variable-size fields. Its slices are never changed in place.
type tail struct {
	data      []byte
	refs      []ecs.Entity
	changedAt uint64
}

// state is a view as it was at one tick.
type state struct {
	tick   uint64
	owner  uint32
	layout *delta.Layout
	words  []uint32
	tails  []tail
}

// at returns the words as of a tick within the history.
func (v *view) at(tick uint64) []uint32 {
	n := v.layout.Len()
	return v.ring[int(uint32(min(tick, v.changedAt))&v.mask)*n:][:n]
}

func (v *view) stateAt(tick uint64) state {
	return state{tick, uint32(v.entity.ghost.Owner), v.layout, v.at(tick), v.tails}
}

// Past returns a component's public words at a recent tick, or the oldest that it has since then.
func (s *Store) Past(e ecs.Entity, component int, tick uint64) ([]uint32, bool) {
	record := s.living(e)
	if record == nil {
		return nil, false
	}
	v := &s.views[record.slot]
	for e := v.earlier; tick < v.since && e != nil && e.layout.Spans[component].Part != nil; e = e.earlier {
		v = &e.view
	}
	span := v.layout.Spans[component]
	return v.at(max(tick, v.since))[span.From:span.To], span.Part != nil
}

func (s *Store) newView(record *entity, e *extras) (slot uint32) {
	if n := len(s.free); n > 0 {
		slot, s.free = s.free[n-1], s.free[:n-1]
	} else {
		slot, s.views = uint32(len(s.views)), append(s.views, view{})
		words := len(s.views)/64 + 1
		s.changed, s.tailChanged = s.changed.sized(words), s.tailChanged.sized(words)
	}
	e.entity, s.views[slot].extras = record, e
	return slot
}

// touch marks a view as changed in this tick, and returns this tick's words for writing.
func (s *Store) touch(slot uint32) []uint32 {
	v := &s.views[slot]
	if v.changedAt == s.tick {
		return v.at(s.tick)
	}
	old, from := v.at(s.tick), v.changedAt+1
	if v.mask == 0 {
		v.ring, v.mask, from = make([]uint32, delta.History*len(old)), delta.History-1, 0
	}
	v.changedAt = s.tick
	for i := min(s.tick-from+1, delta.History); i > 0; i-- {
		copy(v.at(s.tick+1-i), old)
	}
	s.markChanged(slot)
	return v.at(s.tick)
}

func (s *Store) markChanged(slot uint32) {
	s.changed.set(slot)
	s.changedSlots = append(s.changedSlots, slot)
}

// remember keeps the last tick's state ahead of a change that the ring does not record.
func (s *Store) remember(v *view) {
	if s.config.KeepPrevious && v.layout != nil && v.since < s.tick && (v.previous == nil || v.previous.tick != s.tick-1) {
		previous := v.stateAt(s.tick - 1)
		previous.words, previous.tails = slices.Clone(previous.words), slices.Clone(previous.tails)
		v.previous = &previous
	}
}

// before returns the view's state at the last tick, or at this one if it had none.
func (s *Store) before(v *view) state {
	switch {
	case v.previous != nil && v.previous.tick == s.tick-1:
		return *v.previous
	case v.since < s.tick:
		return v.stateAt(s.tick - 1)
	default:
		return v.stateAt(s.tick)
	}
}

// restart gives a view a layout, keeps the values of the components that stay, and ends the
// use of its earlier states as baselines.
func (s *Store) restart(slot uint32, layout *delta.Layout) {
	v := &s.views[slot]
	s.remember(v)
	words := append(s.words[:0], make([]uint32, layout.Len())...)
	var tails []tail
	if layout.HasTails {
		tails = make([]tail, len(layout.Spans))
	}
	if v.layout != nil {
		old := v.at(s.tick)
		for _, part := range layout.Parts {
			if from := v.layout.Spans[part.Component]; from.Part == part {
				copy(words[layout.Spans[part.Component].From:], old[from.From:from.To])
				if part.Plan.HasTail() {
					tails[part.Component] = v.tails[part.Component]
				}
			}
		}
	}
	if s.config.KeepHistory && v.layout != nil && v.since < s.tick {
		v.earlier, v.ring = &epoch{*v, v.earlier}, nil
		for e := v.earlier; e != nil; e = e.earlier {
			if e.since+delta.History <= s.tick {
				e.earlier = nil
			}
		}
	}
	if v.mask = delta.History - 1; v.entity.ghost.Static {
		v.mask = 0
	}
	size := int(v.mask+1) * len(words)
	v.ring = slices.Grow(v.ring[:0], size)[:size]
	v.layout, v.tails, v.since, v.changedAt, s.words = layout, tails, s.tick, s.tick, words
	copy(v.at(s.tick), words)
	s.markChanged(slot)
}
