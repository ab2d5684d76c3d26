package ecs_test

import (
	"cmp"
	"flag"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/haunt/haunt/ecs"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line still overrides it
		panic(err)
	}
	os.Exit(m.Run())
}

// model is what a world should hold, as plain maps.
type model struct {
	world    *ecs.World
	entities map[ecs.Entity]map[reflect.Type]any
	issued   []ecs.Entity
}

func drawComponents(t *rapid.T) []any {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) any {
		n := rapid.IntRange(0, 999).Draw(t, "n")
		return []any{
			Position{float32(n), 1}, Health{int16(n)}, Tag{}, ecs.Dormant{},
			Name{strconv.Itoa(n)}, Bag{[]int{n, n}}, Link{&n}, Wide{[5]int32{0: int32(n), 2: int32(n), 4: int32(n)}},
		}[rapid.IntRange(0, 7).Draw(t, "type")]
	}), 0, 4).Draw(t, "components")
}

func (m *model) spawned(t *rapid.T, e ecs.Entity, values []any) {
	if e.IsZero() || slices.Contains(m.issued, e) {
		t.Fatalf("id %v was issued before", e)
	}
	m.issued, m.entities[e] = append(m.issued, e), map[reflect.Type]any{}
	m.add(e, values)
}

func (m *model) add(e ecs.Entity, values []any) {
	for _, value := range values {
		if m.entities[e] != nil {
			m.entities[e][reflect.TypeOf(value)] = value
		}
	}
}

// changer is what a World and Commands have in common.
type changer interface {
	Add(ecs.Entity, ...any)
	Remove(ecs.Entity, ...any)
	Despawn(ecs.Entity)
}

// change makes a random change, and returns the same change to the model.
func (m *model) change(t *rapid.T, to changer, e ecs.Entity) func() {
	values := drawComponents(t)
	switch rapid.IntRange(0, 2).Draw(t, "change") {
	case 0:
		to.Add(e, values...)
		return func() { m.add(e, values) }
	case 1:
		to.Remove(e, values...)
		return func() {
			for _, value := range values {
				delete(m.entities[e], reflect.TypeOf(value))
			}
		}
	default:
		to.Despawn(e)
		return func() { delete(m.entities, e) }
	}
}

func (m *model) living() []ecs.Entity {
	return slices.SortedFunc(maps.Keys(m.entities), func(a, b ecs.Entity) int { return cmp.Compare(a.Bits(), b.Bits()) })
}

func (m *model) check(t *rapid.T) {
	if m.world.Len() != len(m.entities) {
		t.Fatalf("%d entities, want %d", m.world.Len(), len(m.entities))
	}
	for _, e := range m.issued {
		want, alive := m.entities[e]
		got := m.world.Components(e)
		if m.world.Alive(e) != alive || len(got) != len(want) {
			t.Fatalf("%v: alive %v with %v, want %v with %v", e, m.world.Alive(e), got, alive, want)
		}
		for _, pointer := range got {
			if v := reflect.ValueOf(pointer).Elem(); !reflect.DeepEqual(v.Interface(), want[v.Type()]) {
				t.Fatalf("%v has %v, want %v", e, v, want[v.Type()])
			}
		}
	}
}

func checkQuery[T any](t *rapid.T, m *model, untagged *ecs.Query, handle ecs.Reader[T]) {
	want, rows, columns := map[ecs.Entity]any{}, map[ecs.Entity]any{}, map[ecs.Entity]any{}
	for e, values := range m.entities {
		if value := values[reflect.TypeFor[T]()]; value != nil && values[reflect.TypeFor[Tag]()] == nil {
			want[e] = value
		}
	}
	for row := range untagged.Rows() {
		rows[row.Entity()] = *handle.At(row)
	}
	for chunk := range untagged.Chunks() {
		for i, value := range handle.Column(chunk) {
			columns[chunk.Entities()[i]] = value
		}
	}
	if !reflect.DeepEqual(rows, want) || !reflect.DeepEqual(columns, want) || untagged.Len() != len(want) {
		t.Fatalf("rows %v and columns %v, want %v", rows, columns, want)
	}
}

func TestWorldAgreesWithModel(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		m := &model{world: newWorld(), entities: map[ecs.Entity]map[reflect.Type]any{}}
		var deferred [2][]func() // by the name of the system
		queue := func(rank int) func(*ecs.Commands) {
			return func(c *ecs.Commands) {
				for range rapid.IntRange(0, 4).Draw(rt, "commands") {
					if len(m.issued) > 0 && rapid.Bool().Draw(rt, "change") {
						deferred[rank] = append(deferred[rank], m.change(rt, c, rapid.SampledFrom(m.issued).Draw(rt, "any")))
					} else {
						values := drawComponents(rt)
						m.spawned(rt, c.Spawn(values...), values)
					}
				}
			}
		}
		spawn := func(t *rapid.T) {
			values := drawComponents(t)
			m.spawned(t, m.world.Spawn(values...), values)
		}
		change := func(t *rapid.T) {
			if alive := slices.DeleteFunc(m.living(), func(e ecs.Entity) bool { return !m.world.Alive(e) }); len(alive) > 0 {
				m.change(t, m.world, rapid.SampledFrom(alive).Draw(t, "living"))()
			}
		}
		var checkQueries func(*rapid.T)
		direct := ecs.NewSystem("direct", func(s *ecs.Setup) ecs.Run {
			s.Exclusive()
			positions, bags := ecs.Read[Position](s), ecs.Read[Bag](s)
			placed, laden := s.Query(positions, ecs.Without[Tag]()), s.Query(bags, ecs.Without[Tag]())
			checkQueries = func(t *rapid.T) {
				checkQuery(t, m, placed, positions)
				checkQuery(t, m, laden, bags)
			}
			return func(ecs.Tick) {
				rapid.SampledFrom([]func(*rapid.T){spawn, change, func(*rapid.T) {}}).Draw(rt, "direct")(rt)
			}
		}, ecs.After("b"), ecs.Before("a"))
		s := schedule(t, m.world, commanding("a", queue(0)), commanding("b", queue(1)), direct)
		rt.Repeat(map[string]func(*rapid.T){
			"spawn":  spawn,
			"change": change,
			"typed spawns": func(t *rapid.T) {
				n := rapid.Int16().Draw(t, "n")
				m.spawned(t, ecs.Spawn1(m.world, Health{n}), []any{Health{n}})
				m.spawned(t, ecs.Spawn2(m.world, Bag{[]int{1}}, Health{n}), []any{Bag{[]int{1}}, Health{n}})
				m.spawned(t, ecs.Spawn3(m.world, Health{1}, Tag{}, Health{n}), []any{Tag{}, Health{n}})
			},
			"crowd": func(t *rapid.T) { // makes arche move its columns
				if values := drawComponents(t); len(m.issued) < 20 {
					for range 130 {
						m.spawned(t, m.world.Spawn(values...), values)
					}
				}
			},
			"tick": func(*rapid.T) {
				deferred = [2][]func(){}
				s.Step()
				for _, apply := range slices.Concat(deferred[:]...) {
					apply()
				}
			},
			"": func(t *rapid.T) {
				m.check(t)
				checkQueries(t)
			},
		})
	})
}
