package replica

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/grid"
)

// index finds the entities that a peer may see.
type index struct {
	// grid is nil until some peer has a radius. Until then every entity is global.
	grid *grid.Grid
	// global holds the entities that distance does not hide.
	global   []grid.Entry
	owned    map[components.PeerID][]*entity // by NetID
	suspects suspects
	// longestStep is the square of the tick's longest, and maxStep of the longest allowed.
	longestStep, maxStep float64
	// upheaval says that the grid is new in this tick, or the suspects so many that searching is faster.
	upheaval bool
}

// NeedRadius prepares for viewpoints with about that radius. Call it before tables update their scopes.
func (s *Store) NeedRadius(radius float64) {
	if s.grid != nil || s.locatedType < 0 {
		return
	}
	s.grid, s.maxStep, s.upheaval = grid.New(radius/2), radius*radius/(stepsPerRadius*stepsPerRadius), true
	for _, entry := range slices.Clone(s.global) {
		if record := s.views[entry.ID].entity; !record.dying {
			s.list(record)
		} else if record.diedAt != nil && !record.ghost.Always {
			s.unplace(record)
			s.grid.Set(entry, *record.diedAt)
		}
	}
}

// Locate returns the position of any entity that has one.
func (s *Store) Locate(e ecs.Entity) (grid.Point, bool) {
	if s.locatedType >= 0 {
		if value := s.tracker.Address(e, s.locatedType); value != nil {
			if point := s.config.Locate(value); point.Finite() {
				return point, true
			}
		}
	}
	switch record := s.find(e); {
	case record != nil && record.diedAt != nil:
		return *record.diedAt, true
	case record != nil && s.grid != nil:
		return s.grid.Get(record.slot)
	default:
		return grid.Point{}, false
	}
}

// Body returns the position of the oldest entity that a peer owns and that has one.
func (s *Store) Body(peer components.PeerID) (grid.Point, bool) {
	for _, record := range s.owned[peer] {
		if point, ok := s.Locate(record.handle); ok {
			return point, true
		}
	}
	return grid.Point{}, false
}

// list puts an entity in the grid or among the global ones.
func (s *Store) list(record *entity) {
	var value unsafe.Pointer
	if s.grid != nil && !record.ghost.Always {
		value = s.tracker.Address(record.handle, s.locatedType)
	}
	if value == nil {
		if record.listedAt < 0 {
			s.unplace(record)
			record.listedAt, s.global = int32(len(s.global)), append(s.global, grid.Entry{})
			s.suspect(record)
		}
		s.global[record.listedAt] = record.entry()
		return
	}
	if record.listedAt >= 0 {
		s.unplace(record)
	}
	s.move(record, value)
}

func (e *entity) entry() grid.Entry { return grid.Entry{ID: e.slot, Group: uint32(e.ghost.Group)} }

// move puts an entity in the grid at a position. One that is not finite leaves it where it was.
func (s *Store) move(record *entity, position unsafe.Pointer) {
	from, placed := s.grid.Get(record.slot)
	to := s.config.Locate(position)
	if !to.Finite() {
		to = from
	}
	if step := from.SquaredDistance(to); placed && step <= s.maxStep {
		s.longestStep = max(s.longestStep, step)
		s.grid.Set(record.entry(), to)
		return
	}
	s.suspect(record)
	s.grid.Set(record.entry(), to)
	s.suspect(record)
}

// suspect has the peers that can see where an entity is now, and its owner, judge it in this tick.
func (s *Store) suspect(record *entity) {
	if record.listedAt >= 0 {
		s.suspects.addGlobal(record.slot)
	} else if s.grid != nil && s.grid.Has(record.slot) {
		point, _ := s.grid.Get(record.slot)
		s.suspects.add(record.slot, record.ghost.Owner, point)
	}
}

func (s *Store) unplace(record *entity) {
	s.suspect(record)
	if record.listedAt < 0 {
		if s.grid != nil {
			s.grid.Delete(record.slot)
		}
		return
	}
	last := s.global[len(s.global)-1]
	s.global[record.listedAt], s.views[last.ID].entity.listedAt = last, record.listedAt
	s.global, record.listedAt = s.global[:len(s.global)-1], -1
}

func (s *Store) unlist(record *entity) {
	s.unplace(record)
	s.disown(record)
}

func byNetID(record *entity, id components.NetID) int { return cmp.Compare(record.ghost.ID, id) }

func (x *index) own(record *entity, owner components.PeerID) {
	at, _ := slices.BinarySearchFunc(x.owned[owner], record.ghost.ID, byNetID)
	x.owned[owner] = slices.Insert(x.owned[owner], at, record)
}

func (x *index) disown(record *entity) {
	owned := x.owned[record.ghost.Owner]
	at, found := slices.BinarySearchFunc(owned, record.ghost.ID, byNetID)
	switch {
	case !found || owned[at] != record:
	case len(owned) == 1:
		delete(x.owned, record.ghost.Owner)
	default:
		x.owned[record.ghost.Owner] = slices.Delete(owned, at, at+1)
	}
}

// Region numbers the part of the world that a viewpoint is in, with near parts mostly near in number.
func (s *Store) Region(v *Viewpoint) uint64 {
	if s.grid == nil || v.Radius == 0 || !v.Placed {
		return 0
	}
	return s.grid.Region(v.Centre)
}
