package ecs_test

import (
	"fmt"
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/haunt/haunt/ecs"
)

type node struct {
	value int
	links map[*node]bool
	next  *node
}

type everything struct {
	Flag    bool
	Big     int64
	Float   float64
	Complex complex64
	Text    string
	Bytes   []byte
	Nested  [][]uint16
	Array   [2]Position
	Map     map[string]Bag
	Set     map[ecs.Entity]struct{}
	Pointer *Health
	Any     any
	Target  ecs.Entity
	When    time.Time
	Type    reflect.Type
	Func    func()
	Cache   int `hash:"-"`
	secret  []int
	ring    *node
}

// richWorld holds one of everything, and lets a test change it.
func richWorld(t *testing.T, change func(w *ecs.World, v *everything, local *int)) *ecs.World {
	ring := []*node{{value: 0}, {value: 1}, {value: 2}}
	for i, n := range ring {
		n.next, n.links = ring[(i+1)%3], map[*node]bool{ring[0]: true, ring[1]: true, ring[2]: true}
	}
	w := newWorld()
	first := w.Spawn(Position{1, 2})
	e := w.Spawn(everything{
		Big: -1 << 40, Float: math.NaN(), Text: "more than eight", Bytes: make([]byte, 11), Nested: [][]uint16{{1}, {2}},
		Map: map[string]Bag{"a": {[]int{1}}, "b": {[]int{2}}, "c": {}}, Pointer: &Health{3}, Any: Health{4},
		When: time.Unix(5, 0), Type: reflect.TypeFor[int](), secret: []int{6}, ring: ring[0], Target: first,
	})
	var local *int
	schedule(t, w, declaring("keeper", func(s *ecs.Setup) { local = ecs.Local[int](s) }), emitting("sender", 0)).Step()
	if change != nil {
		change(w, ecs.Get[everything](w, e), local)
	}
	return w
}

func TestHashAndDiffSeeEveryField(t *testing.T) {
	for want, change := range map[string]func(*everything){
		"Flag: false versus true":                    func(v *everything) { v.Flag = true },
		"Big: -1099511627776 versus 0":               func(v *everything) { v.Big = 0 },
		"Float: NaN versus 0.5":                      func(v *everything) { v.Float = 0.5 },
		"Complex: (0+0i) versus (0+1i)":              func(v *everything) { v.Complex = 1i },
		`Text: "more than eight" versus ""`:          func(v *everything) { v.Text = "" },
		"Bytes[10]: 0 versus 1":                      func(v *everything) { v.Bytes[10] = 1 },
		"Bytes[11]: absent versus 0":                 func(v *everything) { v.Bytes = append(v.Bytes, 0) },
		"Nested[0][1]: absent versus 2":              func(v *everything) { v.Nested = [][]uint16{{1, 2}, {}} },
		"Array[1].Y: 0 versus -0":                    func(v *everything) { v.Array[1].Y = float32(math.Copysign(0, -1)) },
		`Map["a"].Items[0]: 1 versus 2`:              func(v *everything) { v.Map["a"], v.Map["b"] = v.Map["b"], v.Map["a"] },
		`Map["b"].Items[0]: 2 versus absent`:         func(v *everything) { delete(v.Map, "b") },
		"Set[e1.0]: absent versus present":           func(v *everything) { v.Set = map[ecs.Entity]struct{}{v.Target: {}} },
		"Pointer.Points: 3 versus 4":                 func(v *everything) { v.Pointer.Points++ },
		"Pointer: set versus nil":                    func(v *everything) { v.Pointer = nil },
		"Any.(ecs_test.Health).Points: 4 versus 5":   func(v *everything) { v.Any = Health{5} },
		"Any: ecs_test.Health versus int16":          func(v *everything) { v.Any = int16(4) },
		"Target: e1.0 versus none":                   func(v *everything) { v.Target = ecs.Entity{} },
		"When: 1970-01-01T00:00:05Z versus 1970-01-": func(v *everything) { v.When = v.When.Add(1) },
		"Type.(*reflect.rtype): int versus uint":     func(v *everything) { v.Type = reflect.TypeFor[uint]() },
		"Func: nil versus set":                       func(v *everything) { v.Func = func() {} },
		"secret[0]: 6 versus 7":                      func(v *everything) { v.secret[0]++ },
		"ring.":                                      func(v *everything) { v.ring.next.next.value = 9 },
	} {
		changed := richWorld(t, func(_ *ecs.World, v *everything, _ *int) { change(v) })
		wantWords(t, fmt.Sprint(ecs.Diff(richWorld(t, nil), changed)), "entity e2.0, component ecs_test.everything, field "+want)
	}
}

func TestHashAndDiffSeeEveryKindOfState(t *testing.T) {
	first := ecs.EntityFromBits(1)
	for want, change := range map[string]func(*ecs.World, *everything, *int){
		"entity e3.0: absent versus alive":                             func(w *ecs.World, _ *everything, _ *int) { w.Spawn() },
		"entity e1.0: alive versus absent":                             func(w *ecs.World, _ *everything, _ *int) { w.Despawn(first) },
		"entity e1.0, component ecs_test.Tag: absent versus present":   func(w *ecs.World, _ *everything, _ *int) { w.Add(first, Tag{}) },
		"resource ecs_test.Position, field Y: absent versus 1":         func(w *ecs.World, _ *everything, _ *int) { ecs.Resource[Position](w).Y = 1 },
		"local keeper/int: 0 versus 1":                                 func(_ *ecs.World, _ *everything, local *int) { *local = 1 },
		"event posted ecs_test.Hit, field [0].Amount: absent versus 1": func(w *ecs.World, _ *everything, _ *int) { ecs.Post(w, Hit{1}) },
		"event sender/ecs_test.Hit, field [0].Amount: 1 versus absent": func(w *ecs.World, _ *everything, _ *int) { *w.State()[0].Pointer.(*[]Hit) = nil },
	} {
		wantPrinted(t, ecs.Diff(richWorld(t, nil), richWorld(t, change)), want)
	}
}

func TestHashIgnoresWhatDoesNotMatter(t *testing.T) {
	a, b := richWorld(t, nil), richWorld(t, func(w *ecs.World, v *everything, _ *int) {
		v.Cache, v.Set, v.When = 1, map[ecs.Entity]struct{}{}, v.When.UTC()
		v.Float = math.Float64frombits(0xfff8000000000000)
		v.Map["c"] = Bag{make([]int, 0, 8)}
		ecs.Resource[Bag](w)
	})
	if d := a.Dump().Diff(b.Dump()); d != nil || a.Hash() != b.Hash() {
		t.Errorf("hashes %x and %x, difference %v", a.Hash(), b.Hash(), d)
	}
}

func TestHashIgnoresStorageAndRegistrationOrder(t *testing.T) {
	a, b := newWorld(), newWorld()
	var entities []ecs.Entity
	for i := range int16(5) {
		a.Spawn(Health{i}, Name{"x"})
		entities = append(entities, b.Spawn(Name{"x"}))
	}
	for i := range int16(5) {
		b.Add(entities[4-i], Health{4 - i})
	}
	if a.Hash() != b.Hash() || a.Entities()[0] == b.Entities()[0] {
		t.Errorf("hashes %x and %x, for rows %v and %v", a.Hash(), b.Hash(), a.Entities(), b.Entities())
	}
	b.Add(entities[0], Health{1})
	b.Add(entities[1], Health{0})
	if a.Hash() == b.Hash() {
		t.Error("two entities swapped values, and the hash stayed")
	}
}

// Recordings hold hashes, so this number is part of their format.
func TestHashIsTheSameOnEveryPlatform(t *testing.T) {
	wantPrinted(t, fmt.Sprintf("%016x", richWorld(t, nil).Hash()), "45955dcb7083702b")
}

func BenchmarkHash500Entities(b *testing.B) {
	w := newWorld()
	for i := range 500 {
		w.Spawn(Position{float32(i), 1}, Velocity{1, 1}, Health{100}, Name{"a monster"}, Bag{[]int{1, 2, 3}})
	}
	for b.Loop() {
		w.Hash()
	}
}
