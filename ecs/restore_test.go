package ecs

import (
	"math"
	"reflect"
	"slices"
	"testing"
)

type restoredName struct{ Text string }
type restoredCount struct{ N int }
type restoredTag struct{}

func copyEntities(t *testing.T, from *World, skip Entity) *World {
	t.Helper()
	var entities []Entity
	var components [][]any
	for run, columns := range from.Columns() {
		for row, e := range run {
			var values []any
			for _, column := range columns {
				values = append(values, column.Index(row).Interface())
			}
			if e != skip {
				entities, components = append(entities, e), append(components, values)
			}
		}
	}
	to := NewWorld(Config{})
	to.Spawn(restoredCount{-1})
	if err := to.Restore(from.Layout(), entities, components); err != nil {
		t.Fatal(err)
	}
	return to
}

func TestRestoreKeepsIDsOrderAndNextSpawns(t *testing.T) {
	w := NewWorld(Config{})
	var all []Entity
	for i := range 30 {
		all = append(all, w.Spawn(restoredCount{i}, restoredName{"n"}), w.Spawn(restoredTag{}), w.Spawn())
	}
	for i := 0; i < len(all); i += 4 {
		w.Despawn(all[i])
	}
	w.Spawn(restoredCount{99})
	restored := copyEntities(t, w, Entity{})
	for range 40 {
		if a, b := w.Spawn(restoredTag{}), restored.Spawn(restoredTag{}); a != b {
			t.Fatalf("spawned %v, want %v", b, a)
		}
	}
	if !slices.Equal(w.Entities(), restored.Entities()) {
		t.Fatalf("order %v, want %v", restored.Entities(), w.Entities())
	}
	for _, e := range w.Entities() {
		if !reflect.DeepEqual(w.Components(e), restored.Components(e)) {
			t.Errorf("the components of %v differ", e)
		}
	}
}

func TestRestoreNeverRevivesAnID(t *testing.T) {
	w := NewWorld(Config{})
	omitted, retired := w.Spawn(), w.Spawn()
	w.slots[retired.index].generation = math.MaxUint32
	w.Despawn(Entity{retired.index, math.MaxUint32})
	restored := copyEntities(t, w, omitted)
	for range 4 {
		if e := restored.Spawn(); e == omitted || e.index == retired.index {
			t.Fatalf("spawned %v again", e)
		}
	}
}

func TestRestoreRefusesABadLayout(t *testing.T) {
	one := Entity{index: 1}
	for name, c := range map[string]struct {
		layout   Layout
		entities []Entity
	}{
		"empty":            {},
		"free outside":     {Layout{[]uint32{0}, []uint32{1}}, nil},
		"free and alive":   {Layout{[]uint32{0, 0}, []uint32{1}}, []Entity{one}},
		"twice":            {Layout{[]uint32{0, 0}, nil}, []Entity{one, one}},
		"wrong generation": {Layout{[]uint32{0, 3}, nil}, []Entity{one}},
		"zero entity":      {Layout{[]uint32{0}, nil}, []Entity{{}}},
	} {
		w := NewWorld(Config{})
		kept := w.Spawn()
		if err := w.Restore(c.layout, c.entities, make([][]any, len(c.entities))); err == nil || !w.Alive(kept) {
			t.Errorf("%s: error %v, world kept: %v", name, err, w.Alive(kept))
		}
	}
}
