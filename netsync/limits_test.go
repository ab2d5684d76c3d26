package netsync_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/nettest"
	"github.com/haunt/haunt/netsync/packet"
)

// withBystander runs a test beside a well-behaved player, who must miss no tick because of it.
func withBystander(t *testing.T, limits netsync.Limits, define func(*netsync.Game), test func(sim *nettest.Sim, logged *bytes.Buffer)) {
	t.Helper()
	var logged bytes.Buffer
	sim := nettest.NewWith(t, bundle(withRadius, define), netsync.ServerConfig{Limits: limits, Logger: zerolog.New(&logged)})
	bystander, w := sim.Join(nettest.Link{}), sim.World()
	e := w.Spawn(ghost{Owner: bystander.PeerID()}, Secret{})
	sim.Step()
	bystander.OnFrame = func() {
		secret := ecs.Get[Secret](w, e)
		same(t, "the bystander's state", seenBy[Secret](sim, bystander, e), secret)
		secret.Code++
	}
	test(sim, &logged)
	succeeds(t, bystander.Err())
}

// endsWithin steps until a peer has ended, and checks the time that it took and the reason.
func endsWithin(t *testing.T, sim *nettest.Sim, peer *netsync.Peer, limit time.Duration, code netsync.Code, mentions ...string) {
	t.Helper()
	start := sim.Now()
	sim.RunUntil(func() bool { return peer.Reason().Code != "" })
	failsWith(t, peer.Reason(), ended(code), mentions...)
	if took := sim.Now() - start; took > limit {
		t.Fatalf("it took %v", took)
	}
	sim.RunUntil(peer.Done)
}

func TestSilentSideTimesOut(t *testing.T) {
	withBystander(t, netsync.Limits{Timeout: 3 * time.Second}, basics, func(sim *nettest.Sim, _ *bytes.Buffer) {
		p := sim.JoinWith(nettest.PlayerConfig{Client: netsync.ClientConfig{Timeout: 4 * time.Second}})
		p.SetLink(blackout())
		sim.Run(2900 * time.Millisecond)
		endsWithin(t, sim, p.Peer, 200*time.Millisecond, netsync.CodeTimeout, "silent for 3s")
		failsWith(t, p.Err(), ended(netsync.CodeTimeout), "silent for 4s")
	})
}

func TestUnfinishedHandshakeTimesOut(t *testing.T) {
	withBystander(t, netsync.Limits{HandshakeTimeout: time.Second}, basics, func(sim *nettest.Sim, _ *bytes.Buffer) {
		_, peer := dialRaw(sim)
		endsWithin(t, sim, peer, 1100*time.Millisecond, netsync.CodeTimeout, "handshake", "1s")
	})
}

func TestPeerThatStopsReadingIsDroppedWithBoundedQueue(t *testing.T) {
	const limit = 100 << 10
	var out outbox[Note]
	withBystander(t, netsync.Limits{QueuedBytes: limit, Timeout: 10 * time.Second}, out.declare(netsync.ReliableOrdered), func(sim *nettest.Sim, _ *bytes.Buffer) {
		flooded, idle := sim.Join(wan()), sim.Join(wan())
		flooded.SetLinks(wan(), blackout())
		idle.SetLinks(wan(), blackout())
		sim.RunUntil(func() bool {
			out.to(netsync.Only(flooded.PeerID()), Note{Text: strings.Repeat("x", 1000)})
			if queued := flooded.Peer.Stats().QueuedBytes; queued > limit+2000 {
				t.Fatalf("%d bytes are queued", queued)
			}
			return flooded.Peer.Done()
		})
		failsWith(t, flooded.Peer.Reason(), ended(netsync.CodeLimit), "102400 bytes")
		endsWithin(t, sim, idle.Peer, 10*time.Second, netsync.CodeTimeout, "acknowledged nothing")
	})
}

func TestTinyMessagesCountForTheMemoryThatTheyTake(t *testing.T) {
	const limit = 100 << 10
	withBystander(t, netsync.Limits{QueuedBytes: limit}, new(inbox[Note]).declare(netsync.ReliableOrdered), func(sim *nettest.Sim, _ *bytes.Buffer) {
		raw, peer := joinRaw(sim)
		for range 20 { // 4,000 refusals of five bytes each, and of 100 in memory
			raw.send(bytes.Repeat(wire.AppendMessage(nil, wire.OpCall, []byte{0, 0, 1}), 200))
		}
		endsWithin(t, sim, peer, 100*time.Millisecond, netsync.CodeLimit, "waiting for the client")
	})
}

func TestUnreliableMessagesExpireDuringBlackout(t *testing.T) {
	var out outbox[Note]
	withBystander(t, netsync.Limits{QueuedBytes: 50 << 10}, out.declare(netsync.Unreliable), func(sim *nettest.Sim, _ *bytes.Buffer) {
		p := sim.Join(wan())
		p.SetLink(blackout())
		for range 600 {
			out.to(netsync.Only(p.PeerID()), Note{Text: strings.Repeat("x", 200)})
			out.to(netsync.Only(p.PeerID()), Note{Text: strings.Repeat("x", 600)})
			sim.Step()
		}
		same(t, "the reason that it ended for", p.Peer.Reason(), netsync.Reason{})
		p.SetLink(wan())
		sim.Run(time.Second)
		if stats := p.Peer.Stats(); stats.Expired < 1000 || stats.QueuedBytes > 0 {
			t.Errorf("%d expired, and %d bytes are queued", stats.Expired, stats.QueuedBytes)
		}
	})
}

func TestCallsDoNotPileUpWithoutBoundWhilePaused(t *testing.T) {
	sim := nettest.NewWith(t, new(inbox[Note]).declare(netsync.ReliableOrdered), netsync.ServerConfig{Limits: netsync.Limits{QueuedBytes: 50 << 10}})
	p, quiet := sim.Join(wan()), sim.Join(wan())
	for range 1200 {
		_ = p.Call(Note{Text: strings.Repeat("x", 500)})
		sim.Stall(sim.Server().Interval())
		sim.Server().Idle(sim.Now())
	}
	failsWith(t, p.Err(), ended(netsync.CodeLimit), "51200")
	succeeds(t, quiet.Err())
}

func TestCallPastCallBytesIsRefusedByName(t *testing.T) {
	var in inbox[Note]
	var out outbox[Note]
	withBystander(t, netsync.Limits{CallBytes: 100}, bundle(in.declare(netsync.ReliableOrdered), out.declare(netsync.ReliableOrdered)), func(sim *nettest.Sim, logged *bytes.Buffer) {
		p, large := sim.Join(wan()), Note{Text: strings.Repeat("x", 100)}
		calls := callsTo[Note](p)
		failsWith(t, p.Call(large), netsync.ErrTooLarge, "Note", "100 is the most")
		failsWith(t, p.SendPacket(netsync.Unreliable, packet.FirstUser, make([]byte, 101)), netsync.ErrTooLarge)
		out.to(netsync.Everyone(), large)
		out.to(netsync.Everyone(), Note{N: 1})

		raw, peer := joinRaw(sim)
		raw.send(rawCall(packed([]any{0, large.Text, 0})))
		sim.Run(time.Second)
		same(t, "calls refused and run", []int{int(peer.Stats().Refused), len(in.got)}, []int{1, 0})
		same(t, "calls to the client", numbersOf(*calls), []int{1})
		same(t, "reports", strings.Count(logged.String(), "call Note was not sent: it is larger than Limits.CallBytes"), 1)
		raw.sendReliably(wire.OpCall, make([]byte, 10000))
		endsWithin(t, sim, peer, 0, netsync.CodeLimit, "a message of 10003 bytes")
	})
}

func TestEntityPastEntityBytesKeepsItsLastValue(t *testing.T) {
	withBystander(t, netsync.Limits{EntityBytes: 100}, basics, func(sim *nettest.Sim, logged *bytes.Buffer) {
		p, w, long := sim.Join(wan()), sim.World(), strings.Repeat("x", 200)
		e := w.Spawn(ghost{})
		for n, c := range []struct{ label, want string }{{long, ""}, {"fits", "fits"}, {long, "fits"}, {"again", "again"}} {
			w.Add(e, Bag{Label: c.label}, Counter{int32(n)})
			sim.Run(time.Second)
			same(t, "the label and the counter", []any{seenBy[Bag](sim, p, e).Label, int(seenBy[Counter](sim, p, e).N)}, []any{c.want, n})
		}
		same(t, "reports", strings.Count(logged.String(), "Bag makes its entity larger than Limits.EntityBytes"), 1)
	})
}

func TestBytesPastReceiveRateAreNotRead(t *testing.T) {
	withBystander(t, netsync.Limits{ReceiveRate: 5000}, basics, func(sim *nettest.Sim, _ *bytes.Buffer) {
		raw, peer := joinRaw(sim)
		for range 60 {
			raw.send(wire.AppendMessage(nil, 200, make([]byte, 1000)))
			sim.Step()
		}
		if stats := peer.Stats(); stats.BytesReceived > 15100 || stats.BytesReceived < 13000 || !peer.Playing() {
			t.Errorf("%d bytes were read in two seconds, and the peer ended with %q", stats.BytesReceived, peer.Reason())
		}
	})
}

func TestPacketsPastPacketRateAreDroppedOrEndThePeer(t *testing.T) {
	handled := 0
	withBystander(t, netsync.Limits{PacketRate: 10}, func(g *netsync.Game) {
		netsync.OnPacket(g, packet.FirstUser, func(*ecs.Setup) netsync.PacketHandler { return func(*netsync.Packet) { handled++ } })
	}, func(sim *nettest.Sim, _ *bytes.Buffer) {
		p := sim.Join(wan())
		for _, mode := range []netsync.Mode{netsync.Unreliable, netsync.ReliableOrdered} {
			for range 80 {
				succeeds(t, p.SendPacket(mode, packet.FirstUser, nil))
			}
			if sim.Run(200 * time.Millisecond); mode == netsync.Unreliable {
				same(t, "packets handled and dropped", []int{handled, int(p.Peer.Stats().Dropped)}, []int{50, 30})
			}
		}
		failsWith(t, p.Err(), ended(netsync.CodeLimit), "10 packets a second")
	})
}

func TestOversizedHelloIsRefused(t *testing.T) {
	for _, size := range []int{5000, 100000} {
		sim := nettest.New(t, basics)
		p := sim.Connect(nettest.PlayerConfig{Client: netsync.ClientConfig{Params: map[string]string{"a": strings.Repeat("x", size)}}})
		sim.Run(time.Second)
		failsWith(t, p.Err(), ended(netsync.CodeLimit), "is the most")
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	game, err := netsync.NewGame(basics)
	succeeds(t, err)
	for _, config := range []netsync.ServerConfig{{Budget: 599}, {Limits: netsync.Limits{Timeout: -1}}, {Limits: netsync.Limits{CallBytes: 9 << 20}}} {
		_, err := netsync.NewServer(game, config)
		failsWith(t, err, nil)
	}
}

// msgpackTraps claim far more than their bytes hold.
func msgpackTraps() map[string][]byte {
	return map[string][]byte{
		"a huge array":                  {0xdd, 0x7f, 0xff, 0xff, 0xff},
		"a huge map":                    {0xdf, 0x7f, 0xff, 0xff, 0xff},
		"a huge string":                 {0xdb, 0x7f, 0xff, 0xff, 0xff},
		"huge bytes":                    {0xc6, 0x7f, 0xff, 0xff, 0xff},
		"a huge extension":              {0xc9, 0x7f, 0xff, 0xff, 0xff, 1},
		"a huge map under an extension": {0xc7, 5, 1, 0xdf, 0x7f, 0xff, 0xff, 0xff},
		"deep arrays":                   append(bytes.Repeat([]byte{0x91}, 900), 0),
	}
}

func TestClaimedLengthsAndDepthsAllocateNothing(t *testing.T) {
	const modest = 100 << 10
	var in inbox[Bag]
	sim := nettest.New(t, in.declare(netsync.ReliableOrdered, netsync.RateLimit(1000, 1000)))
	game, err := netsync.NewGame(basics)
	succeeds(t, err)
	caller, joined := joinRaw(sim)
	for name, trap := range msgpackTraps() {
		check := func(where string, send func()) {
			if size := bytesAllocatedBy(send); size > modest {
				t.Errorf("%s in %s took %d bytes", name, where, size)
			}
		}
		for _, key := range []string{"params", "name", "schema", "unknown"} {
			body := slices.Concat([]byte{0x82}, packed("version"), packed(wire.Version), packed(key), trap)
			raw, peer := dialRaw(sim)
			check("a hello's "+key, func() { raw.sendReliably(wire.OpHello, body) })
			if !errors.Is(peer.Reason(), ended(netsync.CodeProtocol)) {
				t.Errorf("%s in a hello's %s gave %q", name, key, peer.Reason())
			}

			server, client := newRawEnd(true, sim.Now), netsync.NewClient(game, netsync.ClientConfig{Send: func([]byte) {}}, 0)
			server.deliver = func(d []byte) { client.Receive(d, 0) }
			check("a welcome's "+key, func() { server.sendReliably(wire.OpWelcome, body) })
			failsWith(t, client.Err(), ended(netsync.CodeProtocol), "msgpack")
		}
		for field := range 4 {
			fields := [][]byte{{0x94}, {0xa0}, {0x90}, {0x80}, {0x90}}
			fields[1+field] = trap
			check("a call", func() { caller.send(rawCall(slices.Concat(fields...))) })
		}
		sim.Step()
	}
	same(t, "calls refused and run", []int{int(joined.Stats().Refused), len(in.got)}, []int{4 * len(msgpackTraps()), 0})
	same(t, "the caller plays on", joined.Playing(), true)
}

func TestHelloMayHaveUnknownKeys(t *testing.T) {
	raw, peer := dialRaw(nettest.New(t, basics))
	raw.sendReliably(wire.OpHello, packed(map[string]any{"version": wire.Version, "future": []any{1, map[string]any{"a": 2}}}))
	same(t, "the reason that it ended for", peer.Reason(), netsync.Reason{})
}
