package ecs

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"
)

// Tracker finds what changed on the entities that have a marker component, by comparing
// columns with a shadow copy. Replication is built on it; games rarely need one.
type Tracker struct {
	// Scanned counts the components that the last Scan looked at.
	Scanned int

	world        *World
	marker       *component
	types        []*component
	leaving      func(Entity)
	moved, spare []Entity
	shadows      map[*table]*shadow
	rows         []int32
}

type shadow struct {
	columns [][]byte // by index in types
	sweep   int      // the dormant block to look at although nothing woke it
}

// Changes are the rows of one column that may differ from the last scan.
type Changes struct {
	// Type is an index into the tracked types.
	Type int
	// Rows index Entities and the column.
	Rows     []int32
	Entities []Entity
	// Column is the address of the first component.
	Column unsafe.Pointer
}

// Track starts tracking the given component types on entities that have the marker.
// leaving is called just before such an entity is despawned or loses the marker, and must not
// change the world. It panics if the world has a tracker already.
func (w *World) Track(marker reflect.Type, types []reflect.Type, leaving func(Entity)) *Tracker {
	if w.tracker != nil {
		panic(w.misuse("the world has a tracker already"))
	}
	t := &Tracker{world: w, marker: w.componentOf(marker), leaving: leaving, shadows: map[*table]*shadow{}}
	for _, typ := range types {
		t.types = append(t.types, w.componentOf(typ))
	}
	w.tracker = t
	for _, table := range w.tables {
		if table.tracked = table.mask.has(t.marker.id); table.tracked {
			table.wakeAll()
			t.moved = append(t.moved, table.entities...)
		}
	}
	return t
}

// Moved returns the entities that gained the marker, gained or lost a component, or changed
// rows since the last call. Scan can miss their changes, so read them whole. The list may repeat
// entities and name dead ones, and holds until the next call.
func (t *Tracker) Moved() []Entity {
	t.moved, t.spare = t.spare[:0], t.moved
	if cap(t.moved) > 1<<16 {
		t.moved = nil
	}
	return t.spare
}

// Address returns where an entity's component of a tracked type is, or nil.
func (t *Tracker) Address(e Entity, typeIndex int) unsafe.Pointer {
	if s := t.world.find(e); s != nil {
		return s.table.at(t.types[typeIndex], s.row)
	}
	return nil
}

// Scan reports components whose bytes changed since the last scan. A component with pointers
// can change behind them, so it is always reported. Of [Dormant] entities it looks only at those
// taken for writing, and at a few more in turn, which catches a write through a kept pointer.
func (t *Tracker) Scan(report func(Changes)) {
	t.Scanned = 0
	for _, table := range t.world.tables {
		if !table.tracked || len(table.entities) == 0 {
			continue
		}
		s := t.shadows[table]
		if s == nil {
			s = &shadow{columns: make([][]byte, len(t.types))}
			t.shadows[table] = s
		}
		if !table.dormant {
			t.scanRows(table, s, 0, len(table.entities), report)
			continue
		}
		s.sweep = (s.sweep + 1) % len(table.woken)
		table.woken[s.sweep] = 1
		for block := 0; ; block++ {
			skipped := bytes.IndexByte(table.woken[block:], 1)
			if skipped < 0 {
				break
			}
			block += skipped
			table.woken[block] = 0
			t.scanRows(table, s, block<<blockShift, min((block+1)<<blockShift, len(table.entities)), report)
		}
	}
}

func (t *Tracker) scanRows(table *table, s *shadow, from, to int, report func(Changes)) {
	for i, c := range t.types {
		base := table.columns[c.id]
		if base == nil || c.size == 0 || from >= to {
			continue
		}
		t.Scanned += to - from
		rows := t.rows[:0]
		if c.hasPointers {
			for row := from; row < to; row++ {
				rows = append(rows, int32(row))
			}
		} else {
			size := int(c.size)
			live := bytesAt(base, uintptr(len(table.entities)*size))
			if missing := len(live) - len(s.columns[i]); missing > 0 {
				s.columns[i] = append(s.columns[i], make([]byte, missing)...)
			}
			rows = differingRows(rows, live, s.columns[i], size, from, to)
		}
		if t.rows = rows; len(rows) > 0 {
			report(Changes{Type: i, Rows: rows, Entities: table.entities, Column: base})
		}
	}
}

// differingRows appends the rows in which live and old differ, and brings old up to date.
func differingRows(rows []int32, live, old []byte, size, from, to int) []int32 {
	for start := from; start < to; start += 1 << blockShift {
		end := min(start+1<<blockShift, to)
		a, b := live[start*size:end*size], old[start*size:end*size]
		if bytes.Equal(a, b) {
			continue
		}
		rows = slices.Grow(rows, end-start)
		switch size {
		case 2:
			rows = differing[[2]byte](rows, a, b, start)
		case 4:
			rows = differing[[4]byte](rows, a, b, start)
		case 8:
			rows = differing[[8]byte](rows, a, b, start)
		case 12:
			rows = differing[[12]byte](rows, a, b, start)
		case 16:
			rows = differing[[16]byte](rows, a, b, start)
		default:
			for row := start; row < end; row++ {
				if !bytes.Equal(live[row*size:][:size], old[row*size:][:size]) {
					rows = append(rows, int32(row))
				}
			}
		}
		copy(b, a)
	}
	return rows
}

// differing compares rows of a common size without a call for each.
func differing[T comparable](rows []int32, a, b []byte, first int) []int32 {
	var element T
	n := len(a) / int(unsafe.Sizeof(element))
	live, old := unsafe.Slice((*T)(unsafe.Pointer(&a[0])), n), unsafe.Slice((*T)(unsafe.Pointer(&b[0])), n)
	for i := range live {
		if live[i] != old[i] {
			rows = append(rows, int32(first+i))
		}
	}
	return rows
}
