package ecstest_test

import (
	"fmt"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/ecs/ecstest"
)

func ExampleFindOrderDependence() {
	wage := writing("wage", func(g *Gold, _ ecs.Tick) { g.Coins++ })
	interest := writing("interest", func(g *Gold, _ ecs.Tick) { g.Coins *= 2 }, ecs.Commutes("wage"))

	scenario := ecstest.Scenario{Ticks: 10, Start: func() ecstest.Simulation {
		world := ecs.NewWorld(ecs.Config{})
		world.Spawn(Gold{Coins: 10})
		schedule, err := ecs.NewSchedule(world, wage, interest)
		if err != nil {
			panic(err)
		}
		return ecstest.Bare(schedule)
	}}
	finding, _ := ecstest.FindOrderDependence(scenario)
	fmt.Println(finding)
	// Output:
	// the result depends on an order that no constraint fixes: when "wage" runs before "interest", at tick 1 entity e1.0, component ecstest_test.Gold, field Coins is 22 instead of 21.
	// They are declared to commute, but do not. Remove ecs.Commutes, and give "wage" ecs.After("interest") to keep today's result.
}

func ExampleFindBrokenInvariant() {
	scenario := lavaGame(Body{Respawned: true, InLava: true}) // the respawn forgets to clear InLava
	finding, _ := ecstest.FindBrokenInvariant(scenario, neverBurns, "physics", "buffs")
	fmt.Println(finding.Systems, finding.Tick, finding.Err)
	// Output: [buffs physics] 4 a respawned body burns
}
