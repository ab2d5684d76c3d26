package main

import (
	"testing"

	"github.com/haunt/haunt/ecs/ecstest"
)

func Example() {
	main()
	// Output:
	// tick 62: 14 red sparks at 20 m
	// tick 92: 18 green sparks at 45 m
	// tick 200: the sky is dark
}

func TestFireworks(t *testing.T) {
	scenario := ecstest.Scenario{Ticks: 210, Start: func() ecstest.Simulation {
		schedule, err := launch()
		if err != nil {
			t.Fatal(err)
		}
		return ecstest.Bare(schedule)
	}}
	ecstest.Check(t, scenario)
	ecstest.GoldenOrder(t, "testdata/order.txt", scenario.Start().Schedule())
	ecstest.GoldenTrace(t, "testdata/trace.txt", scenario, ecstest.TraceConfig{Every: 30, Show: []any{Rocket{}}})
}
