package netsync

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/delta"
)

// compiled is what NewGame derives from the registrations.
type compiled struct {
	schema        schema
	encodedSchema msgpack.RawMessage
	componentOf   map[reflect.Type]*componentSpec
	inputOf       map[reflect.Type]*inputSpec
	callOf        map[callKey]*callSpec
	inputWidths   []uint8       // of all inputs' words, then the view lag
	onClients     []*ecs.System // the predicted systems, each after the last
}

// schema is a game as the handshake describes it. Each list is in the order of names, and a
// place in a list is an id on the wire.
type schema struct {
	Components []declaration `msgpack:"components"`
	Inputs     []declaration `msgpack:"inputs"`
	ToServer   []declaration `msgpack:"toServer"`
	ToClient   []declaration `msgpack:"toClient"`
}

type declaration struct {
	Name   string      `msgpack:"name"`
	Type   *codec.Type `msgpack:"type"`
	Reply  *codec.Type `msgpack:"reply,omitempty"`
	traits `msgpack:",inline"`
}

type traits struct {
	Mode         Mode `msgpack:"mode,omitempty"`
	OwnerOnly    bool `msgpack:"ownerOnly,omitempty"`
	Interpolated bool `msgpack:"interpolated,omitempty"`
	// Exact says that the component has no float quantised for the owner or on a static entity, and
	// Predicted that predicted systems write it.
	Exact     bool `msgpack:"exact,omitempty"`
	Predicted bool `msgpack:"predicted,omitempty"`
	Reported  bool `msgpack:"reported,omitempty"`
}

func (n *named) declare(plan *codec.Plan) declaration {
	return declaration{Name: n.name, Type: plan.Type, traits: traits{OwnerOnly: n.flags&OwnerOnly != 0, Interpolated: n.flags&Interpolated != 0}}
}

func sortByName[S interface{ identity() *named }](specs []S) {
	slices.SortFunc(specs, func(a, b S) int { return cmp.Compare(a.identity().name, b.identity().name) })
}

func (g *Game) compile() {
	g.componentOf, g.inputOf, g.callOf = map[reflect.Type]*componentSpec{}, map[reflect.Type]*inputSpec{}, map[callKey]*callSpec{}
	sortByName(g.components)
	for i, spec := range g.components {
		spec.index, g.componentOf[spec.typ] = i, spec
	}
	if g.located == nil {
		locateBy(g, func(p *components.Position) (x, y, z float64) { return float64(p.X), float64(p.Y), 0 })
	}
	g.compileReports()
	g.compileInputs()
	g.compileCalls()
	g.checkSystems()
	for _, spec := range g.components {
		d := spec.declare(spec.plan)
		d.Exact, d.Predicted, d.Reported = spec.exact != nil, spec.written, spec.postReport != nil
		g.schema.Components = append(g.schema.Components, d)
	}
	var err error
	if g.encodedSchema, err = msgpack.Marshal(&g.schema); err != nil {
		g.fail("encoding the schema: %w", err)
	}
}

// checkSystems builds the schedules on spare worlds, and learns what predicted systems touch.
func (g *Game) checkSystems() {
	probe := &Server{game: g}
	whole, err := probe.newSchedule(0)
	if err != nil {
		g.errs = append(g.errs, err)
		return
	}
	// A client keeps the server's order, although the systems that settle it may be the server's alone.
	var earlier []ecs.Label
	for _, system := range whole.Systems() {
		if i := slices.IndexFunc(g.predicted, func(s *ecs.System) bool { return s.Name() == system.Name }); i >= 0 {
			g.onClients, earlier = append(g.onClients, g.predicted[i].With(ecs.After(earlier...))), append(earlier, system.Name)
		}
	}
	schedule, err := g.newClientSchedule(&prediction{})
	if err != nil {
		g.fail("the predicted systems alone: %w", err)
		return
	}
	for _, system := range schedule.Systems() {
		if system.Exclusive {
			g.fail("predicted system %q takes the whole world, so what it touches is unknown: use handles", system.Name)
		}
		for _, access := range system.Access {
			if spec := g.componentOf[access.Type]; spec != nil && access.Kind == ecs.ComponentState {
				spec.written = spec.written || access.Write
				spec.exact = spec.unrounded
			}
		}
	}
}

func (g *Game) newClientSchedule(p *prediction) (*ecs.Schedule, error) {
	w := ecs.NewWorld(ecs.Config{TickRate: g.TickRate})
	ecs.Attach(w, g)
	return ecs.NewSchedule(w, append(slices.Clone(g.onClients), p.subjectsSystem())...)
}

// ticksOnClients reports whether clients run an input timeline.
func (g *Game) ticksOnClients() bool { return len(g.inputs)+len(g.predicted)+len(g.reports) > 0 }

// newCoding returns a numbering of the components' words for one server or client.
func (g *Game) newCoding() *delta.Schema {
	list := make([]delta.Component, len(g.components))
	for i, spec := range g.components {
		list[i] = delta.Component{Plan: spec.plan, Exact: spec.exact, OwnerOnly: spec.flags&OwnerOnly != 0}
	}
	return delta.NewSchema(list)
}

// gameOf returns the game that a system is being set up for. A panic here is an error of NewGame.
func gameOf(s *ecs.Setup) *Game {
	g := ecs.Attached[Game](s)
	if g == nil {
		panic("it uses netsync, so it needs the world of a netsync server or client")
	}
	return g
}

// difference names the first way in which a client's schema is not the server's, or returns "".
func (client *schema) difference(server *schema) string {
	for _, list := range []struct {
		what           string
		client, server []declaration
	}{
		{"component", client.Components, server.Components}, {"input", client.Inputs, server.Inputs},
		{"call", client.ToServer, server.ToServer}, {"call", client.ToClient, server.ToClient},
	} {
		for i := range max(len(list.client), len(list.server)) {
			if i >= len(list.server) || i < len(list.client) && list.client[i].Name < list.server[i].Name {
				return fmt.Sprintf("%s %s is on the client and not on the server", list.what, list.client[i].Name)
			}
			if i >= len(list.client) || list.client[i].Name != list.server[i].Name {
				return fmt.Sprintf("%s %s is on the server and not on the client", list.what, list.server[i].Name)
			}
			ours, theirs := list.client[i], list.server[i]
			if d := cmp.Or(codec.Difference(ours.Name, ours.Type, theirs.Type), codec.Difference(ours.Name+"'s reply", ours.Reply, theirs.Reply)); d != "" {
				return list.what + " " + d
			}
			if ours.traits != theirs.traits {
				return fmt.Sprintf("%s %s is %+v on the client and %+v on the server", list.what, ours.Name, ours.traits, theirs.traits)
			}
		}
	}
	return ""
}
