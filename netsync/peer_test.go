package netsync_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/nettest"
)

func TestSystemsHearOfJoiningAndLeaving(t *testing.T) {
	var joined []netsync.Joined
	var left []netsync.Left
	var in inbox[Note]
	sim := nettest.New(t, bundle(collectEvents(&joined), collectEvents(&left), in.declare(netsync.ReliableOrdered)))
	params := map[string]string{"team": "red"}
	p := sim.JoinWith(nettest.PlayerConfig{Link: wan(), Client: netsync.ClientConfig{Name: "a" + strings.Repeat("é", 50), Params: params},
		Peer: netsync.PeerConfig{Identity: "user-1"}})
	same(t, "Joined", joined, []netsync.Joined{{Peer: p.PeerID(), Name: "a" + strings.Repeat("é", 31), Identity: "user-1", Params: params}})
	succeeds(t, p.Call(Note{}))
	p.Close()
	sim.RunUntil(func() bool { return len(in.got) == 1 })
	same(t, "Left in the tick of its last call", left, nil)
	sim.Run(time.Second)
	same(t, "Left", left, []netsync.Left{{Peer: p.PeerID(), Identity: "user-1", Reason: netsync.Reason{Code: netsync.CodeLeft}}})
	same(t, "peers", len(sim.Server().Peers())+ecs.Resource[netsync.Peers](sim.World()).Len(), 0)
}

func TestEnteredScopeIsToldForEachEntry(t *testing.T) {
	var entered []netsync.EnteredScope
	sim := nettest.New(t, bundle(withRadius, collectEvents(&entered)))
	e := sim.World().Spawn(ghost{}, position{})
	sim.Run(time.Second)
	p := joinAtOrigin(sim, wan())
	for _, x := range []float32{1, 2, 50, 3} {
		sim.World().Add(e, position{X: x})
		sim.Run(time.Second)
	}
	same(t, "events", entered, slices.Repeat([]netsync.EnteredScope{{Peer: p.PeerID(), Entity: e}}, 2))
}

func TestKickGivesBothSidesTheReason(t *testing.T) {
	var left []netsync.Left
	sim := nettest.New(t, collectEvents(&left))
	p, other := sim.Join(hostileWeather()), sim.Join(wan())
	ecs.Post(sim.World(), netsync.Kick{Peer: p.PeerID(), Reason: "rude"})
	sim.RunUntil(p.Peer.Done)
	want := netsync.Reason{Code: netsync.CodeKicked, Text: "rude"}
	same(t, "the reasons", []error{p.Err(), p.Peer.Reason(), left[0].Reason, other.Err()}, []error{want, want, want, nil})
}

func TestEndedPeerMayAcknowledgeCallOnEntityThatIsGone(t *testing.T) {
	var out outbox[Note]
	sim := nettest.New(t, bundle(basics, out.declare(netsync.ReliableOrdered)))
	p, w := sim.Join(nettest.Link{RTT: 300 * time.Millisecond}), sim.World()
	calls, e := callsTo[Note](p), w.Spawn(ghost{}, Counter{})
	out.on(e, Note{})
	sim.Step()
	p.Peer.Close(netsync.Reason{Code: netsync.CodeKicked})
	w.Despawn(e)
	sim.RunUntil(p.Peer.Done)
	same(t, "calls", len(*calls), 1)
}

func TestRegistrationOrderDoesNotMatter(t *testing.T) {
	parts := []func(*netsync.Game){basics, new(inbox[Note]).declare(netsync.Unreliable), new(inbox[Memo]).declare(netsync.Unreliable)}
	sim := nettest.New(t, bundle(parts...))
	sim.JoinWith(nettest.PlayerConfig{Define: func(g *netsync.Game) {
		netsync.Replicate[Bag](g)
		netsync.Replicate[Link](g)
		g.Use(parts[2], parts[1], parts[0])
	}})
	sim.World().Spawn(ghost{}, Counter{3}, Bag{Label: "a"}, position{X: 1})
	sim.AssertConverged()
}

func counterLike[T any](g *netsync.Game) { netsync.Replicate[T](g, netsync.Named("Counter")) }

func TestDifferentGameIsRefusedByFieldAndNeverJoins(t *testing.T) {
	for want, define := range map[string]func(*netsync.Game){
		"Counter.N is int bits=64 on the client and int bits=32 on the server": counterLike[struct{ N int64 }],
		"Counter.M is bool on the client and absent on the server": counterLike[struct {
			N int32
			M bool
		}],
		"Counter.N is absent on the client":                        counterLike[struct{}],
		"component Counter is on the server and not on the client": func(*netsync.Game) {},
		"component Bag is on the client and not on the server":     basics,
		"OwnerOnly:true":  func(g *netsync.Game) { netsync.Replicate[Counter](g, netsync.OwnerOnly) },
		"tick rate is 60": func(g *netsync.Game) { counterLike[Counter](g); g.TickRate = 60 },
	} {
		var joined []netsync.Joined
		sim := nettest.New(t, bundle(counterLike[Counter], collectEvents(&joined)))
		p := sim.Connect(nettest.PlayerConfig{Link: wan(), Define: define})
		sim.Run(time.Second)
		failsWith(t, p.Err(), ended(netsync.CodeMismatch), want)
		failsWith(t, p.Peer.Reason(), ended(netsync.CodeMismatch), want)
		same(t, "Joined", joined, nil)
	}
}

func TestOtherProtocolVersionIsRefused(t *testing.T) {
	raw, peer := dialRaw(nettest.New(t, basics))
	raw.sendReliably(wire.OpHello, packed(map[string]any{"version": 99}))
	failsWith(t, peer.Reason(), ended(netsync.CodeMismatch), "protocol 99")
}

func TestIDsConvertBothWaysOnBothSides(t *testing.T) {
	sim := nettest.New(t, withRadius)
	p, w, ids := joinAtOrigin(sim, wan()), sim.World(), sim.Server().IDs()
	plain, far, e := w.Spawn(Counter{}), w.Spawn(ghost{}, position{X: 50}), w.Spawn(ghost{ID: 777}, position{})
	sim.AssertConverged()
	copied := p.World().Entities()[0]
	both := func(value any, err error) any {
		t.Helper()
		succeeds(t, err)
		return value
	}
	netID, ghostID := both(ids.NetID(e)).(components.NetID), both(ids.GhostID(p.PeerID(), e)).(netsync.GhostID)
	same(t, "the NetID, which only the server assigns", []components.NetID{netID, ecs.Get[ghost](w, e).ID}, []components.NetID{2, 2})
	same(t, "the server's entity", []any{both(ids.ByNetID(netID)), both(ids.ByGhostID(p.PeerID(), ghostID))}, []any{e, e})
	same(t, "the client's entity", []any{both(p.ByNetID(netID)), both(p.ByGhostID(ghostID))}, []any{copied, copied})
	same(t, "the client's ids", []any{both(p.NetID(copied)), both(p.GhostID(copied))}, []any{netID, ghostID})

	errOf := func(_ any, err error) error { return err }
	local := p.World().Spawn(Counter{})
	for _, err := range []error{errOf(ids.NetID(plain)), errOf(ids.NetID(ecs.Entity{})), errOf(ids.GhostID(p.PeerID(), far)), errOf(ids.GhostID(99, e)),
		errOf(p.NetID(local)), errOf(p.GhostID(local)), errOf(p.GhostID(ecs.Entity{}))} {
		failsWith(t, err, netsync.ErrNoID)
	}
	w.Despawn(e)
	sim.AssertConverged()
	successor := w.Spawn(ghost{}, position{})
	sim.AssertConverged()
	current := both(ids.GhostID(p.PeerID(), successor)).(netsync.GhostID)
	same(t, "the successor's index", current.Index, ghostID.Index)
	for _, id := range []netsync.GhostID{ghostID, {}, {Index: 1 << 20, Generation: current.Generation}, {Index: math.MaxUint32, Generation: math.MaxUint32}} {
		failsWith(t, errOf(ids.ByGhostID(p.PeerID(), id)), netsync.ErrStaleID)
		failsWith(t, errOf(p.ByGhostID(id)), netsync.ErrStaleID)
	}
	failsWith(t, errOf(ids.ByNetID(netID)), netsync.ErrStaleID)
	failsWith(t, errOf(p.ByNetID(netID)), netsync.ErrStaleID)
	p.Peer.Close(netsync.Reason{})
	failsWith(t, errOf(ids.ByGhostID(p.PeerID(), current)), netsync.ErrStaleID)
}

func TestHighWaterMarkOnlyRises(t *testing.T) {
	sim := nettest.New(t, basics)
	server := sim.Server()
	succeeds(t, server.SetNetIDHighWater(1000))
	p := sim.Join(wan())
	d := keepDiary(p)
	sim.World().Spawn(ghost{})
	sim.AssertConverged()
	same(t, "the mark", server.NetIDHighWater(), 1001)
	failsWith(t, server.SetNetIDHighWater(1000), nil, "1001")
	failsWith(t, server.SetNetIDHighWater(math.MaxUint64), nil)
	succeeds(t, server.SetNetIDHighWater(1<<52))
	sim.World().Spawn(ghost{})
	sim.AssertConverged()
	d.expect(t, "arrive 1001", fmt.Sprint("arrive ", uint64(1<<52+1)))
}

func TestClientCannotClaimTheServersReasons(t *testing.T) {
	sim := nettest.New(t, basics)
	for claimed, want := range map[netsync.Code]netsync.Code{netsync.CodeMoved: netsync.CodeLeft, netsync.CodeFailed: netsync.CodeLeft, "bored": "bored"} {
		p := sim.Join(wan())
		p.CloseWith(netsync.Reason{Code: claimed, Text: "bye"})
		sim.RunUntil(p.Peer.Done)
		same(t, "the reason", p.Peer.Reason(), netsync.Reason{Code: want, Text: "bye"})
	}
}
