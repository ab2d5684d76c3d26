package main

import (
	"errors"
	"testing"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/ecs/ecstest"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

// Every order that the constraints allow must give the same world, and no system may hide state.
func TestSystemOrder(t *testing.T) {
	ecstest.Check(t, ecstest.Scenario{Ticks: 20, MaxOrders: 12, Start: func() ecstest.Simulation {
		sim := nettest.New(t, Define)
		player := sim.Join(nettest.Link{})
		sim.World().Spawn(newCoin(12, 10)...)
		player.SetInput(components.Steer{X: 1})
		return ecstest.Script(sim, func(step int) {
			if step == 12 {
				player.Request(Leap{X: 3, Y: 3})
			}
		})
	}})
}

// A real server and real clients play over a bad link, in virtual time.
func TestCoinBuysALeap(t *testing.T) {
	sim := nettest.New(t, Define)
	link := nettest.Link{RTT: 150 * time.Millisecond, Loss: 0.1}
	player := sim.Join(link)
	tryLeap := func(to Leap) error {
		request := player.Request(to)
		sim.RunUntil(request.Done)
		_, err := request.Result()
		return err
	}
	if err := tryLeap(Leap{X: 3, Y: 3}); !errors.Is(err, netsync.ErrRefused) {
		t.Fatalf("a leap without a coin gave %v", err)
	}

	sim.World().Spawn(newCoin(15, 10)...)
	player.SetInput(components.Steer{X: 1})
	sim.RunUntil(func() bool { return coinsHeld(player.World()) > 0 })
	player.SetInput(components.Steer{})
	if err := tryLeap(Leap{X: -1, Y: 3}); !errors.Is(err, netsync.ErrRefused) {
		t.Fatalf("a leap off the field gave %v", err)
	}
	if err := tryLeap(Leap{X: 3, Y: 3}); err != nil {
		t.Fatal(err)
	}

	sim.Join(link) // A latecomer must end up with the same world.
	sim.AssertConverged()
}

func coinsHeld(w *ecs.World) (coins int) {
	for _, purse := range ecs.Each[Purse](w) {
		coins += purse.Coins
	}
	return coins
}
