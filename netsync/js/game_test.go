package js_test

import (
	"bytes"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/packet"
)

// The tests' game: players walk and shoot darts, and the server echoes what it is sent.
// test/game.js has its step function.

type (
	ghost    = components.NetGhost
	position = components.Position
)

// Kinds has a field of every kind.
type Kinds struct {
	Flag    bool
	Int8    int8
	Int16   int16
	Int32   int32
	Int64   int64
	Uint8   uint8
	Uint32  uint32
	Uint64  uint64
	Float32 float32
	Float64 float64
	Fixed   float32 `net:"step=0.01,min=-10,max=10"`
	Fine    float64 `net:"step=0.0003"`
	Angle   float32 `net:"angle"`
	Coarse  float64 `net:"angle,bits=5"`
	Jumps   uint16  `net:"jump"`
	Pair    [2]Item
	Text    string
	Bytes   []byte
	Link    ecs.Entity
	Items   []Item
	Scores  map[string]int64
	Names   map[int16]string
}

type Item struct {
	Weight float32 `net:"step=0.5"`
	Holder ecs.Entity
}

type (
	Facing struct {
		Radians float32 `net:"angle"`
	}
	Walker struct{ Speed float32 }
	Quiver struct{ Darts uint8 }
	Dart   struct{ Ends uint64 }

	Pad struct {
		X, Y  float32 `net:"step=0.01,min=-1,max=1"`
		Shoot bool
	}

	Echo  struct{ Value Kinds }
	Ask   struct{ Refusal string } // with none, the server never answers
	Poke  struct{}
	Leave struct{ Room, Kick string }
	// Note, Loose and Shout come back as they were sent, in the three modes.
	Note struct {
		N    int
		Text string
	}
	Loose Note
	Shout Note
	// Thud answers Poke, on the interpolated timeline.
	Thud struct{ Tick uint64 }
)

const (
	echoOpcode = packet.FirstUser
	dartLife   = 20
)

func define(g *netsync.Game) {
	g.Radius = 50
	netsync.Replicate[position](g, netsync.Interpolated)
	netsync.Replicate[Facing](g, netsync.Interpolated)
	netsync.Replicate[Kinds](g)
	netsync.Replicate[Walker](g)
	netsync.Replicate[Quiver](g, netsync.OwnerOnly)
	netsync.Replicate[Dart](g)
	netsync.Report[position](g)
	netsync.Input[Pad](g)
	netsync.ToServer[Echo](g, netsync.ReliableOrdered, netsync.Reply[Kinds]())
	netsync.ToServer[Ask](g, netsync.ReliableUnordered, netsync.Reply[Note]())
	netsync.ToServer[Poke](g, netsync.ReliableOrdered, netsync.OnEntity)
	netsync.ToServer[Watch](g, netsync.ReliableOrdered, netsync.Interpolated, netsync.Reply[Watch]())
	netsync.ToServer[Leave](g, netsync.ReliableOrdered)
	netsync.ToClient[Thud](g, netsync.ReliableOrdered, netsync.Interpolated)
	echo[Note](g, "note", netsync.ReliableOrdered)
	echo[Loose](g, "loose", netsync.ReliableUnordered)
	echo[Shout](g, "shout", netsync.Unreliable)
	netsync.OnPacket(g, echoOpcode, func(s *ecs.Setup) netsync.PacketHandler {
		out := netsync.SendPackets(s)
		return func(p *netsync.Packet) {
			out.Send(netsync.Only(p.From), netsync.ReliableOrdered, echoOpcode, bytes.Clone(p.Rest()))
		}
	})
	g.Predict(ecs.NewSystem("play", play))
	g.Add(ecs.NewSystem("answer", answer, ecs.In(ecs.React)))
}

func echo[T any](g *netsync.Game, name ecs.Label, mode netsync.Mode) {
	netsync.ToServer[T](g, mode, netsync.RateLimit(1000, 1000))
	netsync.ToClient[T](g, mode)
	g.Add(ecs.NewSystem(name, func(s *ecs.Setup) ecs.Run {
		calls, out := netsync.Receive[T](s), netsync.Send[T](s)
		return func(ecs.Tick) {
			for call := range calls.All() {
				out.To(netsync.Only(call.From), call.Args)
			}
		}
	}))
}

func play(s *ecs.Setup) ecs.Run {
	pads, ghosts, walkers := netsync.ReadInput[Pad](s), ecs.Read[ghost](s), ecs.Read[Walker](s)
	places, quivers, darts, commands := ecs.Write[position](s), ecs.Write[Quiver](s), ecs.Write[Dart](s), s.Commands()
	walking, flying := s.Query(ghosts, walkers, places, quivers, ecs.Without[netsync.ClientAuthority]()), s.Query(places, darts)
	return func(t ecs.Tick) {
		for row := range walking.Rows() {
			owner, p, quiver, speed := ghosts.At(row).Owner, places.At(row), quivers.At(row), walkers.At(row).Speed
			pad := pads.Of(owner)
			p.X, p.Y = p.X+float32(pad.X*speed), p.Y+float32(pad.Y*speed)
			if pad.Shoot && quiver.Darts > 0 {
				quiver.Darts--
				commands.Spawn(ghost{Owner: owner}, netsync.PredictedSpawn{Tick: t.Number}, *p, Dart{t.Number + dartLife})
			}
		}
		for row := range flying.Rows() {
			if places.At(row).X += 0.25; t.Number >= darts.At(row).Ends {
				commands.Despawn(row.Entity())
			}
		}
	}
}

// Watch is answered with the tick that its sender showed.
type Watch struct{ Tick float64 }

func answer(s *ecs.Setup) ecs.Run {
	echoes, asks, pokes, leaves := netsync.Receive[Echo](s), netsync.Receive[Ask](s), netsync.Receive[Poke](s), netsync.Receive[Leave](s)
	thuds, kick, transfer := netsync.Send[Thud](s), ecs.Emit[netsync.Kick](s), ecs.Emit[netsync.Transfer](s)
	joins, reports := ecs.Listen[netsync.Joined](s), ecs.Listen[netsync.Reported[position]](s)
	places, commands, watches := ecs.Write[position](s), s.Commands(), netsync.Receive[Watch](s)
	return func(t ecs.Tick) {
		for call := range watches.All() {
			watches.Reply(call, Watch{float64(t.Number) - call.ViewLag})
		}
		for joined := range joins.All() {
			commands.Spawn(ghost{Owner: joined.Peer}, position{X: 0.123456}, Walker{0.17}, Quiver{3}, Kinds{Text: joined.Name + joined.Params["title"]})
		}
		for report := range reports.All() {
			*places.Must(report.Entity) = report.Value
		}
		for call := range echoes.All() {
			echoes.Reply(call, call.Args.Value)
		}
		for call := range asks.All() {
			if call.Args.Refusal != "" {
				asks.Refuse(call, call.Args.Refusal)
			}
		}
		for call := range pokes.All() {
			thuds.On(call.Entity, netsync.Everyone(), Thud{t.Number})
		}
		for call := range leaves.All() {
			if call.Args.Room != "" {
				transfer.Send(netsync.Transfer{Peer: call.From, Room: call.Args.Room})
			} else {
				kick.Send(netsync.Kick{Peer: call.From, Reason: call.Args.Kick})
			}
		}
	}
}
