package store_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/host"
	"github.com/haunt/haunt/netsync/store"
)

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "saves")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	saves, err := store.Open(dir, store.Config{})
	if err != nil {
		log.Fatal(err)
	}
	h, err := host.New(func(*netsync.Game) {}, host.Config{Store: saves})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	fmt.Println(h.Shutdown(ctx), saves.Close(ctx))
	// Output: <nil> <nil>
}
