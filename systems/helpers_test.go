package systems_test

import (
	"strings"
	"testing"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
	"github.com/haunt/haunt/systems"
)

const walkSpeed = 5

// Places in testdata/maps/yard.txt.
var (
	start   = components.Position{X: 2.5, Y: 2.5}
	doorway = components.Position{X: 7.5, Y: 3.5}
	inLava  = components.Position{X: 11.5, Y: 3.5}
	byLava  = components.Position{X: 9.5, Y: 3.5}
	inWater = components.Position{X: 3.5, Y: 5.5}
)

var (
	direct = nettest.Link{}
	slow   = nettest.Link{RTT: 200 * time.Millisecond}
	bad    = nettest.Link{RTT: 200 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.2, Duplicate: 0.1, Reorder: 0.1}
)

// adventurer is the body of everybody but the peer called "watcher".
func adventurer(joined netsync.Joined) []any {
	if joined.Name == "watcher" {
		return nil
	}
	return []any{
		start, components.Velocity{}, components.Collider{Radius: 0.3}, components.Steering{Speed: walkSpeed},
		components.InLiquid{}, components.Health{Points: 100, Max: 100}, components.Buffs{},
		components.Waypoint{X: start.X, Y: start.Y}, components.Inventory{},
	}
}

// yard is a simulation on the test map.
type yard struct {
	*nettest.Sim
	t testing.TB
}

// newYard runs the standard systems, players and the given bundles.
func newYard(t testing.TB, bundles ...func(*netsync.Game)) *yard {
	t.Helper()
	return newYardOf(t, append(bundles, systems.Standard, systems.Players(adventurer))...)
}

// newYardOf runs only the given bundles.
func newYardOf(t testing.TB, bundles ...func(*netsync.Game)) *yard {
	t.Helper()
	m := mustParse(t, yardText(t))
	return &yard{t: t, Sim: nettest.New(t, func(g *netsync.Game) {
		g.Radius = 24
		g.Use(bundles...)
		g.Start(func(w *ecs.World) { m.Spawn(w) })
	})}
}

func (y *yard) spawn(parts ...any) ecs.Entity {
	return y.World().Spawn(append([]any{components.NetGhost{}}, parts...)...)
}

func (y *yard) steps(n int) {
	for range n {
		y.Step()
	}
}

// until steps until the condition holds.
func (y *yard) until(what string, condition func() bool) {
	y.t.Helper()
	for n := 0; !condition(); n++ {
		if n == 900 {
			y.t.Fatalf("gave up waiting until %s", what)
		}
		y.Step()
	}
}

func (y *yard) put(e ecs.Entity, at components.Position) {
	get[components.Position](y, e).Force(at.X, at.Y)
}

// get returns a component of the server's world.
func get[T any](y *yard, e ecs.Entity) *T { return ecs.Get[T](y.World(), e) }

func count[T any](w *ecs.World) int {
	n := 0
	for range ecs.Each[T](w) {
		n++
	}
	return n
}

// player is a client, with its body in the server's world.
type player struct {
	*nettest.Player
	yard *yard
	body ecs.Entity
}

func (y *yard) join(name string, link nettest.Link) *player {
	y.t.Helper()
	return y.joinWith(nettest.PlayerConfig{Link: link, Client: netsync.ClientConfig{Name: name}})
}

func (y *yard) joinWith(config nettest.PlayerConfig) *player {
	y.t.Helper()
	p := &player{Player: y.JoinWith(config), yard: y}
	y.until("the player has joined", p.Synced)
	for e := range ecs.Each[components.Player](y.World()) {
		if get[components.NetGhost](y, e).Owner == p.PeerID() {
			p.body = e
		}
	}
	return p
}

// ghost returns the client's entity for one of the server's, or zero.
func (p *player) ghost(e ecs.Entity) ecs.Entity {
	id, _ := p.yard.Server().IDs().NetID(e)
	local, _ := p.ByNetID(id)
	return local
}

// seen returns the client's copy of a component of one of the server's entities.
func seen[T any](p *player, e ecs.Entity) *T { return ecs.Get[T](p.World(), p.ghost(e)) }

// awaitGhost is ghost for an entity that may still be on its way.
func (p *player) awaitGhost(e ecs.Entity) ecs.Entity {
	p.yard.t.Helper()
	if !e.IsZero() {
		p.yard.until("the ghost arrives", func() bool { return !p.ghost(e).IsZero() })
	}
	return p.ghost(e)
}

// ask makes a call on one of the server's entities, or on none, and waits for the outcome.
func (p *player) ask(on ecs.Entity, args any) error {
	p.yard.t.Helper()
	request := p.RequestOn(p.awaitGhost(on), args)
	p.yard.until("the answer comes", request.Done)
	return failure(request)
}

func failure(request *netsync.Request) error {
	_, err := request.Result()
	return err
}

func (p *player) must(on ecs.Entity, args any) {
	p.yard.t.Helper()
	if err := p.ask(on, args); err != nil {
		p.yard.t.Fatalf("%T%+v was refused: %v", args, args, err)
	}
}

func (p *player) refused(on ecs.Entity, args any, reason string) {
	p.yard.t.Helper()
	if err := p.ask(on, args); err == nil || !strings.Contains(err.Error(), reason) {
		p.yard.t.Fatalf("%T%+v: got %v, want a refusal with %q", args, args, err, reason)
	}
}

func (p *player) at() components.Position { return *get[components.Position](p.yard, p.body) }
func (p *player) dead() bool              { return get[components.Health](p.yard, p.body).Dead }

func (p *player) burning() bool {
	return get[components.Buffs](p.yard, p.body).Has(components.Burning)
}

func (p *player) kill() {
	ecs.Post(p.yard.World(), systems.Damage{Target: p.body, Amount: inf})
	p.yard.Step()
}

// send makes a call without waiting for its outcome.
func (p *player) send(on ecs.Entity, args any) { p.RequestOn(p.ghost(on), args) }

// walk holds a direction for some ticks.
func (p *player) walk(x, y float32, ticks int) {
	p.SetInput(components.Steer{X: x, Y: y})
	p.yard.steps(ticks)
	p.SetInput(components.Steer{})
}

// inbox collects the calls of one type that a client gets.
func inbox[T any](p *player) *[]T {
	var got []T
	netsync.Handle(p.Client, func(call netsync.Call[T]) { got = append(got, call.Args) })
	return &got
}

var nothing ecs.Entity
