package ecs_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/internal/track"
)

func trackTagged[T any](w *ecs.World, leaving func(ecs.Entity)) track.Tracker[ecs.Entity] {
	return w.Track(track.Config[ecs.Entity]{Marker: reflect.TypeFor[Tag](), Types: []reflect.Type{reflect.TypeFor[T]()}, Leaving: leaving})
}

func scanAll(tracker track.Tracker[ecs.Entity], report func(track.Changes[ecs.Entity])) (components int) {
	stretches, components := tracker.BeginScan()
	for stretch := range stretches {
		tracker.Scan(stretch, new([track.MaxStretch]int32), report)
	}
	return components
}

func scan(tracker track.Tracker[ecs.Entity]) (changed []ecs.Entity) {
	scanAll(tracker, func(c track.Changes[ecs.Entity]) {
		for _, row := range c.Rows {
			changed = append(changed, c.Entities[row])
		}
	})
	return changed
}

// A copy that learns only from the tracker must end every round equal to the world.
func TestTrackerKeepsACopyInStep(t *testing.T) {
	w, random := newWorld(), rand.New(rand.NewPCG(3, 4))
	var entities []ecs.Entity
	spawn := func(i int) ecs.Entity {
		return w.Spawn([]any{Tag{}, Health{1}, ecs.Dormant{}}[:2+i%2]...)
	}
	for i := range 400 {
		entities = append(entities, spawn(i))
	}
	copied := map[ecs.Entity]Health{}
	tracker := trackTagged[Health](w, func(e ecs.Entity) { delete(copied, e) })
	toggled := []any{Tag{}, Health{}, ecs.Dormant{}, Name{"x"}}
	for round := range 300 {
		for range 10 {
			i := random.IntN(len(entities))
			switch e := entities[i]; random.IntN(5) {
			case 0:
				w.Despawn(e)
				entities[i] = spawn(i)
			case 1:
				w.Add(e, toggled[random.IntN(len(toggled))])
			case 2:
				w.Remove(e, toggled[random.IntN(len(toggled))])
			default:
				if health := ecs.Get[Health](w, e); health != nil {
					health.Points = int16(random.IntN(3))
				}
			}
		}
		for _, e := range tracker.Moved() {
			if delete(copied, e); ecs.Has[Tag](w, e) && ecs.Has[Health](w, e) {
				copied[e] = *(*Health)(tracker.Address(e, 0))
			}
		}
		scanAll(tracker, func(c track.Changes[ecs.Entity]) {
			for _, row := range c.Rows {
				copied[c.Entities[row]] = unsafe.Slice((*Health)(c.Column), len(c.Entities))[row]
			}
		})
		for _, e := range entities {
			got, held := copied[e]
			if want := ecs.Has[Tag](w, e) && ecs.Has[Health](w, e); held != want || held && got != *(*Health)(tracker.Address(e, 0)) {
				t.Fatalf("round %d: the copy of %v is %v (held: %v)", round, e, got, held)
			}
		}
	}
}

func TestDormantEntitiesAreScannedOnlyWhenTakenForWriting(t *testing.T) {
	const blocks = 20
	w := newWorld()
	tracker := trackTagged[Position](w, func(ecs.Entity) {})
	for range blocks * 64 {
		w.Spawn(Tag{}, ecs.Dormant{}, Position{})
	}
	var positions ecs.Writer[Position]
	var query *ecs.Query
	setupOf(t, w, func(s *ecs.Setup) { positions = ecs.Write[Position](s); query = s.Query(positions) })
	scan(tracker)
	e := w.Entities()[1000]
	kept := positions.Reader().Get(e)
	if scanned := scanAll(tracker, func(c track.Changes[ecs.Entity]) { t.Errorf("at rest, rows %v changed", c.Rows) }); scanned != 64 {
		t.Errorf("at rest, %d were scanned", scanned)
	}
	for i, write := range []func(){
		func() { positions.Get(e).X++ },
		func() { ecs.Get[Position](w, e).X++ },
		func() { w.Add(e, Position{Y: 1}) },
		func() {
			for chunk := range query.Chunks() {
				positions.Column(chunk)[1000].X++
			}
		},
	} {
		if write(); !slices.Equal(scan(tracker), []ecs.Entity{e}) {
			t.Errorf("write %d was missed", i)
		}
	}
	kept.X++
	var swept []ecs.Entity
	for range blocks {
		swept = append(swept, scan(tracker)...)
	}
	wantPrinted(t, swept, "["+e.String()+"]")
}

func TestTrackerReportsChangesBehindPointers(t *testing.T) {
	w := newWorld()
	items := []int{1}
	w.Spawn(Tag{}, Bag{items})
	tracker := trackTagged[Bag](w, func(ecs.Entity) {})
	scan(tracker)
	items[0] = 2
	wantPrinted(t, scan(tracker), "[e1.0]")
}
