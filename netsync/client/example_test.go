package client_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/client"
)

type (
	Sign struct{ Text string }
	Walk struct{ X int8 }
	News struct{ Text string }
)

func Define(g *netsync.Game) {
	netsync.Replicate[Sign](g)
	netsync.Input[Walk](g)
	netsync.ToClient[News](g, netsync.ReliableOrdered)
}

// A game calls Update from its own frame loop.
func ExampleDial() {
	conn, err := client.Dial(context.Background(), Define, client.Config{
		URL:  "http://127.0.0.1:8080",
		Name: "Ada",
		OnRoom: func(c *client.Conn) {
			netsync.Handle(c.Client, func(call netsync.Call[News]) { fmt.Println(call.Args.Text) })
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	for range time.Tick(time.Second / 60) {
		conn.SetInput(Walk{X: 1})
		if err := conn.Update(); err != nil {
			fmt.Println("disconnected:", err)
			return
		}
		for _, sign := range ecs.Each[Sign](conn.World()) {
			fmt.Println(sign.Text)
		}
	}
}

// A bot lets the connection keep time.
func ExampleConn_Run() {
	ctx := context.Background()
	conn, err := client.Dial(ctx, Define, client.Config{URL: "http://127.0.0.1:8080"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(conn.Run(ctx, func() { conn.SetInput(Walk{X: -1}) }))
}
