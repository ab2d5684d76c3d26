package replica

import (
	"slices"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/grid"
	"github.com/haunt/haunt/netsync/internal/prefetch"
)

// firstScopeWait is how many ticks a peer with a radius may lack a position before its first
// scope is taken to be the global entities alone.
const firstScopeWait = 30

// Viewpoint decides a peer's scope.
type Viewpoint struct {
	Centre grid.Point
	// Placed says that Centre is set. With a radius and no centre, only global entities are seen.
	Placed bool
	// Radius is 0 for no limit. An entity stays in scope for Hysteresis beyond it.
	Radius, Hysteresis float64
	Groups             []components.Group
	Filter             func(components.PeerID, ecs.Entity) bool
}

func (v *Viewpoint) admits(group uint32) bool {
	return group == 0 || slices.Contains(v.Groups, components.Group(group))
}

// Begin opens the table's tick: it finds the peer's scope, and what changed in it.
func (t *Table) Begin(w *Worker, v *Viewpoint) {
	s := t.store
	t.beginFrame()
	t.Entered = t.Entered[:0]
	if !t.nudgeScope(w, v) {
		t.findScope(w, v)
	}
	groups := append(t.viewpoint.Groups[:0], v.Groups...)
	t.viewpoint, t.viewpoint.Groups = *v, groups
	t.initialKnown = t.initialKnown || v.Placed || v.Radius == 0 || s.tick-t.first >= firstScopeWait

	for _, record := range s.reowned {
		if i, ok := t.byNetID.get(record.ghost.ID); ok && t.subjects[i] == record.slot && (t.mine.has(i) || record.ghost.Owner == t.peer) {
			t.show(i, record)
		}
	}
	if len(s.touched) > 0 {
		t.gatherChanges(w)
	}
	if s.anyRefs && len(t.Entered) > 0 {
		t.resendReferrers()
	}
}

// findScope marks the present ghosts in the worker's scratch bitset, and clears the mark of each
// visible entity. So a peer needs no index of its own over the world.
func (t *Table) findScope(w *Worker, v *Viewpoint) {
	s := t.store
	w.marks = w.marks.sized(len(s.tailChanged))
	marks := w.marks
	for _, slot := range t.subjects {
		marks.set(slot)
	}
	w.entering = w.entering[:0]
	owned := s.owned[t.peer]
	for _, record := range owned {
		if !marks.has(record.slot) {
			w.entering = append(w.entering, record.slot)
		}
	}
	t.edge.reset(t.peer, v)
	inner, outer := square(v.Radius), square(v.Radius+v.Hysteresis)
	for _, c := range t.candidates(w, v) {
		if !v.admits(c.Group) {
			continue
		}
		present := marks.has(c.ID)
		visible := (c.distance <= inner || present && c.distance <= outer) && (v.Filter == nil || t.passes(v, c.ID))
		if visible && present {
			marks.clear(c.ID)
		} else if visible {
			w.entering = append(w.entering, c.ID)
		}
		if c.distance >= t.edge.from {
			t.edge.watch(v, c.ID, c.distance, visible)
		}
	}
	t.edge.surveyed = len(t.edge.slots)
	for _, record := range owned {
		marks.clear(record.slot)
	}
	marks.clear(0)
	for i, slot := range t.subjects {
		if marks.has(slot) {
			marks.clear(slot)
			t.leave(uint32(i))
		}
	}
	t.enterAll(w)
}

func (t *Table) enterAll(w *Worker) {
	slices.Sort(w.entering)
	for _, slot := range slices.Compact(w.entering) {
		t.enter(t.store.views[slot].entity)
	}
}

func toInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

func square(x float64) float64 { return x * x }

// candidate is an entity with its squared distance, which is 0 if distance cannot hide it.
type candidate struct {
	grid.Entry
	distance float64
}

// candidates lists what a viewpoint may see by distance alone, and what is in the margin beyond.
func (t *Table) candidates(w *Worker, v *Viewpoint) []candidate {
	s := t.store
	near := appendEntries(w.near[:0], s.global)
	switch {
	case s.grid != nil && v.Radius == 0:
		w.cells = s.grid.All(w.cells[:0])
		for _, cell := range w.cells {
			near = appendEntries(near, cell.Entries)
		}
	case s.grid != nil && v.Placed:
		reach := v.Radius + v.Hysteresis + t.edge.margin
		near = appendWithin(near, s.grid, s.grid.Near(&t.neighbourhood, v.Centre, reach), v.Centre, reach*reach)
	}
	w.near = near
	return near
}

func appendEntries(near []candidate, entries []grid.Entry) []candidate {
	for _, entry := range entries {
		near = append(near, candidate{Entry: entry})
	}
	return near
}

// appendWithin appends the cells' entries that are within a squared distance. Whether each one
// is cannot be predicted, so it does not branch on that.
func appendWithin(near []candidate, g *grid.Grid, cells []*grid.Cell, centre grid.Point, limit float64) []candidate {
	for _, cell := range cells {
		prefetch.Slice(cell.Entries)
	}
	kept := len(near)
	for _, cell := range cells {
		near = appendEntries(near, cell.Entries)
	}
	found := near[kept:]
	for i := range found {
		point, _ := g.Get(found[i].ID)
		found[i].distance = point.SquaredDistance(centre)
	}
	for _, c := range found {
		near[kept] = c
		kept += toInt(c.distance <= limit)
	}
	return near[:kept]
}

// passes applies the game's filter. That cannot be asked about a dead entity, so one that
// lingers for a call stays with the peers that had it, and those given to Store.Admit.
func (t *Table) passes(v *Viewpoint, slot uint32) bool {
	record := t.store.views[slot].entity
	if record.dying {
		i, had := t.byNetID.get(record.ghost.ID)
		return had && t.ghosts[i].phase == live || t.store.admitted[admission{t.peer, record.handle}]
	}
	return v.Filter(t.peer, record.handle)
}

type admission struct {
	peer   components.PeerID
	entity ecs.Entity
}

// Admit gives the filter's verdict for a peer on an entity that is about to die before any scan has seen it.
func (s *Store) Admit(peer components.PeerID, e ecs.Entity) {
	if s.admitted == nil {
		s.admitted = map[admission]bool{}
	}
	s.admitted[admission{peer, e}] = true
}

func (t *Table) gatherChanges(w *Worker) {
	s := t.store
	changed := t.changed(s.tick)
	if w.gathered != nil && w.gathered.lineup == w.lineup && t.hasLineupOf(w.gathered) {
		copy(changed, w.changes)
	} else {
		changed.gather(s.changed, t.slots)
		w.gathered, w.lineup, w.changes = t, t.lineup, append(w.changes[:0], changed...)
	}
	for i, word := range changed {
		t.dirty[i] |= word
	}
	if s.anyTail {
		for i := range changed.all() {
			if s.tailChanged.has(t.slots[i]) {
				t.makeSpecial(i)
			}
		}
	}
}

// resendReferrers makes dirty the ghosts whose references to this tick's arrivals travelled as absent.
func (t *Table) resendReferrers() {
	tick := t.store.tick
	for i, slot := range t.slots {
		if slot == 0 || !t.store.views[slot].layout.HasTails {
			continue
		}
		for _, tail := range t.store.views[slot].tails {
			for _, e := range tail.refs {
				if target, ok := t.indexOf(e); ok && t.ghosts[target].resetAt == tick {
					t.ghosts[i].refsAt = tick
					t.changed(tick).set(uint32(i))
					t.makeSpecial(uint32(i))
				}
			}
		}
	}
}

// Reap ends the ghosts of entities that lingered for this tick's calls.
func (t *Table) Reap() {
	if len(t.store.lingering) == 0 {
		return
	}
	for _, record := range t.store.dying {
		if i, ok := t.byNetID.get(record.ghost.ID); ok && t.subjects[i] == record.slot {
			t.leave(i)
		}
	}
}
