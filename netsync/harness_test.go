package netsync_test

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/internal/link"
	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/nettest"
	"github.com/haunt/haunt/netsync/packet"
)

// Note is a call for any purpose.
type Note struct {
	N     int
	Text  string
	About ecs.Entity
}

// Memo is a second call, for tests that need two modes.
type Memo struct{ N int }

func wan() nettest.Link { return nettest.Link{RTT: 100 * time.Millisecond} }

func blackout() nettest.Link { return nettest.Link{Loss: 1} }

func hostileWeather() nettest.Link {
	return nettest.Link{RTT: 150 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.3, Duplicate: 0.1, Reorder: 0.1}
}

func bundle(parts ...func(*netsync.Game)) func(*netsync.Game) {
	return func(g *netsync.Game) { g.Use(parts...) }
}

// outbox lets a test make the call T from a system, in the next tick.
type outbox[T any] struct{ pending []func(netsync.Sender[T]) }

func (o *outbox[T]) declare(mode netsync.Mode, options ...netsync.Option) func(*netsync.Game) {
	return func(g *netsync.Game) {
		netsync.ToClient[T](g, mode, options...)
		g.Add(ecs.NewSystem(ecs.Label(fmt.Sprintf("send.%T", *new(T))), func(s *ecs.Setup) ecs.Run {
			sender := netsync.Send[T](s)
			return func(ecs.Tick) {
				for _, send := range o.pending {
					send(sender)
				}
				o.pending = nil
			}
		}))
	}
}

func (o *outbox[T]) to(audience netsync.Audience, args T) {
	o.pending = append(o.pending, func(s netsync.Sender[T]) { s.To(audience, args) })
}

func (o *outbox[T]) on(e ecs.Entity, args T) {
	o.pending = append(o.pending, func(s netsync.Sender[T]) { s.On(e, netsync.Everyone(), args) })
}

// inbox collects the calls T that reach a system.
type inbox[T any] struct {
	got    []netsync.Call[T]
	answer func(netsync.Receiver[T], netsync.Call[T])
}

func (in *inbox[T]) declare(mode netsync.Mode, options ...netsync.Option) func(*netsync.Game) {
	return func(g *netsync.Game) {
		netsync.ToServer[T](g, mode, options...)
		g.Add(ecs.NewSystem(ecs.Label(fmt.Sprintf("receive.%T", *new(T))), func(s *ecs.Setup) ecs.Run {
			receiver := netsync.Receive[T](s)
			return func(ecs.Tick) {
				for call := range receiver.All() {
					if in.got = append(in.got, call); in.answer != nil {
						in.answer(receiver, call)
					}
				}
			}
		}))
	}
}

// collectEvents appends every event T to a list.
func collectEvents[T any](into *[]T) func(*netsync.Game) {
	return func(g *netsync.Game) {
		g.Add(ecs.NewSystem(ecs.Label(fmt.Sprintf("collect.%T", *new(T))), func(s *ecs.Setup) ecs.Run {
			events := ecs.Listen[T](s)
			return func(ecs.Tick) { *into = slices.AppendSeq(*into, events.All()) }
		}))
	}
}

func callsTo[T any](p *nettest.Player) *[]netsync.Call[T] {
	var calls []netsync.Call[T]
	netsync.Handle(p.Client, func(call netsync.Call[T]) { calls = append(calls, call) })
	return &calls
}

func refusalsOf(p *nettest.Player) *[]error {
	var refusals []error
	p.OnRefused(func(err *netsync.CallError) { refusals = append(refusals, err) })
	return &refusals
}

// diary is what a client's hooks saw, with ghosts named by NetID.
type diary struct{ lines []string }

func keepDiary(p *nettest.Player) *diary {
	d := &diary{}
	note := func(what string, e ecs.Entity) {
		id, _ := p.NetID(e)
		d.lines = append(d.lines, fmt.Sprint(what, " ", uint64(id)))
	}
	p.OnArrive(func(e ecs.Entity) { note("arrive", e) })
	p.OnChange(func(e ecs.Entity, component reflect.Type) { note(component.Name(), e) })
	p.OnDepart(func(e ecs.Entity, why netsync.Departure) {
		note([]string{netsync.LeftScope: "left", netsync.Destroyed: "destroyed"}[why], e)
	})
	return d
}

func (d *diary) withNotes(p *nettest.Player) *diary {
	netsync.Handle(p.Client, func(call netsync.Call[Note]) {
		id, _ := p.NetID(call.Entity)
		d.lines = append(d.lines, fmt.Sprint("call ", uint64(id)))
	})
	return d
}

// expect checks what was seen since it was last called.
func (d *diary) expect(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(d.lines, want) {
		t.Fatalf("the client saw %q, want %q", d.lines, want)
	}
	d.lines = nil
}

// copyOf returns a player's ghost of a server's entity, or the zero entity.
func copyOf(sim *nettest.Sim, p *nettest.Player, e ecs.Entity) ecs.Entity {
	id, _ := sim.Server().IDs().NetID(e)
	copied, _ := p.ByNetID(id)
	return copied
}

// seenBy returns a component of a player's ghost of a server's entity, or nil.
func seenBy[T any](sim *nettest.Sim, p *nettest.Player, e ecs.Entity) *T {
	return ecs.Get[T](p.World(), copyOf(sim, p, e))
}

func stateOf(sim *nettest.Sim, p *nettest.Player) *netsync.PeerState {
	return ecs.Resource[netsync.Peers](sim.World()).Get(p.Peer.ID())
}

// joinAtOrigin joins a player whose scope is centred on the origin.
func joinAtOrigin(sim *nettest.Sim, over nettest.Link) *nettest.Player {
	p := sim.Join(over)
	stateOf(sim, p).Camera = &[3]float64{}
	return p
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func failsWith(t *testing.T, err, kind error, mentions ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v %q", err, kind, mentions)
	}
	for _, word := range mentions {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("error %q does not mention %q", err, word)
		}
	}
}

func succeeds(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ended(code netsync.Code) error { return netsync.Reason{Code: code} }

func countUpTo(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i)
	}
	return numbers
}

// rawEnd is one end of a link that keeps to the framing and sends any message that a test likes.
type rawEnd struct {
	link    *link.Link
	deliver func(datagram []byte)
	now     func() time.Duration
	tick    uint64
}

func newRawEnd(server bool, now func() time.Duration) *rawEnd {
	return &rawEnd{link: link.New(link.Config{Server: server, MaxIncoming: 1 << 24, Rate: 1 << 24, FixedRate: true, Interval: time.Second}, now()), now: now}
}

func (r *rawEnd) hear(datagram []byte) { _, _, _ = r.link.Receive(datagram, r.now()) }

// send puts framed messages in one datagram.
func (r *rawEnd) send(messages []byte) {
	datagram := r.link.Fill(append(r.link.Begin(nil, r.tick, r.now()), messages...), wire.MaxDatagram, r.now())
	r.link.Finish(datagram, 0, link.Note{})
	r.deliver(datagram)
}

func (r *rawEnd) sendReliably(op packet.Opcode, body []byte) {
	for r.link.Queue(link.Ordered, wire.AppendMessage(nil, op, body), 0, nil, r.now()); r.link.Unsent() > 0; {
		r.send(nil)
	}
}

func dialRaw(sim *nettest.Sim) (*rawEnd, *netsync.Peer) {
	r := newRawEnd(false, sim.Now)
	peer := sim.Server().Accept(netsync.PeerConfig{Send: r.hear}, sim.Now())
	r.deliver = func(datagram []byte) { peer.Receive(datagram, sim.Now()) }
	return r, peer
}

func packed(value any) []byte {
	data, err := msgpack.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func joinRaw(sim *nettest.Sim) (*rawEnd, *netsync.Peer) {
	r, peer := dialRaw(sim)
	r.sendReliably(wire.OpHello, packed(map[string]any{"version": wire.Version}))
	sim.RunUntil(func() bool {
		r.send(nil)
		return peer.Playing()
	})
	return r, peer
}

// rawCall frames the game's first call to the server, with no request and no entity.
func rawCall(args []byte) []byte { return wire.AppendMessage(nil, wire.OpCall, []byte{0, 0, 0}, args) }

func bytesAllocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
