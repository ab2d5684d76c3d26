package netsync_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/nettest"
)

func TestCallsRunExactlyOnce(t *testing.T) {
	const count = 400
	for seed := range uint64(4) {
		var notesIn inbox[Note]
		var memosIn inbox[Memo]
		var notesOut outbox[Note]
		var memosOut outbox[Memo]
		sim := nettest.NewWith(t, bundle(basics, notesIn.declare(netsync.ReliableOrdered), memosIn.declare(netsync.ReliableUnordered),
			notesOut.declare(netsync.ReliableOrdered), memosOut.declare(netsync.ReliableUnordered)), netsync.ServerConfig{Seed: seed})
		p := sim.JoinWith(nettest.PlayerConfig{Link: hostileWeather(), Client: netsync.ClientConfig{FirstSequence: math.MaxUint16 - 50}})
		notes, memos := callsTo[Note](p), callsTo[Memo](p)
		for n := range count {
			note := Note{N: n, Text: strings.Repeat("x", n%7*n)}
			succeeds(t, errors.Join(p.Call(note), p.Call(Memo{n})))
			notesOut.to(netsync.Everyone(), note)
			memosOut.to(netsync.Only(p.PeerID()), Memo{n})
			sim.Step()
		}
		sim.RunUntil(func() bool { return min(len(*notes), len(*memos), len(notesIn.got), len(memosIn.got)) >= count })
		sim.Run(3 * time.Second)
		for _, calls := range [][]netsync.Call[Note]{*notes, notesIn.got} {
			same(t, "ordered calls", numbersOf(calls), countUpTo(count))
		}
		for _, calls := range [][]netsync.Call[Memo]{*memos, memosIn.got} {
			same(t, "the loss left the unordered calls in order", slices.IsSorted(numbersOf(calls)), false)
			same(t, "unordered calls", slices.Sorted(slices.Values(numbersOf(calls))), countUpTo(count))
		}
		same(t, "the sender", notesIn.got[0].From, p.PeerID())
	}
}

func numbersOf[T Note | Memo](calls []netsync.Call[T]) (numbers []int) {
	for _, call := range calls {
		numbers = append(numbers, int(reflect.ValueOf(call.Args).FieldByName("N").Int()))
	}
	return numbers
}

func TestLostCallHoldsUpOnlyOrderedOnes(t *testing.T) {
	for mode, want := range map[netsync.Mode][]int{netsync.ReliableOrdered: {0, 1}, netsync.ReliableUnordered: {1, 0}, netsync.Unreliable: {1}} {
		var in inbox[Note]
		var out outbox[Note]
		sim := nettest.New(t, bundle(in.declare(mode), out.declare(mode)))
		p := sim.Join(wan())
		calls := callsTo[Note](p)
		for n, over := range []nettest.Link{blackout(), {RTT: 100 * time.Millisecond, Duplicate: 1}} {
			p.SetLink(over)
			succeeds(t, p.Call(Note{N: n}))
			out.to(netsync.Everyone(), Note{N: n})
			sim.Step()
		}
		sim.Run(2 * time.Second)
		same(t, "calls to the server", numbersOf(in.got), want)
		same(t, "calls to the client", numbersOf(*calls), want)
	}
}

// audienceCases joins three players, and gives each audience with the players that it is.
func audienceCases(sim *nettest.Sim) (players []*nettest.Player, audiences []netsync.Audience, want [][]int) {
	for i := range 3 {
		players = append(players, joinAtOrigin(sim, wan()))
		stateOf(sim, players[i]).Camera[0] = 15 * float64(i)
	}
	stateOf(sim, players[0]).Groups, stateOf(sim, players[2]).Groups = []components.Group{7}, []components.Group{3, 7}
	between := sim.World().Spawn(ghost{}, position{X: 22})
	audiences = []netsync.Audience{netsync.Everyone(), netsync.AllBut(players[0].PeerID()), netsync.Only(players[1].PeerID()),
		netsync.InGroup(7), netsync.Near(5, 0, 0, 10), netsync.Seeing(between), netsync.Only(99), netsync.Seeing(ecs.Entity{})}
	return players, audiences, [][]int{{0, 3, 4}, {0, 1, 2, 4, 5}, {0, 1, 3, 5}}
}

func TestCallReachesItsAudience(t *testing.T) {
	var out outbox[Note]
	sim := nettest.New(t, bundle(withRadius, out.declare(netsync.ReliableOrdered)))
	players, audiences, want := audienceCases(sim)
	var got []*[]netsync.Call[Note]
	for _, p := range players {
		got = append(got, callsTo[Note](p))
	}
	for n, audience := range audiences {
		out.to(audience, Note{N: n})
	}
	sim.Run(time.Second)
	for i := range players {
		same(t, fmt.Sprint("calls to player ", i), numbersOf(*got[i]), want[i])
	}
}

func TestEntityArgumentsAreConvertedForEachPeer(t *testing.T) {
	var in inbox[Note]
	var out outbox[Note]
	sim := nettest.New(t, bundle(withRadius, in.declare(netsync.ReliableOrdered), out.declare(netsync.ReliableOrdered)))
	near, busy, far, w := joinAtOrigin(sim, wan()), joinAtOrigin(sim, wan()), sim.Join(wan()), sim.World()
	for range 5 {
		w.Spawn(Counter{})
		w.Spawn(ghost{Owner: busy.PeerID(), Group: 1})
	}
	sim.AssertConverged()
	toNear, toBusy, toFar := callsTo[Note](near), callsTo[Note](busy), callsTo[Note](far)
	e := w.Spawn(ghost{}, position{})
	out.to(netsync.Everyone(), Note{About: e})
	out.on(e, Note{})
	sim.AssertConverged()
	for p, calls := range map[*nettest.Player][]netsync.Call[Note]{near: *toNear, busy: *toBusy} {
		copied := copyOf(sim, p, e)
		same(t, "the ghost's number differs from the server's", !copied.IsZero() && copied != e, true)
		same(t, "its calls", calls, []netsync.Call[Note]{{Args: Note{About: copied}}, {Entity: copied}})
		succeeds(t, p.CallOn(copied, Note{About: copied}))
	}
	same(t, "calls to a peer that cannot see it", *toFar, []netsync.Call[Note]{{}})
	sim.Run(time.Second)
	same(t, "calls to the server", len(in.got), 2)
	for _, call := range in.got {
		same(t, "the entities", []ecs.Entity{call.Entity, call.Args.About}, []ecs.Entity{e, e})
	}
	succeeds(t, near.Call(Note{About: near.World().Spawn(Counter{})}))
	sim.Run(time.Second)
	same(t, "an entity of the client's own", in.got[2].Args.About, ecs.Entity{})
}

func TestCallIsRefusedUnlessItsEntityQualifies(t *testing.T) {
	var in inbox[Note]
	in.answer = func(r netsync.Receiver[Note], call netsync.Call[Note]) { r.Reply(call, nil) }
	sim := nettest.New(t, bundle(basics, in.declare(netsync.ReliableOrdered, netsync.On[Counter](), netsync.OwnerOnly)))
	p, w := sim.Join(wan()), sim.World()
	cases := map[ecs.Entity]error{{}: netsync.ErrWrongEntity, w.Spawn(ghost{Owner: p.PeerID()}): netsync.ErrWrongEntity,
		w.Spawn(ghost{}, Counter{}): netsync.ErrNotOwner, w.Spawn(ghost{Owner: p.PeerID()}, Counter{}): nil}
	sim.AssertConverged()
	for e, want := range cases {
		request := p.RequestOn(copyOf(sim, p, e), Note{})
		sim.RunUntil(request.Done)
		if _, err := request.Result(); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	same(t, "calls run", len(in.got), 1)
	same(t, "refusals counted", p.Peer.Stats().Refused, 3)
	failsWith(t, p.Call(Memo{}), nil, "Memo", "netsync.ToServer")
}

func TestCallIsRefusedWhenItsEntityChangesAfterArrival(t *testing.T) {
	for want, change := range map[error]func(*ecs.World, ecs.Entity){
		netsync.ErrStaleID:     (*ecs.World).Despawn,
		netsync.ErrWrongEntity: ecs.Remove[Counter],
		netsync.ErrNotOwner:    func(w *ecs.World, e ecs.Entity) { ecs.Get[ghost](w, e).Owner = 0 },
	} {
		var in inbox[Note]
		sim := nettest.New(t, bundle(basics, in.declare(netsync.ReliableOrdered, netsync.On[Counter](), netsync.OwnerOnly)))
		p := sim.Join(wan())
		refusals, e := refusalsOf(p), sim.World().Spawn(ghost{Owner: p.PeerID()}, Counter{})
		sim.AssertConverged()
		succeeds(t, p.CallOn(copyOf(sim, p, e), Note{}))
		sim.Stall(200 * time.Millisecond)
		change(sim.World(), e)
		sim.Run(time.Second)
		same(t, fmt.Sprint("calls run and refused for ", want), []int{len(in.got), len(*refusals)}, []int{0, 1})
		failsWith(t, (*refusals)[0], want)
	}
}

func TestCallToClientsNeedsItsComponent(t *testing.T) {
	var out outbox[Note]
	var logged bytes.Buffer
	sim := nettest.NewWith(t, bundle(basics, out.declare(netsync.ReliableOrdered, netsync.On[Counter]())), netsync.ServerConfig{Logger: zerolog.New(&logged)})
	calls, w := callsTo[Note](sim.Join(wan())), sim.World()
	for n, e := range []ecs.Entity{{}, w.Spawn(ghost{}), w.Spawn(ghost{}, Counter{})} {
		out.on(e, Note{N: n})
	}
	sim.Run(time.Second)
	same(t, "calls", numbersOf(*calls), []int{2})
	same(t, "reports", strings.Count(logged.String(), "call Note was not sent"), 1)
}

func TestCallRateIsLimitedForEachPeer(t *testing.T) {
	var notes inbox[Note]
	var memos inbox[Memo]
	sim := nettest.New(t, bundle(notes.declare(netsync.ReliableOrdered, netsync.RateLimit(1, 3)), memos.declare(netsync.Unreliable)))
	p, other := sim.Join(wan()), sim.Join(wan())
	refusals := refusalsOf(p)
	for n := range 10 {
		succeeds(t, p.Call(Note{N: n}))
	}
	sim.Run(200 * time.Millisecond)
	succeeds(t, other.Call(Note{N: 10}))
	sim.Run(time.Second)
	succeeds(t, p.Call(Note{N: 11}))
	for n := range 400 {
		succeeds(t, p.Call(Memo{n}))
	}
	sim.Run(time.Second)
	same(t, "calls run", numbersOf(notes.got), []int{0, 1, 2, 10, 11})
	same(t, "refusals", len(*refusals), 7)
	failsWith(t, (*refusals)[0], netsync.ErrRateLimited, "Note")
	if n := len(memos.got); n < 300 || n > 320 {
		t.Errorf("%d of 400 calls ran under the default limit", n)
	}
}

func TestCallSeesStateOfItsTickOrTheOneBefore(t *testing.T) {
	for seed := range uint64(6) {
		var after outbox[Note]
		var before outbox[Memo]
		sim := nettest.NewWith(t, bundle(basics, after.declare(netsync.ReliableUnordered), before.declare(netsync.ReliableOrdered, netsync.BeforeState)),
			netsync.ServerConfig{Seed: seed})
		p, w := sim.Join(hostileWeather()), sim.World()
		a, b := w.Spawn(ghost{}, Counter{}), w.Spawn(ghost{}, Counter{}, Bag{Label: "0"})
		sim.Step()
		ran := 0
		netsync.Handle(p.Client, func(call netsync.Call[Note]) {
			if ran++; int(ecs.Get[Counter](p.World(), call.Entity).N) < call.Args.N {
				t.Fatalf("call %d saw older state", call.Args.N)
			}
		})
		netsync.Handle(p.Client, func(call netsync.Call[Memo]) {
			ran++
			same(t, "the counter before", int(ecs.Get[Counter](p.World(), call.Entity).N), call.Args.N-1)
			same(t, "the label before", ecs.Get[Bag](p.World(), call.Entity).Label, fmt.Sprint(call.Args.N-1))
		})
		for n := 1; n <= 100; n++ {
			w.Add(a, Counter{int32(n)})
			if w.Add(b, Counter{int32(n)}, Bag{Label: fmt.Sprint(n)}); n%5 == 0 {
				after.on(a, Note{N: n})
				before.on(b, Memo{n})
			}
			sim.Step()
		}
		sim.AssertConverged()
		sim.RunUntil(func() bool { return ran == 40 })
	}
}

func TestRequestEndsInReplyRefusalTimeoutOrUnknownOutcome(t *testing.T) {
	var in inbox[Note]
	sim := nettest.New(t, bundle(basics, in.declare(netsync.ReliableUnordered, netsync.Reply[Bag]())))
	var made ecs.Entity
	in.answer = func(r netsync.Receiver[Note], call netsync.Call[Note]) {
		switch call.Args.Text {
		case "reply":
			r.Reply(call, Bag{Crew: []ecs.Entity{made}})
		case "refuse":
			r.Refuse(call, "not today")
		case "flood":
			r.Reply(call, Bag{Label: strings.Repeat("x", 1<<17)})
		}
	}
	p := sim.JoinWith(nettest.PlayerConfig{Link: hostileWeather(), Client: netsync.ClientConfig{RequestTimeout: 5 * time.Second}})
	ask := func(text string) (any, error) {
		request, told := p.Request(Note{Text: text}), 0
		request.Then(func(any, error) { told++ })
		sim.RunUntil(request.Done)
		request.Then(func(any, error) { told++ })
		same(t, "callbacks", told, 2)
		return request.Result()
	}
	made = sim.World().Spawn(ghost{})
	reply, err := ask("reply")
	succeeds(t, err)
	same(t, "the reply", reply, any(Bag{Crew: []ecs.Entity{p.World().Entities()[0]}}))
	_, err = ask("refuse")
	failsWith(t, err, netsync.ErrRefused, "Note", "not today")
	_, err = ask("flood")
	failsWith(t, err, netsync.ErrTooLarge)
	start := sim.Now()
	_, err = ask("ignore")
	failsWith(t, err, netsync.ErrTimeout)
	same(t, "the wait", (sim.Now() - start).Round(time.Second), 5*time.Second)
	p.Peer.Close(netsync.Reason{Code: netsync.CodeShutdown})
	_, err = ask("reply")
	failsWith(t, err, netsync.ErrOutcomeUnknown, "shutdown")
	_, err = ask("reply")
	failsWith(t, err, ended(netsync.CodeShutdown))
}

func TestLargeCallIsFragmentedWhileOtherTrafficFlows(t *testing.T) {
	var notesIn inbox[Note]
	var memosIn inbox[Memo]
	var notesOut outbox[Note]
	var memosOut outbox[Memo]
	sim := nettest.New(t, bundle(basics, notesIn.declare(netsync.ReliableOrdered), memosIn.declare(netsync.ReliableUnordered),
		notesOut.declare(netsync.ReliableOrdered), memosOut.declare(netsync.ReliableUnordered)))
	small := func(d []byte) {
		if len(d) > wire.MaxDatagram {
			t.Fatalf("a datagram of %d bytes", len(d))
		}
	}
	p := sim.JoinWith(nettest.PlayerConfig{Link: nettest.Link{RTT: 100 * time.Millisecond, Loss: 0.1},
		Client: netsync.ClientConfig{Send: small}, Peer: netsync.PeerConfig{Send: small}})
	notes, memos, text := callsTo[Note](p), callsTo[Memo](p), strings.Repeat("0123456789", 6000)
	succeeds(t, errors.Join(p.Call(Note{Text: text}), p.Call(Memo{})))
	notesOut.to(netsync.Everyone(), Note{Text: text})
	memosOut.to(netsync.Everyone(), Memo{})
	sim.Step()
	sim.World().Spawn(ghost{})
	sim.RunUntil(func() bool { return len(*memos)+len(memosIn.got)+p.Stats().Ghosts == 3 })
	same(t, "large calls ahead of the small traffic", len(*notes)+len(notesIn.got), 0)
	sim.RunUntil(func() bool { return len(*notes)+len(notesIn.got) == 2 })
	same(t, "the texts are whole", (*notes)[0].Args.Text == text && notesIn.got[0].Args.Text == text, true)
	failsWith(t, p.Call(Note{Text: text + text}), netsync.ErrTooLarge, "Note", "65536")
}

func TestCallBeforeWelcomeRunsAfterJoining(t *testing.T) {
	var in inbox[Note]
	sim := nettest.New(t, in.declare(netsync.ReliableUnordered))
	p := sim.Connect(nettest.PlayerConfig{Link: hostileWeather()})
	in.answer = func(netsync.Receiver[Note], netsync.Call[Note]) {
		same(t, "it has joined", stateOf(sim, p) != nil, true)
	}
	succeeds(t, p.Call(Note{}))
	sim.RunUntil(func() bool { return len(in.got) == 1 })
}
