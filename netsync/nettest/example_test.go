package nettest_test

import (
	"fmt"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

// exampleT stands in for a *testing.T.
type exampleT struct{}

func (exampleT) Helper()                           {}
func (exampleT) Fatalf(format string, args ...any) { fmt.Printf(format+"\n", args...) }

type Score struct{ Points int }

func define(g *netsync.Game) { netsync.Replicate[Score](g) }

func ExampleNew() {
	t := exampleT{}
	sim := nettest.New(t, define)
	player := sim.Join(nettest.Link{RTT: 150 * time.Millisecond, Loss: 0.1})
	sim.World().Spawn(components.NetGhost{}, Score{3})
	sim.Run(2 * time.Second) // virtual time
	sim.AssertConverged()
	fmt.Println(player.Stats().Ghosts, "ghost")
	// Output: 1 ghost
}

func ExampleSim_Connect() {
	sim := nettest.New(exampleT{}, define)
	player := sim.Connect(nettest.PlayerConfig{Define: func(*netsync.Game) {}})
	sim.RunUntil(func() bool { return player.Err() != nil })
	fmt.Println(player.Err())
	// Output: mismatch: component Score is on the server and not on the client
}

func ExamplePlayer_SetLink() {
	sim := nettest.New(exampleT{}, define)
	player := sim.Join(nettest.Link{})
	sim.World().Spawn(components.NetGhost{}, Score{3})
	for _, link := range []nettest.Link{{Loss: 1}, {}} {
		player.SetLink(link)
		sim.Run(5 * time.Second)
		fmt.Println(player.Stats().Ghosts)
	}
	// Output:
	// 0
	// 1
}
