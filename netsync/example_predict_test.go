package netsync_test

import (
	"fmt"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

func ExampleGame_Predict() {
	type Throttle struct {
		X float32 `net:"step=0.01,min=-1,max=1"`
	}
	drive := ecs.NewSystem("drive", func(s *ecs.Setup) ecs.Run {
		throttles, ghosts, places := netsync.ReadInput[Throttle](s), ecs.Read[components.NetGhost](s), ecs.Write[components.Position](s)
		cars := s.Query(ghosts, places)
		return func(t ecs.Tick) {
			for row := range cars.Rows() {
				places.At(row).X += float32(throttles.Of(ghosts.At(row).Owner).X * 30 * t.Seconds)
			}
		}
	})
	sim := nettest.New(exampleT{}, func(g *netsync.Game) {
		netsync.Input[Throttle](g)
		netsync.Replicate[components.Position](g, netsync.Interpolated)
		g.Predict(drive)
	})
	player := sim.Join(nettest.Link{RTT: 200 * time.Millisecond})
	car := sim.World().Spawn(components.NetGhost{Owner: player.PeerID()}, components.Position{})
	sim.Run(3 * time.Second)

	player.SetInput(Throttle{X: 1})
	sim.Run(100 * time.Millisecond)
	for e, predicted := range ecs.Each[components.Position](player.World()) {
		shown, _ := netsync.Shown[components.Position](player.Client, e)
		fmt.Printf("server %.0f, predicted %.0f, drawn between the last two ticks: %v\n",
			ecs.Get[components.Position](sim.World(), car).X, predicted.X, shown.X >= 2 && shown.X <= 3)
	}
	// Output: server 0, predicted 3, drawn between the last two ticks: true
}

func ExampleRewind() {
	type Trigger struct{ Pulled bool }
	var target ecs.Entity
	aim := ecs.NewSystem("aim", func(s *ecs.Setup) ecs.Run {
		triggers, peers := netsync.ReadInput[Trigger](s), ecs.ReadResource[netsync.Peers](s)
		past, places := netsync.Rewind[components.Position](s), ecs.Write[components.Position](s)
		return func(ecs.Tick) {
			if now := places.Get(target); now != nil {
				now.X++
			}
			for peer := range peers.All() {
				if seen, ok := past.Seen(peer.ID, target); ok && triggers.Of(peer.ID).Pulled {
					fmt.Println("the shooter saw it over six ticks back:", places.Must(target).X-seen.X > 6)
				}
			}
		}
	})
	sim := nettest.New(exampleT{}, func(g *netsync.Game) {
		netsync.Input[Trigger](g)
		netsync.Replicate[components.Position](g, netsync.Interpolated)
		g.Add(aim)
	})
	player := sim.Join(nettest.Link{RTT: 200 * time.Millisecond})
	target = sim.World().Spawn(components.NetGhost{}, components.Position{})
	sim.Run(time.Second)
	player.SetInput(Trigger{Pulled: true})
	player.SetInput(Trigger{})
	sim.Run(time.Second)
	// Output: the shooter saw it over six ticks back: true
}
