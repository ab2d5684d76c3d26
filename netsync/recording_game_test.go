package netsync_test

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
	"github.com/haunt/haunt/netsync/packet"
)

// The fair: all that the network can do to a world leaves a mark on its Tally. A recording in
// testdata is of this game, so it must not change.

type (
	Rein struct {
		X float32 `net:"step=0.01,min=-1,max=1"`
	}
	Pony struct {
		X     float32 `net:"step=0.001"`
		Jumps uint8   `net:"jump"`
	}
	Kite struct {
		Height float32 `net:"step=0.1"`
		Jumps  uint8   `net:"jump"`
	}
	Tickets  struct{ Count int32 }
	Admirer  struct{ Of ecs.Entity }
	Carousel struct{}
	Tally    struct {
		Joins, Leaves, Sights, Calls, Packets, Reports int32
		Lag, Seen, Sum                                 float64
		Luck                                           uint64
		Words                                          string
	}

	Admire struct {
		Whom ecs.Entity
		Much float32 `net:"step=0.001"`
	}
	Cheer struct{ By ecs.Entity }
)

const wave = packet.FirstUser

func defineFair(g *netsync.Game) {
	netsync.Replicate[Pony](g, netsync.Interpolated)
	netsync.Replicate[Kite](g)
	netsync.Replicate[Tickets](g, netsync.OwnerOnly)
	netsync.Replicate[Admirer](g)
	netsync.Replicate[Carousel](g)
	netsync.Report[Kite](g)
	netsync.Input[Rein](g)
	netsync.Carry[Tickets](g)
	netsync.Persist[Carousel](g)
	netsync.Persist[Pony](g)
	netsync.Persist[Tally](g)
	netsync.ToServer[Admire](g, netsync.ReliableOrdered)
	netsync.ToClient[Cheer](g, netsync.ReliableOrdered)
	netsync.OnPacket(g, wave, func(s *ecs.Setup) netsync.PacketHandler {
		tally, ids := ecs.WriteResource[Tally](s), netsync.ReadIDs(s)
		return func(p *netsync.Packet) {
			if e, err := ids.ByGhostID(p.From, netsync.GhostID{Index: uint32(p.Byte()), Generation: uint32(p.Byte())}); err == nil {
				id, _ := ids.GhostID(p.From, e)
				tally.Packets, tally.Sum = tally.Packets+1, tally.Sum+float64(e.Index()+int(id.Generation))
			}
		}
	})
	g.Start(func(w *ecs.World) { w.Spawn(components.NetGhost{}, Carousel{}, Pony{}) })
	g.Add(ecs.NewSystem("fair.gate", fairGate, ecs.In(ecs.Input)), ecs.NewSystem("fair.rides", fairRides))
}

func fairGate(s *ecs.Setup) ecs.Run {
	joined, left, entered := ecs.Listen[netsync.Joined](s), ecs.Listen[netsync.Left](s), ecs.Listen[netsync.EnteredScope](s)
	tally, ghosts, commands := ecs.WriteResource[Tally](s), ecs.Read[components.NetGhost](s), s.Commands()
	all := s.Query(ghosts)
	return func(ecs.Tick) {
		for j := range joined.All() {
			tally.Joins, tally.Words = tally.Joins+1, tally.Words+j.Name+j.Identity+j.Params["hat"]
			commands.Spawn(components.NetGhost{Owner: j.Peer}, Pony{}, Kite{}, Tickets{}, Admirer{}, netsync.ClientAuthority{})
		}
		for l := range left.All() {
			tally.Leaves, tally.Words = tally.Leaves+1, tally.Words+l.Reason.Error()
			for row := range all.Rows() {
				if ghosts.At(row).Owner == l.Peer {
					commands.Despawn(row.Entity())
				}
			}
		}
		for range entered.All() {
			tally.Sights++
		}
	}
}

func fairRides(s *ecs.Setup) ecs.Run {
	tally, peers, random := ecs.WriteResource[Tally](s), ecs.ReadResource[netsync.Peers](s), s.Rand()
	reins, past, ghosts := netsync.ReadInput[Rein](s), netsync.Rewind[Pony](s), ecs.Read[components.NetGhost](s)
	ponies, kites, tickets, admirers := ecs.Write[Pony](s), ecs.Write[Kite](s), ecs.Write[Tickets](s), ecs.Write[Admirer](s)
	calls, reports, cheer := netsync.Receive[Admire](s), ecs.Listen[netsync.Reported[Kite]](s), netsync.Send[Cheer](s)
	riding, visitors := s.Query(ghosts, ponies), s.Query(ghosts, tickets, admirers)
	return func(ecs.Tick) {
		tally.Luck = random.Uint64()
		for row := range riding.Rows() {
			if owner := ghosts.At(row).Owner; owner == 0 {
				ponies.At(row).X++
			} else {
				ponies.At(row).X += reins.Of(owner).X
			}
		}
		for call := range calls.All() {
			seen, _ := past.Seen(call.From, call.Args.Whom)
			tally.Calls, tally.Sum = tally.Calls+1, tally.Sum+float64(call.Args.Much)
			tally.Lag, tally.Seen = tally.Lag+peers.Get(call.From).ViewLag, tally.Seen+float64(seen.X)
			for row := range visitors.Rows() {
				if ghosts.At(row).Owner == call.From {
					tickets.At(row).Count++
					admirers.At(row).Of = call.Args.Whom
					cheer.On(call.Args.Whom, netsync.Everyone(), Cheer{row.Entity()})
				}
			}
			calls.Reply(call, nil)
		}
		for report := range reports.All() {
			tally.Reports++
			*kites.Get(report.Entity) = report.Value
		}
	}
}

func firstWith[T any](w *ecs.World) ecs.Entity {
	for e := range ecs.Each[T](w) {
		return e
	}
	return ecs.Entity{}
}

// visitFair joins a player who does a little of everything.
func visitFair(sim *nettest.Sim, record []byte, seed uint64) *nettest.Player {
	p := sim.JoinWith(nettest.PlayerConfig{Link: nettest.Link{RTT: 120 * time.Millisecond, Loss: 0.1},
		Client: netsync.ClientConfig{Name: "Ada", Params: map[string]string{"hat": "tall"}}, Peer: netsync.PeerConfig{Identity: "ada", Record: record}})
	random := rand.New(rand.NewPCG(seed, 1))
	p.OnFrame = func() {
		p.SetInput(Rein{random.Float32()})
		carousel, body := firstWith[Carousel](p.World()), firstWith[Tickets](p.World())
		if id, err := p.GhostID(carousel); err == nil && !body.IsZero() && random.IntN(3) == 0 {
			_ = p.Call(Admire{carousel, 30000 * random.Float32()})
			_ = p.SendPacket(netsync.Unreliable, wave, []byte{byte(id.Index), byte(id.Generation)})
			ecs.Get[Kite](p.World(), body).Height++
		}
	}
	return p
}

// recordFair records what play does in a simulation.
func recordFair(t testing.TB, define func(*netsync.Game), config netsync.ServerConfig, play func(*nettest.Sim)) ([]byte, *nettest.Sim) {
	t.Helper()
	var file bytes.Buffer
	config.Recorder = netsync.NewRecorder(&file, map[string][]byte{"weather": []byte("fine")})
	sim := nettest.NewWith(t, define, config)
	play(sim)
	if err := config.Recorder.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes(), sim
}

func shortVisit(sim *nettest.Sim) {
	p := visitFair(sim, nil, 1)
	sim.Run(700 * time.Millisecond)
	p.Close()
	sim.Run(300 * time.Millisecond)
}

func openRecording(file []byte) (*netsync.Recording, error) {
	return netsync.OpenRecording(bytes.NewReader(file), int64(len(file)))
}

func mustOpen(t testing.TB, file []byte) *netsync.Recording {
	t.Helper()
	r, err := openRecording(file)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func fairWith(t testing.TB, changes ...func(*netsync.Game)) *netsync.Game {
	t.Helper()
	g, err := netsync.NewGame(func(g *netsync.Game) { g.Use(defineFair); g.Use(changes...) })
	if err != nil {
		t.Fatal(err)
	}
	return g
}
