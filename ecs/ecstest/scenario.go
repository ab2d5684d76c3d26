package ecstest

import (
	"errors"
	"fmt"

	"github.com/haunt/haunt/ecs"
)

// Simulation is a running game. A nettest simulation is one, and [Bare] makes one of a schedule.
type Simulation interface {
	// Schedule returns the schedule under test, and through it the world.
	Schedule() *ecs.Schedule
	// Step runs one tick.
	Step()
}

// Bare makes a simulation of a schedule alone.
func Bare(schedule *ecs.Schedule) Simulation { return bare{schedule} }

type bare struct{ schedule *ecs.Schedule }

func (b bare) Schedule() *ecs.Schedule { return b.schedule }
func (b bare) Step()                   { b.schedule.Step() }

// Script returns a simulation that calls act before each step of sim, to press keys or stage
// events. step counts from 1.
func Script(sim Simulation, act func(step int)) Simulation { return &script{Simulation: sim, act: act} }

type script struct {
	Simulation
	act  func(step int)
	step int
}

func (s *script) Step() {
	s.step++
	s.act(s.step)
	s.Simulation.Step()
}

// DefaultMaxOrders covers every order of five systems.
const DefaultMaxOrders = 120

// Scenario is a piece of play that can be repeated.
type Scenario struct {
	// Start builds a fresh simulation, the same each time. Several may be alive at once.
	// Any ticks that it runs itself are in the usual order, and are not checked.
	Start func() Simulation
	// Ticks is how many steps to play.
	Ticks int
	// MaxOrders is the most orders that are tried one by one; zero means [DefaultMaxOrders].
	// When there are more, a sample of that size is tried. It grows if it must, so that
	// every two systems that may swap run both ways round.
	MaxOrders int
	// Seed chooses the sample.
	Seed uint64
}

func (s Scenario) validate() error {
	if s.Start == nil || s.Ticks <= 0 || s.MaxOrders < 0 {
		return errors.New("ecstest: a scenario needs Start, Ticks above zero, and no negative MaxOrders")
	}
	return nil
}

// startIn starts the scenario in an order of its own systems.
func (s Scenario) startIn(order []ecs.Label) (Simulation, error) {
	sim := s.Start()
	if err := sim.Schedule().Reorder(order); err != nil {
		return nil, fmt.Errorf("ecstest: Start must build the same schedule each time: %w", err)
	}
	return sim, nil
}

func worldOf(sim Simulation) *ecs.World { return sim.Schedule().World() }

// tryStep turns a system's panic into an error: in a strange order, a panic is a finding.
func tryStep(sim Simulation) (err error) {
	defer func() {
		if system := sim.Schedule().Running(); system != "" {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("system %q panicked: %v", system, cause)
			}
		}
	}()
	sim.Step()
	return nil
}
