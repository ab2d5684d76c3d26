package netsync

import (
	"encoding/binary"
	"reflect"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/link"
	"github.com/haunt/haunt/netsync/internal/mirror"
	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/packet"
)

// ClientAuthority lets an entity's owner decide the components given to [Report]. Add it, remove
// it or change the owner at any time: each raises their jump fields, so that reports already on
// their way are discarded. When the owner leaves, the entity goes back to the server.
type ClientAuthority struct{}

// Reported is the event of an owner reporting a component. It comes from the present owner, is
// finite, and echoes the present jump field. A system checks that it is plausible and applies it,
// or corrects the client by raising the jump field.
type Reported[T any] struct {
	From   components.PeerID
	Entity ecs.Entity
	Value  T
	// Tick is the tick that the client says it is for.
	Tick uint64
}

// Report lets the owner of an entity with [ClientAuthority] report its T, which must be
// replicated and have a jump field. The client sends what is in its world in each tick in which
// that differs from the server's, and takes the server's value only when the jump field changes.
func Report[T any](g *Game) {
	Replicate[ClientAuthority](g, OwnerOnly)
	if g.reports == nil {
		g.reports = map[reflect.Type]func(*ecs.World, *entry){}
	}
	g.reports[reflect.TypeFor[T]()] = func(w *ecs.World, e *entry) {
		ghost, spec := ecs.Get[components.NetGhost](w, e.entity), g.components[e.index]
		present := spec.address(w, e.entity)
		if ghost != nil && ghost.Owner == e.peer && ecs.Has[ClientAuthority](w, e.entity) && present != nil && !spec.plan.Jumped(present, e.value) {
			ecs.Post(w, Reported[T]{From: e.peer, Entity: e.entity, Value: *(*T)(e.value), Tick: e.request})
		}
	}
}

func (g *Game) compileReports() {
	for typ, post := range g.reports {
		spec := g.componentOf[typ]
		if spec == nil || len(spec.plan.Jumps) == 0 {
			g.fail(`Report[%v]: it must be replicated, and have an integer field tagged net:"jump"`, typ)
			continue
		}
		spec.postReport, spec.exact = post, spec.unrounded
	}
}

// delegated is on the server's entities whose owner had authority at the last snapshot.
type delegated struct{ To components.PeerID }

// watchAuthority returns the part of the replication system that follows changes of authority.
func (s *Server) watchAuthority(setup *ecs.Setup) func() {
	ghosts, records := ecs.Read[components.NetGhost](setup), ecs.Read[delegated](setup)
	granted, revoked := setup.Query(ghosts, ecs.With[ClientAuthority]()), setup.Query(records, ecs.Without[ClientAuthority]())
	return func() {
		var changed []ecs.Entity
		for row := range granted.Rows() {
			owner, record := ghosts.At(row).Owner, records.Maybe(row)
			if record == nil || record.To != owner || owner != 0 && s.states.Get(owner) == nil {
				changed = append(changed, row.Entity())
			}
		}
		for row := range revoked.Rows() {
			changed = append(changed, row.Entity())
		}
		for _, e := range changed {
			s.handOver(e)
		}
	}
}

func (s *Server) handOver(e ecs.Entity) {
	w := s.world
	for _, spec := range s.game.components {
		if value := spec.address(w, e); value != nil && spec.postReport != nil {
			spec.plan.Jump(value)
		}
	}
	switch ghost := ecs.Get[components.NetGhost](w, e); {
	case !ecs.Has[ClientAuthority](w, e):
		w.Remove(e, delegated{})
	case ghost.Owner != 0 && s.states.Get(ghost.Owner) == nil:
		ghost.Owner = 0
		w.Remove(e, delegated{}, ClientAuthority{})
	default:
		w.Add(e, delegated{ghost.Owner})
	}
}

// receiveReport reports whether the message was well formed and within the limits. Whether it is
// still wanted is judged as the tick begins.
func (p *Peer) receiveReport(body []byte) bool {
	s := p.server
	var r packet.Reader
	r.Reset(body)
	ghost, index, tick := r.Uvarint(), r.Uvarint(), r.Uint16()
	if r.Err() != nil || index >= uint64(len(s.game.components)) || s.game.components[index].postReport == nil || !p.packetLimit.AllowN(instant(p.now), 1) {
		return false
	}
	spec := s.game.components[index]
	e := entry{kind: reportEntry, entity: p.table.Entity(ghost), index: spec.index, value: spec.fresh(),
		request: uint64(max(int64(wire.Expand(tick, s.world.Tick())), 0))}
	if err := p.decodeEntry(&e, spec.exact, r.Rest()); err != nil {
		s.reportOnce(e.entity, "a peer's report of "+spec.name+" was malformed or not finite, and such reports are discarded", err)
		return false
	}
	if !e.entity.IsZero() {
		p.addEntry(e)
	}
	return true
}

// hasAuthority reports whether the server follows this client's reports of a ghost.
func (c *Client) hasAuthority(g *mirror.Ghost) bool {
	spec := c.game.componentOf[reflect.TypeFor[ClientAuthority]()]
	return spec != nil && g.Latest().Layout.Spans[spec.index].Part != nil
}

// wasForced reports whether the server's latest value has another jump field than the world's.
func (c *Client) wasForced(g *mirror.Ghost, spec *componentSpec) bool {
	ours, theirs := spec.address(c.world, g.Entity), spec.fresh()
	return ours == nil || !c.read(g.Latest(), spec.index, theirs) || spec.plan.Jumped(ours, theirs)
}

func (c *Client) sendReports() {
	for _, s := range c.subjects {
		if s.ghost == nil || !c.hasAuthority(s.ghost) {
			continue
		}
		for _, spec := range c.game.components {
			if spec.postReport == nil {
				continue
			}
			value := c.world.Component(s.entity, spec.typ)
			if value == nil || c.sameAsVersion(value, s.ghost.Latest(), spec, c.numberOf) {
				continue
			}
			body := codec.Translate(nil, c.encoder.Value(spec.exact, reflect.ValueOf(value).UnsafePointer()), c.numberOf)
			head := binary.AppendUvarint(binary.AppendUvarint(nil, c.numberOf(s.entity)), uint64(spec.index))
			if c.encoder.Fault.Field == "" {
				c.link.Queue(link.Unreliable, wire.AppendMessage(nil, wire.OpReport, binary.LittleEndian.AppendUint16(head, uint16(c.inputTick)), body), 0, nil, c.now)
			}
		}
	}
}
