package netsync_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/internal/delta"
	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/packet"
)

// fuzzedGame uses every kind of message.
func fuzzedGame(t testing.TB) *netsync.Game {
	game, err := netsync.NewGame(func(g *netsync.Game) {
		basics(g)
		netsync.Input[Keys](g)
		netsync.Report[position](g)
		netsync.ToServer[Bag](g, netsync.ReliableOrdered, netsync.Reply[Note]())
		netsync.ToServer[Everything](g, netsync.Unreliable, netsync.On[Counter](), netsync.OwnerOnly)
		netsync.ToClient[Note](g, netsync.ReliableOrdered, netsync.BeforeState)
		netsync.ToClient[Link](g, netsync.Unreliable, netsync.Interpolated)
		netsync.OnPacket(g, opNumber, func(*ecs.Setup) netsync.PacketHandler {
			return func(p *netsync.Packet) {
				if p.ShortString() == "stop" || p.Varint() < 0 || len(p.LongStringBytes()) > 9 {
					p.Abandon()
				}
			}
		})
		g.Predict(ecs.NewSystem("walk", func(s *ecs.Setup) ecs.Run {
			keys, ghosts, positions := netsync.ReadInput[Keys](s), ecs.Read[ghost](s), ecs.Write[position](s)
			walkers := s.Query(ghosts, positions)
			return func(ecs.Tick) {
				for row := range walkers.Rows() {
					positions.At(row).X += keys.Of(ghosts.At(row).Owner).X
				}
			}
		}))
		g.Add(ecs.NewSystem("serve", func(s *ecs.Setup) ecs.Run {
			bags, all, notes, links := netsync.Receive[Bag](s), netsync.Receive[Everything](s), netsync.Send[Note](s), netsync.Send[Link](s)
			return func(ecs.Tick) {
				for call := range bags.All() {
					bags.Reply(call, Note{About: call.Entity})
					notes.On(call.Entity, netsync.Everyone(), Note{Text: call.Args.Label})
					links.To(netsync.Everyone(), Link{call.Entity})
				}
				for call := range all.All() {
					all.Refuse(call, call.Args.Text)
				}
			}
		}))
	})
	succeeds(t, err)
	return game
}

// session is a server and two clients on perfect links. What a fuzzer makes goes between the
// server and the first, and the second must not notice.
type session struct {
	server  *netsync.Server
	clients [2]*netsync.Client
	peers   [2]*netsync.Peer
	now     time.Duration
	// up and down are the datagrams from and to each client, and heard how many of them have arrived.
	up, down [2][][]byte
	heard    [2]struct{ up, down int }
}

func newSession(t testing.TB, game *netsync.Game, ticks int) *session {
	server, err := netsync.NewServer(game, netsync.ServerConfig{})
	succeeds(t, err)
	s := &session{server: server}
	for i := range s.clients {
		s.peers[i] = server.Accept(netsync.PeerConfig{Send: func(d []byte) { s.down[i] = append(s.down[i], bytes.Clone(d)) }}, 0)
		s.clients[i] = netsync.NewClient(game, netsync.ClientConfig{Send: func(d []byte) { s.up[i] = append(s.up[i], bytes.Clone(d)) }, Params: map[string]string{"a": "b"}}, 0)
	}
	w, c := server.World(), s.clients[0]
	netsync.Handle(c, func(netsync.Call[Note]) {})
	c.OnDepart(func(e ecs.Entity, _ netsync.Departure) {
		if !c.World().Alive(e) {
			t.Errorf("%v departs, and never arrived", e)
		}
	})
	body := w.Spawn(ghost{Owner: 1}, position{}, Counter{}, Secret{5})
	w.Spawn(ghost{Owner: 1}, position{}, netsync.ClientAuthority{})
	other := w.Spawn(ghost{}, position{}, Link{body}, Bag{Label: "a", Crew: []ecs.Entity{body}, Prices: map[string]float32{"b": 1}})
	for n := range ticks {
		c.SetInput(Keys{X: 1, Fire: n%2 == 0})
		ecs.Get[position](w, other).Y++
		if copied, err := c.ByNetID(1); err == nil && n%2 == 0 {
			c.RequestOn(copied, Bag{Label: strings.Repeat("x", 40*n), Crew: []ecs.Entity{copied}})
			succeeds(t, errors.Join(c.CallOn(copied, Everything{Slice: [][]Point{{{}}}}), c.SendPacket(netsync.ReliableUnordered, opNumber, []byte("\x04stop"))))
			w.Despawn(w.Entities()[w.Len()-1])
			other = w.Spawn(ghost{}, position{}, Link{body}, Bag{Label: "c"})
		}
		s.step()
	}
	return s
}

func (s *session) step() {
	s.now += s.server.Interval()
	for i, c := range s.clients {
		for c.Update(s.now); s.heard[i].up < len(s.up[i]); s.heard[i].up++ {
			s.peers[i].Receive(s.up[i][s.heard[i].up], s.now)
		}
	}
	s.server.Step(s.now)
	for i, c := range s.clients {
		for ; s.heard[i].down < len(s.down[i]); s.heard[i].down++ {
			c.Receive(s.down[i][s.heard[i].down], s.now)
		}
		for _, e := range c.World().Entities() {
			netsync.Shown[position](c, e)
		}
	}
}

// finish plays on, and checks that the second client is unharmed and that no world holds a NaN.
func (s *session) finish(t *testing.T) {
	s.server.World().Despawn(s.server.World().Entities()[0])
	for range 8 {
		s.step()
	}
	succeeds(t, s.peers[1].Compare(s.clients[1]))
	for _, w := range []*ecs.World{s.server.World(), s.clients[0].World()} {
		for _, p := range ecs.Each[position](w) {
			if math.IsNaN(float64(p.X - p.X + p.Y - p.Y)) {
				t.Fatalf("a position is %v", *p)
			}
		}
	}
}

const (
	warmTicks                  = 10
	clientHeader, serverHeader = 5, 7
)

// following puts messages under a header that carries on from the last of a stream, as the n-th datagram after it.
func following(stream [][]byte, n uint16, header int, messages []byte) []byte {
	d := append(bytes.Clone(stream[len(stream)-1][:header]), messages...)
	binary.LittleEndian.PutUint16(d, binary.LittleEndian.Uint16(d)+n)
	if d[4] &^= 8; header == serverHeader { // no gaps, and the next tick
		binary.LittleEndian.PutUint16(d[5:], binary.LittleEndian.Uint16(d[5:])+n)
	}
	return d
}

func FuzzDatagramsToServer(f *testing.F) {
	game := fuzzedGame(f)
	stream := newSession(f, game, warmTicks+6).up[0]
	for i := range len(stream) - 1 {
		f.Add(uint8(i), stream[i], stream[i+1])
	}
	f.Fuzz(func(t *testing.T, ticks uint8, first, second []byte) {
		s := newSession(t, game, int(ticks%16))
		s.peers[0].Receive(first, s.now)
		s.server.Step(s.now)
		s.peers[0].Receive(second, s.now)
		s.finish(t)
	})
}

func FuzzDatagramsToClient(f *testing.F) {
	game := fuzzedGame(f)
	stream := newSession(f, game, warmTicks+6).down[0]
	for i := range len(stream) - 1 {
		f.Add(uint8(i), stream[i], stream[i+1])
	}
	f.Fuzz(func(t *testing.T, ticks uint8, first, second []byte) {
		s := newSession(t, game, int(ticks%16))
		s.clients[0].Receive(first, s.now)
		s.clients[0].Receive(second, s.now)
		s.finish(t)
	})
}

// addMessages seeds a fuzzer with every message of a stream, those inside reliable ones included.
func addMessages(f *testing.F, stream [][]byte, header int) {
	var previous packet.Opcode
	var previousBody []byte
	var add func(messages []byte)
	add = func(messages []byte) {
		for op, body, rest, ok := wire.NextMessage(messages); ok; op, body, rest, ok = wire.NextMessage(rest) {
			f.Add(byte(op), body, byte(previous), previousBody)
			if previous, previousBody = op, body; op == wire.OpOrdered || op == wire.OpUnordered {
				add(body[2:])
			}
		}
	}
	for _, d := range stream {
		add(d[header:])
	}
}

// FuzzMessagesToPeer gets past the header and the framing, to calls, packets, input and reports.
func FuzzMessagesToPeer(f *testing.F) {
	game := fuzzedGame(f)
	addMessages(f, newSession(f, game, warmTicks+2).up[0], clientHeader)
	f.Add(byte(wire.OpReport), append(binary.AppendUvarint(nil, 1<<20|1), 4, 11, 0, 0x93, 1, 2, 1), byte(wire.OpGoodbye), []byte("\x04leftbye"))
	for _, trap := range msgpackTraps() {
		f.Add(byte(wire.OpCall), append([]byte{0, 1, 0, 0x94, 0xa0, 0x90}, trap...), byte(opNumber), trap)
	}
	f.Fuzz(func(t *testing.T, op byte, body []byte, nextOp byte, next []byte) {
		s := newSession(t, game, warmTicks)
		s.peers[0].Receive(following(s.up[0], 1, clientHeader, wire.AppendMessage(nil, packet.Opcode(op), body)), s.now)
		s.peers[0].Receive(following(s.up[0], 2, clientHeader, wire.AppendMessage(nil, packet.Opcode(nextOp), next)), s.now)
		s.finish(t)
	})
}

// FuzzMessagesToClient does the same for snapshots, states, codebooks, calls and answers.
func FuzzMessagesToClient(f *testing.F) {
	game := fuzzedGame(f)
	addMessages(f, newSession(f, game, warmTicks+2).down[0], serverHeader)
	f.Add(byte(wire.OpCodebook), []byte{1}, byte(wire.OpSnapshot), twoArrivalsOfOneNetID())
	f.Fuzz(func(t *testing.T, op byte, body []byte, nextOp byte, next []byte) {
		s := newSession(t, game, warmTicks)
		s.clients[0].Receive(following(s.down[0], 1, serverHeader, wire.AppendMessage(nil, packet.Opcode(op), body)), s.now)
		s.clients[0].Receive(following(s.down[0], 2, serverHeader, wire.AppendMessage(nil, packet.Opcode(nextOp), next)), s.now)
		s.finish(t)
	})
}

func twoArrivalsOfOneNetID() []byte {
	var w wire.BitWriter
	for range 2 {
		w.PutSmall(20) // the gap
		w.PutSmall(int(delta.OpArrive))
		for _, v := range []uint64{0, 100, 0, 0} { // generation, NetID, owner and components
			w.PutWide(v)
		}
	}
	return append(make([]byte, delta.HeaderSize), w.Bytes()...)
}

func FuzzHandshake(f *testing.F) {
	game := fuzzedGame(f)
	recorded := newSession(f, game, 4)
	for i, stream := range [][][]byte{recorded.up[0], recorded.down[0]} {
		reader := newRawEnd(i == 0, func() time.Duration { return 0 })
		for _, d := range stream {
			_ = reader.link.Deliver(d[[]int{clientHeader, serverHeader}[i]:], func(op packet.Opcode, body []byte, _ bool) error {
				if op == wire.OpHello || op == wire.OpWelcome {
					f.Add(bytes.Clone(body))
				}
				return nil
			})
		}
	}
	for _, trap := range msgpackTraps() {
		f.Add(slices.Concat([]byte{0x81}, packed("params"), trap))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		s := newSession(t, game, 0)
		client, server := newRawEnd(false, func() time.Duration { return 0 }), newRawEnd(true, func() time.Duration { return 0 })
		client.deliver, server.deliver = func(d []byte) { s.peers[0].Receive(d, 0) }, func(d []byte) { s.clients[0].Receive(d, 0) }
		body = body[:min(len(body), 1<<14)]
		if size := bytesAllocatedBy(func() { client.sendReliably(wire.OpHello, body); server.sendReliably(wire.OpWelcome, body) }); size > 8<<20 {
			t.Fatalf("%d bytes took %d", len(body), size)
		}
		s.finish(t)
	})
}
