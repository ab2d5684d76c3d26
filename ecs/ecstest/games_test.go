package ecstest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/ecs/ecstest"
)

type (
	Gold  struct{ Coins int }
	Bag   struct{ Items []int }
	Spark struct{ Heat int }
	Paid  struct{ To []int }
)

// game is a scenario with one rich entity, e1.0.
func game(ticks int, systems ...*ecs.System) ecstest.Scenario {
	return ecstest.Scenario{Ticks: ticks, Start: func() ecstest.Simulation {
		w := ecs.NewWorld(ecs.Config{Seed: 1})
		w.Spawn(Gold{10}, Bag{[]int{3, 1}})
		schedule, err := ecs.NewSchedule(w, systems...)
		if err != nil {
			panic(err)
		}
		return ecstest.Bare(schedule)
	}}
}

// writing and reading make systems that call visit for every component of a type.
func writing[T any](name ecs.Label, visit func(*T, ecs.Tick), options ...ecs.Option) *ecs.System {
	return ecs.NewSystem(name, func(s *ecs.Setup) ecs.Run {
		handle := ecs.Write[T](s)
		return visiting(s.Query(handle), handle.At, visit)
	}, options...)
}

func reading[T any](name ecs.Label, visit func(*T, ecs.Tick), options ...ecs.Option) *ecs.System {
	return ecs.NewSystem(name, func(s *ecs.Setup) ecs.Run {
		handle := ecs.Read[T](s)
		return visiting(s.Query(handle), handle.At, visit)
	}, options...)
}

func visiting[T any](query *ecs.Query, at func(ecs.Row) *T, visit func(*T, ecs.Tick)) ecs.Run {
	return func(t ecs.Tick) {
		for row := range query.Rows() {
			visit(at(row), t)
		}
	}
}

func idle(name ecs.Label, options ...ecs.Option) *ecs.System {
	return ecs.NewSystem(name, func(*ecs.Setup) ecs.Run { return func(ecs.Tick) {} }, options...)
}

func earn(g *Gold, _ ecs.Tick) { g.Coins++ }

// sparks uses every lawful kind of state: a local with a starting value, random numbers, commands,
// events, and scratch space in its closure.
func sparks(name ecs.Label) *ecs.System {
	return ecs.NewSystem(name, func(s *ecs.Setup) ecs.Run {
		heat, last, random := ecs.Local[int](s), ecs.Local[ecs.Entity](s), s.Rand()
		commands, paid := s.Commands(), ecs.Emit[Paid](s)
		*heat = 100
		var scratch []int
		return func(ecs.Tick) {
			scratch = append(scratch[:0], random.IntN(10))
			*heat += scratch[0]
			commands.Despawn(*last)
			*last = commands.Spawn(Spark{*heat})
			paid.Send(Paid{[]int{*heat}})
		}
	})
}

func soundGame() ecstest.Scenario {
	outside := ecs.NewSystem("outside", func(s *ecs.Setup) ecs.Run {
		w, sent := s.Exclusive(), 0
		return func(ecs.Tick) {
			sent++
			ecs.Resource[Gold](w).Coins = sent
		}
	}, ecs.In(ecs.Send))
	return game(5, sparks("fire"), sparks("forge"), writing("wage", earn), writing("tip", earn, ecs.Commutes("wage")), outside)
}

// recorder catches what a check reports.
type recorder struct {
	testing.TB
	errors []string
}

func (r *recorder) Error(args ...any) { r.errors = append(r.errors, fmt.Sprint(args...)) }

// wantFinding returns a check of the results of a Find function.
func wantFinding(t *testing.T, systems string, tick uint64, words ...string) func(*ecstest.Finding, error) {
	return func(f *ecstest.Finding, err error) {
		t.Helper()
		if f == nil || err != nil {
			t.Fatalf("found %v, with error %v", f, err)
		}
		if fmt.Sprint(f.Systems) != systems || f.Tick != tick {
			t.Errorf("blamed %v at tick %d, want %s at %d: %v", f.Systems, f.Tick, systems, tick, f)
		}
		wantWords(t, f, words...)
	}
}

func wantWords(t *testing.T, message any, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(message), word) {
			t.Errorf("%q lacks %q", fmt.Sprint(message), word)
		}
	}
}
