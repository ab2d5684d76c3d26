// Command ecs uses the ECS alone, with no network: rockets climb, burst into sparks, and fade.
package main

import (
	"fmt"
	"log"

	"github.com/haunt/haunt/ecs"
)

// A component is any struct.
type (
	// Height is in metres, and Climb in metres a second.
	Height struct{ Metres, Climb float32 }
	// Rocket bursts at the top of its flight.
	Rocket struct{ Colour string }
	// Spark lasts until it reaches the ground.
	Spark struct{}
)

// Burst is an event.
type Burst struct {
	Colour string
	Metres float32
	Sparks int
}

const gravity = 9.8

var fall = ecs.NewSystem("fall", func(s *ecs.Setup) ecs.Run {
	heights := ecs.Write[Height](s)
	flying := s.Query(heights)
	return func(t ecs.Tick) {
		for row := range flying.Rows() {
			h := heights.At(row)
			// The conversions stop arm64 from fusing a product with a sum, which rounds differently.
			h.Climb -= float32(gravity * t.Seconds)
			h.Metres += float32(h.Climb * t.Seconds)
		}
	}
})

var burst = ecs.NewSystem("burst", func(s *ecs.Setup) ecs.Run {
	heights, rockets := ecs.Read[Height](s), ecs.Read[Rocket](s)
	rising := s.Query(heights, rockets)
	bursts, commands, random := ecs.Emit[Burst](s), s.Commands(), s.Rand()
	return func(ecs.Tick) {
		for row := range rising.Rows() {
			if h := heights.At(row); h.Climb <= 0 {
				sparks := 10 + random.IntN(10)
				for range sparks {
					commands.Spawn(Spark{}, Height{Metres: h.Metres, Climb: float32(random.IntN(11) - 5)})
				}
				commands.Despawn(row.Entity())
				bursts.Send(Burst{rockets.At(row).Colour, h.Metres, sparks})
			}
		}
	}
}, ecs.After("fall"))

var fade = ecs.NewSystem("fade", func(s *ecs.Setup) ecs.Run {
	heights, commands := ecs.Read[Height](s), s.Commands()
	sparks := s.Query(heights, ecs.With[Spark]())
	return func(ecs.Tick) {
		for row := range sparks.Rows() {
			if heights.At(row).Metres <= 0 {
				commands.Despawn(row.Entity())
			}
		}
	}
}, ecs.After("fall"))

func launch() (*ecs.Schedule, error) {
	world := ecs.NewWorld(ecs.Config{Seed: 1})
	world.Spawn(Rocket{"red"}, Height{Climb: 20})
	world.Spawn(Rocket{"green"}, Height{Climb: 30})
	return ecs.NewSchedule(world, fall, burst, fade)
}

func main() {
	schedule, err := launch()
	if err != nil {
		log.Fatal(err)
	}
	world := schedule.World()
	for world.Len() > 0 {
		schedule.Step()
		for _, b := range ecs.Events[Burst](world) {
			fmt.Printf("tick %d: %d %s sparks at %.0f m\n", world.Tick(), b.Sparks, b.Colour, b.Metres)
		}
	}
	fmt.Printf("tick %d: the sky is dark\n", world.Tick())
}
