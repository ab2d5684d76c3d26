package netsync_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
	"github.com/haunt/haunt/netsync/packet"
)

const (
	opNumber = packet.FirstUser + iota
	opAbandon
	opUnknown
)

// numbers handles packets that hold one number, on either side.
type numbers struct {
	got     []int
	pending []func(netsync.PacketSender)
}

func (n *numbers) handle(p *netsync.Packet) {
	if v := p.Uint16(); p.Err() == nil {
		n.got = append(n.got, int(v))
	}
}

func (n *numbers) define(g *netsync.Game) {
	netsync.OnPacket(g, opNumber, func(*ecs.Setup) netsync.PacketHandler { return n.handle })
	netsync.OnPacket(g, opAbandon, func(*ecs.Setup) netsync.PacketHandler { return (*netsync.Packet).Abandon })
	g.Add(ecs.NewSystem("send.packets", func(s *ecs.Setup) ecs.Run {
		sender := netsync.SendPackets(s)
		return func(ecs.Tick) {
			for _, send := range n.pending {
				send(sender)
			}
			n.pending = nil
		}
	}))
}

func (n *numbers) send(audience netsync.Audience, mode netsync.Mode, op packet.Opcode, body []byte) {
	n.pending = append(n.pending, func(s netsync.PacketSender) { s.Send(audience, mode, op, body) })
}

func numbersTo(p *nettest.Player) *numbers {
	n := &numbers{}
	p.OnPacket(opNumber, n.handle)
	p.OnPacket(opAbandon, (*netsync.Packet).Abandon)
	return n
}

func numbered(n int) []byte {
	var w packet.Writer
	w.PutUint16(uint16(n))
	return w.Bytes()
}

// packetPair joins a player, and returns a function that sends one packet each way.
func packetPair(t *testing.T, over nettest.Link) (sim *nettest.Sim, p *nettest.Player, ends []*numbers, send func(netsync.Mode, packet.Opcode, []byte)) {
	server := &numbers{}
	sim = nettest.New(t, server.define)
	p = sim.Join(over)
	return sim, p, []*numbers{server, numbersTo(p)}, func(mode netsync.Mode, op packet.Opcode, body []byte) {
		succeeds(t, p.SendPacket(mode, op, body))
		server.send(netsync.Everyone(), mode, op, body)
	}
}

func TestPacketsKeepTheirMode(t *testing.T) {
	const count = 200
	for _, mode := range []netsync.Mode{netsync.ReliableOrdered, netsync.ReliableUnordered, netsync.Unreliable} {
		sim, _, ends, send := packetPair(t, hostileWeather())
		for n := range count {
			send(mode, opNumber, numbered(n))
			sim.Step()
		}
		sim.Run(5 * time.Second)
		for _, end := range ends {
			distinct := len(slices.Compact(slices.Sorted(slices.Values(end.got))))
			same(t, "packets, each at most once", len(end.got), distinct)
			same(t, "all arrived", distinct == count, mode != netsync.Unreliable)
			same(t, "many arrived", distinct > count/3, true)
			same(t, "they are in order", slices.IsSorted(end.got), mode != netsync.ReliableUnordered)
		}
	}
}

func TestPacketReachesItsAudience(t *testing.T) {
	var server numbers
	sim := nettest.New(t, bundle(withRadius, server.define))
	players, audiences, want := audienceCases(sim)
	var ends []*numbers
	for _, p := range players {
		ends = append(ends, numbersTo(p))
	}
	for n, audience := range audiences {
		server.send(audience, netsync.Unreliable, opNumber, numbered(n))
	}
	sim.Run(time.Second)
	for i, end := range ends {
		same(t, fmt.Sprint("packets to player ", i), end.got, want[i])
	}
}

func TestManyPacketsShareADatagram(t *testing.T) {
	sim, p, ends, send := packetPair(t, nettest.Link{})
	before := p.Peer.Stats()
	for n := range 100 {
		send(netsync.Unreliable, opNumber, numbered(n))
	}
	sim.Run(2 * sim.Server().Interval())
	after := p.Peer.Stats()
	same(t, "datagrams in two ticks", []uint64{after.DatagramsSent - before.DatagramsSent, after.DatagramsReceived - before.DatagramsReceived}, []uint64{2, 2})
	same(t, "packets", [][]int{ends[0].got, ends[1].got}, [][]int{countUpTo(100), countUpTo(100)})
}

func TestAbandonDropsOnlyTheUnreliableRestOfItsDatagram(t *testing.T) {
	sim, _, ends, send := packetPair(t, wan())
	send(netsync.Unreliable, opNumber, numbered(1))
	send(netsync.Unreliable, opAbandon, nil)
	send(netsync.Unreliable, opNumber, numbered(2))
	send(netsync.ReliableOrdered, opNumber, numbered(3))
	send(netsync.Unreliable, opNumber, numbered(4))
	sim.Step()
	send(netsync.Unreliable, opNumber, numbered(5))
	sim.Run(time.Second)
	same(t, "packets", [][]int{ends[0].got, ends[1].got}, [][]int{{1, 3, 5}, {1, 3, 5}})
}

func TestUnknownAndShortPacketsAreCountedAndHarmless(t *testing.T) {
	sim, p, ends, send := packetPair(t, wan())
	for _, mode := range []netsync.Mode{netsync.ReliableOrdered, netsync.Unreliable} {
		send(mode, opUnknown, numbered(1))
		send(mode, opNumber, []byte{1})
		send(mode, opNumber, numbered(2))
	}
	sim.World().Spawn(ghost{})
	sim.AssertConverged()
	same(t, "packets", [][]int{ends[0].got, ends[1].got}, [][]int{{2, 2}, {2, 2}})
	same(t, "dropped", []uint64{p.Peer.Stats().Dropped, p.Stats().Dropped}, []uint64{4, 4})
	failsWith(t, p.SendPacket(netsync.Unreliable, packet.FirstUser-1, nil), nil, "the framework's")
}

func TestMalformedDatagramIsCountedAndHarmless(t *testing.T) {
	sim := nettest.New(t, basics)
	p := sim.Join(wan())
	junk := [][]byte{nil, {1, 2, 3}, bytes.Repeat([]byte{0xff}, 100), make([]byte, 2000), {9, 0, 0, 0, 0, 0, 0, 200, 50}}
	for _, datagram := range junk {
		p.Peer.Receive(datagram, sim.Now())
		p.Receive(datagram, p.Now())
	}
	sim.World().Spawn(ghost{}, Counter{1})
	sim.AssertConverged()
	same(t, "dropped", []int{int(p.Peer.Stats().Dropped), int(p.Stats().Dropped)}, []int{len(junk), len(junk)})
}
