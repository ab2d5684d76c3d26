package netsync_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
	"github.com/haunt/haunt/netsync/packet"
)

// exampleT stands in for a *testing.T.
type exampleT struct{}

func (exampleT) Helper()                           {}
func (exampleT) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// A server and a client need only datagrams and the time. Packages host and client supply both for real.
func Example() {
	game, err := netsync.NewGame(func(g *netsync.Game) {
		netsync.Replicate[components.Position](g)
		g.Start(func(w *ecs.World) { w.Spawn(components.NetGhost{}, components.Position{X: 3, Y: 4}) })
	})
	if err != nil {
		log.Fatal(err)
	}
	server, err := netsync.NewServer(game, netsync.ServerConfig{})
	if err != nil {
		log.Fatal(err)
	}
	var up, down [][]byte
	peer := server.Accept(netsync.PeerConfig{Send: func(d []byte) { down = append(down, bytes.Clone(d)) }}, 0)
	client := netsync.NewClient(game, netsync.ClientConfig{Send: func(d []byte) { up = append(up, bytes.Clone(d)) }}, 0)
	for now := time.Duration(0); !client.Synced(); now += server.Interval() {
		for client.Update(now); len(up) > 0; up = up[1:] {
			peer.Receive(up[0], now)
		}
		for server.Step(now); len(down) > 0; down = down[1:] {
			client.Receive(down[0], now)
		}
	}
	for _, at := range ecs.Each[components.Position](client.World()) {
		fmt.Println(at.X, at.Y)
	}
	// Output: 3 4
}

func ExampleReplicate() {
	type Mana struct {
		Points float32 `net:"step=0.5"`
	}
	sim := nettest.New(exampleT{}, func(g *netsync.Game) {
		netsync.Replicate[components.Position](g)
		netsync.Replicate[Mana](g, netsync.OwnerOnly)
	})
	owner, other := sim.Join(nettest.Link{}), sim.Join(nettest.Link{})
	sim.World().Spawn(components.NetGhost{Owner: owner.PeerID()}, components.Position{}, Mana{7.4})
	sim.AssertConverged()
	for _, player := range []*nettest.Player{owner, other} {
		fmt.Println(ecs.Get[Mana](player.World(), player.World().Entities()[0]))
	}
	// Output:
	// &{7.5}
	// <nil>
}

func ExampleFilter() {
	type Cloaked struct{}
	sim := nettest.New(exampleT{}, func(g *netsync.Game) {
		netsync.Filter(g, func(s *ecs.Setup) func(components.PeerID, ecs.Entity) bool {
			cloaked := ecs.Read[Cloaked](s)
			return func(_ components.PeerID, e ecs.Entity) bool { return !cloaked.Has(e) }
		})
	})
	player := sim.Join(nettest.Link{})
	player.OnArrive(func(ecs.Entity) { fmt.Println("arrived") })
	player.OnDepart(func(_ ecs.Entity, why netsync.Departure) { fmt.Println("destroyed:", why == netsync.Destroyed) })
	thief := sim.World().Spawn(components.NetGhost{})
	sim.AssertConverged()
	sim.World().Add(thief, Cloaked{})
	sim.AssertConverged()
	// Output:
	// arrived
	// destroyed: false
}

func ExampleLocate() {
	type Place struct{ X, Y, Z float64 }
	sim := nettest.New(exampleT{}, func(g *netsync.Game) {
		g.Radius, g.Hysteresis = 100, 10
		netsync.Locate(g, func(p *Place) (x, y, z float64) { return p.X, p.Y, p.Z })
	})
	player := sim.Join(nettest.Link{})
	sim.World().Spawn(components.NetGhost{Owner: player.PeerID()}, Place{})
	sim.World().Spawn(components.NetGhost{}, Place{Z: 50})
	sim.World().Spawn(components.NetGhost{}, Place{Z: 500})
	sim.AssertConverged()
	fmt.Println(player.Stats().Ghosts, "ghosts")
	// Output: 2 ghosts
}

func ExampleIDs() {
	sim := nettest.New(exampleT{}, func(*netsync.Game) {})
	player, e := sim.Join(nettest.Link{}), sim.World().Spawn(components.NetGhost{})
	sim.AssertConverged()
	id, _ := sim.Server().IDs().GhostID(player.PeerID(), e)
	sim.World().Despawn(e)
	sim.AssertConverged()
	_, err := player.ByGhostID(id)
	fmt.Println(errors.Is(err, netsync.ErrStaleID))
	// Output: true
}

func ExampleToServer() {
	type Buy struct{ Item string }
	type Receipt struct{ Price int }
	shop := ecs.NewSystem("shop", func(s *ecs.Setup) ecs.Run {
		orders := netsync.Receive[Buy](s)
		return func(ecs.Tick) {
			for call := range orders.All() {
				if call.Args.Item == "rope" {
					orders.Reply(call, Receipt{Price: 3})
				} else {
					orders.Refuse(call, "sold out")
				}
			}
		}
	})
	sim := nettest.New(exampleT{}, func(g *netsync.Game) {
		netsync.ToServer[Buy](g, netsync.ReliableOrdered, netsync.Reply[Receipt](), netsync.RateLimit(2, 10))
		g.Add(shop)
	})
	player := sim.Join(nettest.Link{})
	for _, item := range []string{"rope", "lamp"} {
		player.Request(Buy{item}).Then(func(reply any, err error) { fmt.Println(reply, err) })
	}
	sim.Run(time.Second)
	// Output:
	// {3} <nil>
	// <nil> call Buy: refused: sold out
}

func ExampleToClient() {
	type Announce struct{ Text string }
	greet := ecs.NewSystem("greet", func(s *ecs.Setup) ecs.Run {
		joins, announce := ecs.Listen[netsync.Joined](s), netsync.Send[Announce](s)
		return func(ecs.Tick) {
			for joined := range joins.All() {
				announce.To(netsync.AllBut(joined.Peer), Announce{joined.Name + " is here"})
			}
		}
	})
	sim := nettest.New(exampleT{}, func(g *netsync.Game) {
		netsync.ToClient[Announce](g, netsync.ReliableOrdered)
		g.Add(greet)
	})
	player := sim.Join(nettest.Link{})
	netsync.Handle(player.Client, func(call netsync.Call[Announce]) { fmt.Println(call.Args.Text) })
	sim.JoinWith(nettest.PlayerConfig{Client: netsync.ClientConfig{Name: "Wizard"}})
	sim.Run(time.Second)
	// Output: Wizard is here
}

func ExampleOnPacket() {
	const opEcho = packet.FirstUser
	sim := nettest.New(exampleT{}, func(g *netsync.Game) {
		netsync.OnPacket(g, opEcho, func(s *ecs.Setup) netsync.PacketHandler {
			out := netsync.SendPackets(s)
			return func(p *netsync.Packet) { out.Send(netsync.Only(p.From), netsync.Unreliable, opEcho, p.Rest()) }
		})
	})
	player := sim.Join(nettest.Link{})
	player.OnPacket(opEcho, func(p *netsync.Packet) {
		if text := p.ShortString(); p.Err() == nil {
			fmt.Println(text)
		}
	})
	var w packet.Writer
	w.PutShortString("hello")
	if err := player.SendPacket(netsync.Unreliable, opEcho, w.Bytes()); err != nil {
		log.Fatal(err)
	}
	sim.Run(time.Second)
	// Output: hello
}

func ExampleInput() {
	type Pad struct {
		Turn float32 `net:"step=0.01,min=-1,max=1"`
		Jump bool
	}
	jump := ecs.NewSystem("jump", func(s *ecs.Setup) ecs.Run {
		pads, peers := netsync.ReadInput[Pad](s), ecs.ReadResource[netsync.Peers](s)
		return func(ecs.Tick) {
			for peer := range peers.All() {
				if pads.Of(peer.ID).Jump {
					fmt.Println("jump")
				}
			}
		}
	})
	sim := nettest.New(exampleT{}, func(g *netsync.Game) {
		netsync.Input[Pad](g)
		g.Add(jump)
	})
	player := sim.Join(nettest.Link{RTT: 100 * time.Millisecond, Loss: 0.2})
	player.SetInput(Pad{Jump: true})
	player.SetInput(Pad{}) // released before the next tick, and still not missed
	sim.Run(time.Second)
	// Output: jump
}
