package ecs_test

import (
	"fmt"
	"log"

	"github.com/haunt/haunt/ecs"
)

func Example() {
	regenerate := ecs.NewSystem("regenerate", func(s *ecs.Setup) ecs.Run {
		health := ecs.Write[Health](s)
		living := s.Query(health)
		return func(ecs.Tick) {
			for row := range living.Rows() {
				health.At(row).Points++
			}
		}
	})

	world := ecs.NewWorld(ecs.Config{})
	hero := world.Spawn(Name{"Ash"}, Health{10})
	schedule, err := ecs.NewSchedule(world, regenerate)
	if err != nil {
		log.Fatal(err)
	}
	schedule.Step()
	fmt.Println(ecs.Get[Health](world, hero).Points)
	// Output: 11
}

func ExampleQuery_Chunks() {
	heal := ecs.NewSystem("heal", func(s *ecs.Setup) ecs.Run {
		health := ecs.Write[Health](s)
		living := s.Query(health)
		return func(ecs.Tick) {
			for chunk := range living.Chunks() {
				column := health.Column(chunk)
				for i := range column {
					column[i].Points = 100
				}
			}
		}
	})

	world := ecs.NewWorld(ecs.Config{})
	hero := ecs.Spawn1(world, Health{10})
	schedule, _ := ecs.NewSchedule(world, heal)
	schedule.Step()
	fmt.Println(ecs.Get[Health](world, hero).Points)
	// Output: 100
}

func ExampleNewSchedule_ambiguous() {
	touchHealth := func(s *ecs.Setup) ecs.Run {
		ecs.Write[Health](s)
		return func(ecs.Tick) {}
	}
	heal, poison := ecs.NewSystem("heal", touchHealth), ecs.NewSystem("poison", touchHealth)

	_, err := ecs.NewSchedule(ecs.NewWorld(ecs.Config{}), heal, poison)
	fmt.Println(err)

	schedule, _ := ecs.NewSchedule(ecs.NewWorld(ecs.Config{}), heal.With(ecs.After("poison")), poison)
	fmt.Print(schedule)
	// Output:
	// ecs: the order of two systems is ambiguous: in stage Update, "heal" and "poison" both write component ecs_test.Health. Give "poison" ecs.After("heal") or ecs.Before("heal"), or ecs.Commutes("heal") if either order gives the same result
	// Update
	//   poison
	//     writes component ecs_test.Health
	//   heal
	//     after poison
	//     writes component ecs_test.Health
}

func ExampleListen() {
	trap := ecs.NewSystem("trap", func(s *ecs.Setup) ecs.Run {
		hits := ecs.Emit[Hit](s)
		return func(ecs.Tick) { hits.Send(Hit{Amount: 3}) }
	})
	tally := ecs.NewSystem("tally", func(s *ecs.Setup) ecs.Run {
		hits, total := ecs.Listen[Hit](s), ecs.Local[int](s)
		return func(ecs.Tick) {
			for hit := range hits.All() {
				*total += hit.Amount
			}
			fmt.Println(*total)
		}
	}, ecs.After("trap"))

	world := ecs.NewWorld(ecs.Config{})
	schedule, _ := ecs.NewSchedule(world, trap, tally)
	schedule.Step()
	ecs.Post(world, Hit{Amount: 10})
	schedule.Step()
	// Output:
	// 3
	// 16
}

func ExampleCommands() {
	summon := ecs.NewSystem("summon", func(s *ecs.Setup) ecs.Run {
		commands, alive := s.Commands(), s.Alive()
		return func(ecs.Tick) {
			imp := commands.Spawn(Name{"imp"})
			commands.Add(imp, Health{5})
			fmt.Println(imp, alive(imp))
		}
	})

	world := ecs.NewWorld(ecs.Config{})
	schedule, _ := ecs.NewSchedule(world, summon)
	schedule.Step()
	for e, health := range ecs.Each[Health](world) {
		fmt.Println(e, health.Points)
	}
	// Output:
	// e1.0 false
	// e1.0 5
}

func ExampleDiff() {
	a, b := ecs.NewWorld(ecs.Config{}), ecs.NewWorld(ecs.Config{})
	a.Spawn(Bag{Items: []int{1, 2}})
	b.Spawn(Bag{Items: []int{1, 3}})
	fmt.Println(a.Hash() == b.Hash())
	fmt.Println(ecs.Diff(a, b))
	// Output:
	// false
	// entity e1.0, component ecs_test.Bag, field Items[1]: 2 versus 3
}
