package netsync_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

// Groups make teams: an entity of a group is sent only to the peers in it.
func ExamplePeerState() {
	const red, blue components.Group = 1, 2
	teams := ecs.NewSystem("teams", func(s *ecs.Setup) ecs.Run {
		joins, peers := ecs.Listen[netsync.Joined](s), ecs.WriteResource[netsync.Peers](s)
		return func(ecs.Tick) {
			for joined := range joins.All() {
				team := red
				if joined.Peer%2 == 0 {
					team = blue
				}
				peers.Get(joined.Peer).Groups = []components.Group{team}
			}
		}
	})
	sim := nettest.New(exampleT{}, func(g *netsync.Game) { g.Add(teams) })
	first, second := sim.Join(nettest.Link{}), sim.Join(nettest.Link{})
	sim.World().Spawn(components.NetGhost{Group: red})
	sim.AssertConverged()
	fmt.Println(first.Stats().Ghosts, second.Stats().Ghosts)
	// Output: 1 0
}

// A host keeps saves and records by itself. A test passes them from one simulation to the next.
func ExampleCarry() {
	type Score struct{ Points int }
	type Medals struct{ Count int }
	define := func(g *netsync.Game) {
		netsync.Persist[Score](g)
		netsync.Carry[Medals](g)
	}
	t := exampleT{}
	sim := nettest.New(t, define)
	player := sim.Join(nettest.Link{})
	sim.World().Spawn(Score{Points: 7})
	sim.World().Spawn(components.NetGhost{Owner: player.PeerID()}, Medals{Count: 2})
	sim.Step()

	capture, _ := sim.Server().Capture()
	saved, _ := capture.Encode()
	record, _ := player.Peer.Record()
	later := nettest.NewWith(t, define, netsync.ServerConfig{Saved: saved})
	player = later.JoinWith(nettest.PlayerConfig{Peer: netsync.PeerConfig{Record: record}})

	body := later.World().Spawn(components.NetGhost{Owner: player.PeerID()}, Medals{})
	later.Step()
	for _, score := range ecs.Each[Score](later.World()) {
		fmt.Println(score.Points, ecs.Get[Medals](later.World(), body).Count)
	}
	// Output: 7 2
}

func ExampleNewRecorder() {
	define := func(g *netsync.Game) { netsync.Input[components.Steer](g) }
	var file bytes.Buffer
	recorder := netsync.NewRecorder(&file, nil)
	sim := nettest.NewWith(exampleT{}, define, netsync.ServerConfig{Recorder: recorder})
	sim.Join(nettest.Link{}).SetInput(components.Steer{X: 1})
	sim.Run(time.Second)
	if err := recorder.Close(); err != nil {
		log.Fatal(err)
	}

	recording, err := netsync.OpenRecording(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		log.Fatal(err)
	}
	game, err := netsync.NewGame(define)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(recording.Verify(context.Background(), game))
	// Output: <nil>
}

func ExampleMigrate() {
	type Chest struct{ Coins int }
	type Purse struct{ Coins int }
	old := nettest.New(exampleT{}, func(g *netsync.Game) {
		netsync.Persist[Chest](g) // stays in the room
		netsync.Carry[Purse](g)   // goes with the player
		g.Start(func(w *ecs.World) { w.Spawn(components.NetGhost{}, Chest{Coins: 30}) })
	})
	capture, _ := old.Server().Capture()
	saved, _ := capture.Encode()

	type Coffer struct{ Pence int }
	define := func(g *netsync.Game) {
		netsync.Persist[Coffer](g)
		netsync.Migrate(g, 1, "Chest", func(s *netsync.Saved) error {
			s.Name = "Coffer"
			s.Fields["Pence"] = 100 * s.Fields["Coins"].(int64)
			delete(s.Fields, "Coins")
			return nil
		})
	}
	loaded := nettest.NewWith(exampleT{}, define, netsync.ServerConfig{Saved: saved})
	for _, coffer := range ecs.Each[Coffer](loaded.World()) {
		fmt.Println(coffer.Pence)
	}
	// Output: 3000
}
