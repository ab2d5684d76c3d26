package ecs_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"strconv"
	"sync"
	"testing"

	"github.com/haunt/haunt/ecs"
)

func TestPointerComponentsSurviveGC(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(5))
	w, random := newWorld(), rand.New(rand.NewPCG(1, 2))
	entities := make([]ecs.Entity, 50_000)
	for i := range entities {
		entities[i] = w.Spawn(Bag{[]int{i, i, i, i}}, Position{})
	}
	var litter []int
	for range 100_000 {
		if e := entities[random.IntN(len(entities))]; ecs.Has[Tag](w, e) {
			ecs.Remove[Tag](w, e)
		} else {
			ecs.Add(w, e, Tag{})
		}
		for range 4 {
			litter = []int{-1, -1, -1, -1} // keeps the collector busy, and overwrites what it frees
		}
	}
	lost := 0
	for i, e := range entities {
		if items := ecs.Get[Bag](w, e).Items; items[0] != i || items[3] != i {
			lost++
		}
	}
	if lost > 0 {
		t.Errorf("%d slices were overwritten, as with %v", lost, litter)
	}
}

func numberedComponent(n int) reflect.Value {
	v := reflect.New(reflect.StructOf([]reflect.StructField{{Name: "F" + strconv.Itoa(n), Type: reflect.TypeFor[int]()}})).Elem()
	v.Field(0).SetInt(int64(n))
	return v
}

func TestTooManyComponentTypesAreRefusedByName(t *testing.T) {
	const room = 238 // Dormant and Frozen take two
	w := newWorld()
	e := w.Spawn()
	for n := range room {
		w.Add(e, numberedComponent(n).Interface())
	}
	wantWords(t, panicOf(func() { w.Add(e, Position{}) }), "ecs_test.Position", "240 component types")
	for n := range room {
		if want := numberedComponent(n); !reflect.ValueOf(w.Component(e, want.Type())).Elem().Equal(want) {
			t.Fatalf("component %d was lost", n)
		}
	}
}

// arche's own queries race even when they only read. Under -race, this shows that worlds share
// nothing, and that a system may read columns on several goroutines.
func TestWorldsAndColumnsAreReadInParallel(t *testing.T) {
	sum := ecs.NewSystem("sum", func(s *ecs.Setup) ecs.Run {
		health, totals := ecs.Read[Health](s), ecs.WriteResource[[2]int16](s)
		query := s.Query(health)
		return func(ecs.Tick) {
			var workers sync.WaitGroup
			for chunk := range query.Chunks() {
				for i := range totals {
					workers.Go(func() { totals[i] = health.Column(chunk)[i].Points + health.Get(chunk.Entities()[0]).Points })
				}
			}
			workers.Wait()
		}
	})
	var rooms sync.WaitGroup
	for range 4 {
		w := newWorld()
		s := schedule(t, w, sum)
		rooms.Go(func() {
			w.Spawn(Health{1})
			w.Spawn(Health{2})
			s.Step()
			wantPrinted(t, *ecs.Resource[[2]int16](w), "[2 3]")
		})
	}
	rooms.Wait()
}

func TestQueryLeftEarlyDoesNotLockTheWorld(t *testing.T) {
	w := newWorld()
	w.Spawn(Position{})
	var query *ecs.Query
	s := schedule(t, w, ecs.NewSystem("fails", func(s *ecs.Setup) ecs.Run {
		query = s.Query(ecs.With[Position]())
		return func(ecs.Tick) {
			for range query.Rows() {
				panic("a bug")
			}
		}
	}))
	for range query.Rows() {
		break
	}
	w.Spawn(Position{})
	for range query.Chunks() {
		break
	}
	w.Spawn(Position{})
	wantPrinted(t, panicOf(s.Step), "a bug")
	wantPrinted(t, s.Running(), "fails")
	w.Spawn(Position{})
	wantPrinted(t, query.Len(), "4")
}

func TestNewTypeDuringQuery(t *testing.T) {
	w := newWorld()
	e := w.Spawn(Position{})
	schedule(t, w, ecs.NewSystem("name", func(s *ecs.Setup) ecs.Run {
		query, commands := s.Query(ecs.With[Position]()), s.Commands()
		return func(ecs.Tick) {
			for row := range query.Rows() {
				commands.Add(row.Entity(), Name{"new"})
			}
		}
	})).Step()
	wantPrinted(t, ecs.Get[Name](w, e), "&{new}")
}

func TestForeignIDsNameNothing(t *testing.T) {
	w := newWorld()
	old := w.Spawn(Position{})
	w.Despawn(old)
	if reused := w.Spawn(Position{}); reused.Index() != old.Index() || ecs.EntityFromBits(reused.Bits()) != reused {
		t.Fatalf("%v should reuse the slot of %v, and survive Bits", reused, old)
	}
	for _, bits := range []uint64{0, old.Bits(), 2, 1 << 31, 1 << 32, math.MaxUint32, math.MaxUint64} {
		if e := ecs.EntityFromBits(bits); w.Alive(e) || ecs.Has[Position](w, e) || ecs.Get[Position](w, e) != nil || w.Components(e) != nil {
			t.Errorf("%#x names an entity", bits)
		}
	}
}

func TestEachAllowsChanges(t *testing.T) {
	w := newWorld()
	w.Spawn(Health{1})
	second := w.Spawn(Health{2})
	w.Spawn(Health{3})
	var seen []Health
	for _, health := range ecs.Each[Health](w) {
		if seen = append(seen, *health); w.Alive(second) {
			w.Despawn(second)
		}
		w.Spawn(Health{9})
	}
	wantPrinted(t, seen, "[{1} {3}]")
}

func TestFrozenEntitiesAreHiddenOnlyFromWriters(t *testing.T) {
	w := newWorld()
	w.Spawn(Position{})
	frozen := w.Spawn(Position{X: 7}, ecs.Frozen{})
	setupOf(t, w, func(s *ecs.Setup) {
		positions := ecs.Write[Position](s)
		wantPrinted(t, []any{s.Query(positions).Len(), s.Query(positions.Reader()).Len(), positions.Get(frozen).X}, "[1 2 7]")
		positions.Get(frozen).X = 0
	})
	ecs.Get[Position](w, frozen).X++
	for _, p := range ecs.Each[Position](w) {
		p.X++
	}
	wantPrinted(t, ecs.Get[Position](w, frozen).X, "9")
}

func TestOptionalComponents(t *testing.T) {
	w := newWorld()
	w.Spawn(Position{}, Health{5})
	w.Spawn(Position{})
	setupOf(t, w, func(s *ecs.Setup) {
		health := ecs.Write[Health](s)
		var seen []any
		for row := range s.Query(ecs.With[Position]()).Rows() {
			seen = append(seen, fmt.Sprint(health.Maybe(row)), health.Has(row.Entity()))
		}
		wantPrinted(t, seen, "[&{5} true <nil> false]")
	})
}

func TestMisuseNamesEntityComponentAndSystem(t *testing.T) {
	type scene struct {
		*ecs.World
		setup      *ecs.Setup
		health     ecs.Writer[Health]
		commands   *ecs.Commands
		live, dead ecs.Entity
	}
	inQuery := func(f func(scene, ecs.Row)) func(scene) {
		return func(s scene) {
			for row := range s.setup.Query().Rows() {
				f(s, row)
			}
		}
	}
	for want, misuse := range map[string]func(scene){
		"add ecs_test.Health to entity e2.0: it is not alive":       func(s scene) { s.Add(s.dead, Health{}) },
		"remove ecs_test.Health from entity e2.0: it is not alive":  func(s scene) { ecs.Remove[Health](s.World, s.dead) },
		"despawn entity e2.0: it is not alive":                      func(s scene) { s.Despawn(s.dead) },
		"get ecs_test.Health of entity e2.0: it is not alive":       func(s scene) { s.health.Must(s.dead) },
		"entity e1.0 has no ecs_test.Health":                        func(s scene) { s.health.Must(s.live) },
		"e1.0 has no ecs_test.Health: add its handle to the query":  inQuery(func(s scene, r ecs.Row) { s.health.At(r) }),
		"add ecs_test.Health to entity e1.0 during a query":         inQuery(func(s scene, _ ecs.Row) { s.Add(s.live, Health{}) }),
		"remove ecs_test.Position from entity e1.0 during a query":  inQuery(func(s scene, _ ecs.Row) { s.Remove(s.live, Position{}) }),
		"despawn entity e1.0 during a query":                        inQuery(func(s scene, _ ecs.Row) { s.Despawn(s.live) }),
		"spawn an entity during a query":                            inQuery(func(s scene, _ ecs.Row) { s.Spawn() }),
		"*ecs_test.Health cannot be a component: pass a struct, by": func(s scene) { s.commands.Spawn(&Health{}) },
		"<nil> cannot be a component":                               func(s scene) { s.commands.Add(s.live, nil) },
		"took a handle after its setup returned":                    func(s scene) { ecs.Read[Name](s.setup) },
	} {
		w := newWorld()
		live, dead := w.Spawn(Position{}), w.Spawn()
		w.Despawn(dead)
		s := schedule(t, w, ecs.NewSystem("culprit", func(s *ecs.Setup) ecs.Run {
			scene := scene{s.Exclusive(), s, ecs.Write[Health](s), s.Commands(), live, dead}
			return func(ecs.Tick) { misuse(scene) }
		}))
		wantWords(t, panicOf(s.Step), want, `in system "culprit"`)
	}
}
