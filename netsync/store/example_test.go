package store_test

import (
	"fmt"
	"log"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

type Chest struct {
	Coins int
	Cache []int `save:"-"`
}

type Purse struct{ Coins int }

func define(g *netsync.Game) {
	netsync.Persist[Chest](g) // stays in the room
	netsync.Carry[Purse](g)   // goes with the player
	g.Start(func(w *ecs.World) { w.Spawn(components.NetGhost{}, Chest{Coins: 30}) })
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A host saves and loads by itself. This is the same by hand, as in a test or a tool.
func Example() {
	game := must(netsync.NewGame(define))
	server := must(netsync.NewServer(game, netsync.ServerConfig{}))
	server.Step(0)

	saved := must(must(server.Capture()).Encode())
	loaded := must(netsync.NewServer(game, netsync.ServerConfig{Saved: saved}))

	for _, chest := range ecs.Each[Chest](loaded.World()) {
		fmt.Println(loaded.World().Tick(), chest.Coins)
	}
	// Output: 1 30
}

func Example_migrate() {
	old := must(netsync.NewServer(must(netsync.NewGame(define)), netsync.ServerConfig{}))
	saved := must(must(old.Capture()).Encode())

	type Coffer struct{ Pence int }
	game := must(netsync.NewGame(func(g *netsync.Game) {
		netsync.Persist[Coffer](g)
		netsync.Migrate(g, 1, "Chest", func(s *netsync.Saved) error {
			s.Name = "Coffer"
			s.Fields["Pence"] = 100 * s.Fields["Coins"].(int64)
			delete(s.Fields, "Coins")
			return nil
		})
	}))
	loaded := must(netsync.NewServer(game, netsync.ServerConfig{Saved: saved}))
	for _, coffer := range ecs.Each[Coffer](loaded.World()) {
		fmt.Println(coffer.Pence)
	}
	// Output: 3000
}
