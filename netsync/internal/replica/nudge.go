package replica

import (
	"math"
	"slices"

	"github.com/haunt/haunt/netsync/internal/grid"
)

// nudgeScope updates the scope from the last tick's, and reports whether it could. It judges only
// the entities that are due at its edge, and the suspects that concern it.
func (t *Table) nudgeScope(w *Worker, v *Viewpoint) bool {
	s, last := t.store, &t.viewpoint
	if s.tick == t.first || s.upheaval || v.Filter != nil || last.Filter != nil || t.isFull() ||
		v.Radius != last.Radius || v.Placed != last.Placed || !slices.Equal(v.Groups, last.Groups) {
		return false
	}
	travel, centre, reach := 0.0, grid.Point{}, math.Inf(1)
	if v.Radius > 0 && v.Placed && s.grid != nil {
		if travel = math.Sqrt(s.longestStep) + math.Sqrt(v.Centre.SquaredDistance(last.Centre)); !t.edge.advance(travel) {
			return false
		}
		centre, reach = v.Centre, v.Radius+v.Hysteresis+t.edge.margin
	} else if v.Radius > 0 {
		reach = 0
	}
	if w.slots = s.suspects.appendFor(w.slots[:0], t.peer, centre, reach); len(w.slots) > 16+t.count/4 {
		return false
	}
	w.entering, w.leaving = w.entering[:0], w.leaving[:0]
	for _, slot := range w.slots {
		if visible, distance := t.judge(w, v, slot); distance >= t.edge.from {
			t.edge.watch(v, slot, distance, visible)
		}
	}
	if travel > 0 {
		t.judgeEdge(w, v)
	}
	slices.Sort(w.leaving)
	for _, i := range slices.Compact(w.leaving) {
		t.leave(i)
	}
	t.enterAll(w)
	return true
}

func (t *Table) judgeEdge(w *Worker, v *Viewpoint) {
	e, g := &t.edge, t.store.grid
	w.due, w.slots = e.appendDue(w.due[:0], v), w.slots[:0]
	for _, at := range w.due {
		w.slots = append(w.slots, e.slots[at]>>1)
	}
	g.Prefetch(w.slots)
	limits := [2]float64{square(v.Radius), square(v.Radius + v.Hysteresis)}
	for _, at := range w.due {
		slot, side := e.slots[at]>>1, e.slots[at]&1
		point, placed := g.Get(slot)
		distance, inScope := point.SquaredDistance(v.Centre), side == 1
		if placed && (distance <= limits[side]) != inScope {
			inScope, distance = t.judge(w, v, slot)
			e.slots[at] = slot<<1 | uint32(toInt(inScope))
		}
		if e.due[at] = e.dueAt(v, distance, inScope); !placed || distance < 0 {
			e.due[at] = math.MaxFloat32
		}
	}
}

// judge lists one entity as entering or leaving, if it is. It returns the squared distance if that
// is what decides, and else -1.
func (t *Table) judge(w *Worker, v *Viewpoint, slot uint32) (visible bool, distance float64) {
	s := t.store
	record := s.views[slot].entity
	i, present := t.byNetID.get(record.ghost.ID)
	present, distance = present && t.subjects[i] == slot, -1
	switch global := record.listedAt >= 0; {
	case !global && (s.grid == nil || !s.grid.Has(slot)):
	case record.ghost.Owner == t.peer:
		visible = true
	case !v.admits(uint32(record.ghost.Group)):
	case global || v.Radius == 0:
		visible = true
	case v.Placed:
		point, _ := s.grid.Get(slot)
		distance = point.SquaredDistance(v.Centre)
		visible = distance <= square(v.Radius) || present && distance <= square(v.Radius+v.Hysteresis)
	}
	if visible && !present {
		w.entering = append(w.entering, slot)
	} else if present && !visible {
		w.leaving = append(w.leaving, i)
	}
	return visible, distance
}
