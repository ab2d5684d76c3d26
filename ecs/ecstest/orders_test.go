package ecstest_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/ecs/ecstest"
)

func TestSoundGamePassesEveryCheck(t *testing.T) { ecstest.Check(t, soundGame()) }

func doubleFrom(tick uint64) func(*Gold, ecs.Tick) {
	return func(g *Gold, t ecs.Tick) {
		if t.Number >= tick {
			g.Coins *= 2
		}
	}
}

func TestWrongCommutesIsFound(t *testing.T) {
	for _, bystanders := range []int{0, 2, 15} { // the last has far too many orders to try
		systems := []*ecs.System{writing("a.interest", doubleFrom(3), ecs.Commutes("z.wage")), writing("z.wage", earn)}
		for i := range bystanders {
			systems = append(systems, sparks(ecs.Label(fmt.Sprint("m", i))))
		}
		wantFinding(t, "[z.wage a.interest]", 3, "entity e1.0, component ecstest_test.Gold, field Coins is 26 instead of 25",
			`declared to commute`, `give "z.wage" ecs.After("a.interest")`)(ecstest.FindOrderDependence(game(6, systems...)))
	}
}

func TestEarliestOfTwoOrderBugsIsNamed(t *testing.T) {
	wantFinding(t, "[b a]", 2)(ecstest.FindOrderDependence(game(6,
		writing("a", doubleFrom(2), ecs.Commutes("b")), writing("b", earn),
		writing("c", doubleFrom(5), ecs.Commutes("d"), ecs.In(ecs.React)), writing("d", earn, ecs.In(ecs.React)))))
}

func TestPanicInAnotherOrderIsAFinding(t *testing.T) {
	needsWage := reading("b", func(g *Gold, _ ecs.Tick) { _ = []int{0}[11-g.Coins] }, ecs.Commutes("a"))
	wantFinding(t, "[b a]", 1, `system "b" panicked`, "index out of range")(ecstest.FindOrderDependence(game(1, writing("a", earn), needsWage)))
}

func TestUnrepeatableScenarioIsNotBlamedOnOrder(t *testing.T) {
	calls := 0
	f, err := ecstest.FindOrderDependence(game(2, idle("a"), writing("b", func(g *Gold, _ ecs.Tick) { calls++; g.Coins = calls })))
	wantWords(t, fmt.Sprint(f, err), "<nil>", "CheckHiddenState")
}

// ordersTried returns the orders in which a scenario is played.
func ordersTried(t *testing.T, s ecstest.Scenario) (orders [][]ecs.Label) {
	start := s.Start
	s.Start = func() ecstest.Simulation {
		sim := start()
		orders = append(orders, nil)
		sim.Schedule().Wrap(func(name ecs.Label, run func()) {
			orders[len(orders)-1] = append(orders[len(orders)-1], name)
			run()
		})
		return sim
	}
	ecstest.CheckOrders(t, s)
	return orders
}

func TestEveryAllowedOrderIsTriedOnce(t *testing.T) {
	s := game(1, idle("a"), idle("b", ecs.After("a")), idle("c"), idle("x", ecs.In(ecs.Send)), idle("y", ecs.In(ecs.Send)))
	wantWords(t, ordersTried(t, s), "[[a b c x y] [a b c y x] [a c b x y] [a c b y x] [c a b x y] [c a b y x]]")
}

func TestSampleIsSeededAndHasEveryFreePairBothWays(t *testing.T) {
	systems := []*ecs.System{idle("free"), idle("loose")}
	for i := range 20 {
		systems = append(systems, idle(ecs.Label(fmt.Sprint("chain", i)), ecs.After(ecs.Label(fmt.Sprint("chain", i-1)))))
	}
	s := game(1, systems...)
	s.MaxOrders = 40
	orders := ordersTried(t, s)
	someRun := func(a, b ecs.Label) bool {
		return slices.ContainsFunc(orders, func(order []ecs.Label) bool { return slices.Index(order, a) < slices.Index(order, b) })
	}
	for i, link := range systems[2:] {
		if !someRun("free", link.Name()) || !someRun(link.Name(), "free") || i > 0 && someRun(link.Name(), systems[i+1].Name()) {
			t.Errorf("%s is not run both sides of the free system, or breaks its constraint", link.Name())
		}
	}
	if len(orders) != 40 || fmt.Sprint(orders) != fmt.Sprint(ordersTried(t, s)) {
		t.Errorf("%d orders were tried, or others the second time", len(orders))
	}
	if s.Seed = 2; fmt.Sprint(orders) == fmt.Sprint(ordersTried(t, s)) {
		t.Error("the seed is ignored")
	}
}

type Body struct{ OnLava, InLava, Burning, Respawned bool }

// lavaGame respawns a body that stands in lava at its third step.
func lavaGame(reset Body) ecstest.Scenario {
	s := game(5, idle("bystander", ecs.In(ecs.Input)), idle("loot", ecs.After("respawn")),
		writing("physics", func(b *Body, _ ecs.Tick) { b.InLava = b.OnLava }),
		writing("buffs", func(b *Body, _ ecs.Tick) { b.Burning = b.Burning || b.InLava }, ecs.After("physics")),
		writing("respawn", func(b *Body, _ ecs.Tick) {
			if b.Respawned && b.OnLava {
				*b = reset
			}
		}, ecs.After("buffs")))
	start := s.Start
	s.Start = func() ecstest.Simulation {
		sim := start()
		w := sim.Schedule().World()
		e := w.Spawn(Body{OnLava: true})
		return ecstest.Script(sim, func(step int) { ecs.Get[Body](w, e).Respawned = step >= 3 })
	}
	return s
}

var errBurns = errors.New("a respawned body burns")

func neverBurns(w *ecs.World) error {
	for _, body := range ecs.Each[Body](w) {
		if body.Respawned && body.Burning {
			return errBurns
		}
	}
	return nil
}

func TestInvariantFindsStateThatIsRightByLuck(t *testing.T) {
	stale := lavaGame(Body{Respawned: true, InLava: true})
	ecstest.Check(t, stale) // the constraints hide the bug
	wantFinding(t, "[buffs physics]", 4, "a respawned body burns")(ecstest.FindBrokenInvariant(stale, neverBurns, "physics", "buffs"))

	f, err := ecstest.FindBrokenInvariant(stale, neverBurns)
	if err != nil || !errors.Is(f.Err, errBurns) || !slices.Contains(f.Systems, "buffs") {
		t.Fatalf("found %v, with error %v", f, err)
	}
	sim := stale.Start()
	if err := sim.Schedule().Reorder(f.Order); err != nil {
		t.Fatal(err)
	}
	for range f.Tick {
		sim.Step()
	}
	if neverBurns(sim.Schedule().World()) == nil {
		t.Errorf("the order %v does not show the bug", f.Order)
	}

	ecstest.CheckInvariant(t, lavaGame(Body{Respawned: true}), neverBurns)
}

func TestInvariantThatFailsInTheUsualOrder(t *testing.T) {
	wantFinding(t, "[]", 3, "all 2 orders")(ecstest.FindBrokenInvariant(lavaGame(Body{Respawned: true, Burning: true}), neverBurns, "physics", "buffs"))
	even := func(w *ecs.World) error {
		if ecs.Get[Gold](w, w.Entities()[0]).Coins%2 != 0 {
			return errors.New("odd")
		}
		return nil
	}
	wantFinding(t, "[a b]", 1, "own order")(ecstest.FindBrokenInvariant(game(2, writing("a", doubleFrom(1)), writing("b", earn, ecs.After("a"))), even))
}

func TestChecksThatCouldFindNothingAreRefused(t *testing.T) {
	r := &recorder{TB: t}
	ecstest.Check(r, game(0))
	ecstest.CheckOrders(r, ecstest.Scenario{Ticks: 1})
	ecstest.CheckInvariant(r, lavaGame(Body{}), neverBurns, "physics", "bufs")
	ecstest.CheckInvariant(r, lavaGame(Body{}), neverBurns, "physics", "bystander")
	ecstest.CheckInvariant(r, lavaGame(Body{}), nil)
	for i, want := range []string{"Ticks above zero", "needs Start", `"bufs" is not in the schedule`, "only one order", "is nil"} {
		wantWords(t, r.errors[i], want)
	}
}
