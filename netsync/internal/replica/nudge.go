package replica

import (
	"math"
	"slices"

	"github.com/haunt/haunt/netsync/internal/grid"
)

// stepsPerRadius sets the longest move in one tick that counts as a step, and not a leap.
const stepsPerRadius = 32

// nudgeScope updates the scope from the last tick's, and reports whether it could.
//
// An entity that took a step can have crossed the edge of the scope only if it is now within that
// step, plus the peer's own, of the edge. So only those few and the store's suspects are looked up.
func (t *Table) nudgeScope(w *Worker, v *Viewpoint) bool {
	s, last := t.store, &t.viewpoint
	if s.tick == t.first || s.reindexed || v.Filter != nil || last.Filter != nil || len(s.suspects) > 16+t.count/4 || t.isFull() ||
		v.Radius != last.Radius || v.Placed != last.Placed || !slices.Equal(v.Groups, last.Groups) {
		return false
	}
	w.entering, w.leaving = w.entering[:0], w.leaving[:0]
	if v.Radius > 0 && v.Placed && s.grid != nil {
		slack := math.Sqrt(s.longestStep) + math.Sqrt(v.Centre.SquaredDistance(last.Centre))
		if !(slack <= 2*v.Radius/stepsPerRadius) {
			return false
		}
		if slack > 0 {
			t.judgeEdge(w, v, slack+v.Radius*1e-6) // a little more, for rounding
		}
	}
	for _, slot := range s.suspects {
		var point grid.Point
		listed := false
		if s.grid != nil {
			point, listed = s.grid.Get(slot)
		}
		t.judge(w, v, slot, point, listed)
	}
	slices.Sort(w.leaving)
	for _, i := range slices.Compact(w.leaving) {
		t.leave(i)
	}
	t.enterAll(w)
	return true
}

func (t *Table) judgeEdge(w *Worker, v *Viewpoint, slack float64) {
	square := func(x float64) float64 { return x * x }
	reach, centre := v.Radius+v.Hysteresis, v.Centre
	from, to := square(v.Radius-slack), square(reach+slack)
	// The distance from the band's middle needs one comparison, which is nearly always false.
	middle, half := (from+to)/2, (to-from)/2
	w.cells = t.store.grid.Shell(w.cells[:0], &t.neighbourhood, centre, v.Radius-slack, reach+slack)
	w.fetchEntries(w.cells)
	for _, cell := range w.cells {
		for rest := inBand(cell.Entries, centre, middle, half*half); len(rest) > 0; rest = inBand(rest[1:], centre, middle, half*half) {
			if entry := &rest[0]; t.mayHaveCrossed(v, entry, entry.SquaredDistance(centre)) {
				t.judge(w, v, entry.ID, entry.Point, true)
			}
		}
	}
}

// inBand returns the entries from the first whose squared distance, less middle, has a square of
// at most limit. Inlined, its loop would not keep its values in registers.
//
//go:noinline
func inBand(entries []grid.Entry, centre grid.Point, middle, limit float64) []grid.Entry {
	for i := range entries {
		entry := &entries[i]
		x, y, z := entry.X-centre.X, entry.Y-centre.Y, entry.Z-centre.Z
		if off := x*x + y*y + z*z - middle; off*off <= limit {
			return entries[i:]
		}
	}
	return nil
}

// mayHaveCrossed rules out most of the entities near the edge without looking them up.
func (t *Table) mayHaveCrossed(v *Viewpoint, entry *grid.Entry, distance float64) bool {
	inner, outer := v.Radius*v.Radius, (v.Radius+v.Hysteresis)*(v.Radius+v.Hysteresis)
	if stepped := t.store.stepped; int(entry.ID>>6) < len(stepped) && stepped.has(entry.ID) {
		return distance <= inner || distance > outer
	}
	before := entry.SquaredDistance(t.viewpoint.Centre)
	return distance <= inner && before > inner || distance > outer && before <= outer
}

// judge lists one entity as entering or leaving, if it is. inGrid says that point is its place.
func (t *Table) judge(w *Worker, v *Viewpoint, slot uint32, point grid.Point, inGrid bool) {
	record := t.store.views[slot].entity
	i, present := t.byNetID[record.ghost.ID]
	present = present && t.subjects[i] == slot
	reach := v.Radius
	if present {
		reach += v.Hysteresis
	}
	near := record.listedAt >= 0 || inGrid && (v.Radius == 0 || v.Placed && point.SquaredDistance(v.Centre) <= reach*reach)
	visible := near && v.admits(uint32(record.ghost.Group)) || record.ghost.Owner == t.peer && (inGrid || record.listedAt >= 0)
	if visible && !present {
		w.entering = append(w.entering, slot)
	} else if present && !visible {
		w.leaving = append(w.leaving, i)
	}
}
