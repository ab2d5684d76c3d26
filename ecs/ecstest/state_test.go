package ecstest_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/ecs/ecstest"
)

func TestWriteThroughReadHandleIsFound(t *testing.T) {
	s := game(5, sparks("fire"), writing("wage", earn), reading("thief", doubleFrom(3), ecs.After("wage")))
	wantFinding(t, "[thief]", 3, "entity e1.0, component ecstest_test.Gold, field Coins from 13 to 26", "only a read handle")(ecstest.FindUndeclaredWrite(s))
	r := &recorder{TB: t}
	ecstest.CheckWrites(r, s)
	ecstest.Check(r, s)
	if len(r.errors) != 2 {
		t.Errorf("two checks reported %q", r.errors)
	}
}

func TestWriteThroughSliceInComponentIsFound(t *testing.T) {
	sorter := reading("sorter", func(bag *Bag, _ ecs.Tick) {
		copied := *bag
		slices.Sort(copied.Items)
	})
	wantFinding(t, "[sorter]", 1, "field Items[0] from 3 to 1")(ecstest.FindUndeclaredWrite(game(2, sorter)))
}

func TestWritesToResourcesAndEventsAreFound(t *testing.T) {
	resource := ecs.NewSystem("bank", func(s *ecs.Setup) ecs.Run {
		gold := ecs.ReadResource[Gold](s)
		ecs.Write[Gold](s) // the component, which is another thing
		return func(ecs.Tick) { gold.Coins++ }
	})
	wantFinding(t, "[bank]", 1, "resource ecstest_test.Gold, field Coins from 0 to 1")(ecstest.FindUndeclaredWrite(game(2, resource)))
	listener := ecs.NewSystem("clerk", func(s *ecs.Setup) ecs.Run {
		paid := ecs.Listen[Paid](s)
		return func(ecs.Tick) {
			for event := range paid.All() {
				event.To[0] = 0
			}
		}
	}, ecs.In(ecs.React))
	wantFinding(t, "[clerk]", 1, "event fire/ecstest_test.Paid, field [0].To[0]")(ecstest.FindUndeclaredWrite(game(2, sparks("fire"), listener)))
}

func TestStateInClosureIsFound(t *testing.T) {
	spawner := ecs.NewSystem("spawner", func(s *ecs.Setup) ecs.Run {
		commands, countdown := s.Commands(), 3
		return func(ecs.Tick) {
			if countdown--; countdown == 0 {
				commands.Spawn(Spark{}) // shows only when the stage ends, after other systems
			}
		}
	})
	s := game(5, sparks("fire"), spawner, writing("wage", earn))
	wantFinding(t, "[spawner]", 3, "closure", "ecs.Local")(ecstest.FindHiddenState(s))
	r := &recorder{TB: t}
	ecstest.CheckHiddenState(r, s)
	wantWords(t, r.errors, `System "spawner"`)
}

var jackpotPaid bool

func TestStateInPackageVariableIsFound(t *testing.T) {
	s := game(5, sparks("fire"), writing("jackpot", func(g *Gold, t ecs.Tick) {
		if t.Number == 2 && !jackpotPaid {
			g.Coins, jackpotPaid = 1000, true
		}
	}))
	start := s.Start
	s.Start = func() ecstest.Simulation {
		jackpotPaid = false // so one playing after another would look sound
		return start()
	}
	wantFinding(t, "[jackpot]", 2, "package variable", "field Coins: 1000 versus 10")(ecstest.FindHiddenState(s))
}

func TestGlobalRandomNumbersAreFound(t *testing.T) {
	wantFinding(t, "[dice]", 1)(ecstest.FindHiddenState(game(1, writing("dice", func(g *Gold, _ ecs.Tick) { g.Coins = rand.Int() }))))
}

func TestScenarioThatStartsDifferentlyBlamesNoSystem(t *testing.T) {
	s, starts := game(2, writing("wage", earn)), 0
	start := s.Start
	s.Start = func() ecstest.Simulation {
		sim := start()
		starts++
		sim.Schedule().World().Spawn(Gold{starts})
		return sim
	}
	wantFinding(t, "[]", 1, "No system is to blame")(ecstest.FindHiddenState(s))
}
