package netsync

import (
	"reflect"
	"slices"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/internal/persist"
)

func carriable(typ reflect.Type) bool {
	return typ.Kind() == reflect.Struct && typ != reflect.TypeFor[components.NetGhost]()
}

// CheckRecord says why the game cannot read a player's record, or returns nil. A host asks before
// it accepts the peer.
func (g *Game) CheckRecord(record []byte) error {
	_, err := g.recordSchema.DecodeRecord(record)
	return err
}

// Record encodes the [Carry] components of the peer's body, between steps, for the
// [PeerConfig].Record of their next visit. Without a body, it is what they last carried.
func (p *Peer) Record() ([]byte, error) {
	b := p.belongings
	if b == nil {
		return p.config.Record, nil
	}
	if c := p.server.carrier; c.present[b.peer] == b && !b.waiting {
		c.follow(b)
	}
	return b.record, b.err
}

// Departed reports whether the peer has ended and the tick that told the systems has run, so that
// its [Peer.Record] is final.
func (p *Peer) Departed() bool { return p.phase >= closing && !p.inWorld }

// belongings is one player's record during a visit.
type belongings struct {
	peer   components.PeerID
	record []byte
	err    error
	// arrived is the record that the player came with. It is waiting until they have a body.
	arrived persist.Record
	waiting bool
	body    ecs.Entity
}

// carrier moves carried components between records and bodies. It is not a system, because it
// must act between stages: a system could let others change a body's starting values, which the
// record would then overwrite.
type carrier struct {
	server           *Server
	present          map[components.PeerID]*belongings
	waiting, leaving []*belongings
}

// newCarrier returns nil for a game that carries nothing.
func newCarrier(s *Server) *carrier {
	if len(s.game.carried) == 0 {
		return nil
	}
	c := &carrier{server: s, present: map[components.PeerID]*belongings{}}
	stages, current := map[ecs.Label]ecs.Stage{}, ecs.Send
	for _, system := range s.schedule.Systems() {
		stages[system.Name] = system.Stage
	}
	s.schedule.Wrap(func(system ecs.Label, run func()) {
		if stage := stages[system]; stage != current || system == ReplicationLabel {
			current, c.waiting = stage, slices.DeleteFunc(c.waiting, c.dress)
		}
		run()
	})
	return c
}

func (c *carrier) join(joined *Joined) {
	if c == nil {
		return
	}
	s := c.server
	b := &belongings{peer: joined.Peer, record: joined.Record}
	var err error
	if b.arrived, err = s.game.recordSchema.DecodeRecord(joined.Record); err != nil {
		// The peer gets no belongings, so its record stays as it is.
		s.log.Error().Err(err).Uint32("peer", uint32(b.peer)).Msg("cannot read the player's record")
		if p := s.byID[b.peer]; p != nil {
			p.Close(reasonf(CodeFailed, "cannot read the player's record: %v", err))
		}
		return
	}
	for _, unknown := range b.arrived.Unknown {
		if what := "unknown carried " + unknown.Name; !s.reported[what] {
			s.reported[what] = true
			s.log.Warn().Str("component", unknown.Name).Msg("players' records have a component that this room's game does not carry: it is kept")
		}
	}
	if b.waiting = len(b.arrived.Components) > 0; b.waiting {
		c.waiting = append(c.waiting, b)
	}
	c.present[b.peer] = b
	if p := s.byID[b.peer]; p != nil {
		p.belongings = b
	}
}

// dress puts a record on the player's body, and reports whether there was one.
func (c *carrier) dress(b *belongings) bool {
	body := c.findBody(b.peer)
	if body.IsZero() {
		return false
	}
	w := c.server.world
	w.Add(body, b.arrived.Components...)
	if ghost := ecs.Get[components.NetGhost](w, body); ghost.ID == 0 && b.arrived.NetID <= maxNetID {
		ghost.ID = b.arrived.NetID
		c.server.store.Adopt(body)
	}
	b.body, b.waiting, b.arrived.Components = body, false, nil
	return true
}

// findBody returns, of a peer's entities, the first with the most carried components.
func (c *carrier) findBody(peer components.PeerID) (body ecs.Entity) {
	most := -1
	for entities, columns := range c.server.world.Columns() {
		var ghosts []components.NetGhost
		carried := 0
		for _, column := range columns {
			if typ := column.Type().Elem(); typ == reflect.TypeFor[components.NetGhost]() {
				ghosts = column.Interface().([]components.NetGhost)
			} else if slices.Contains(c.server.game.carried, typ) {
				carried++
			}
		}
		for row := 0; carried > most && row < len(ghosts); row++ {
			if ghosts[row].Owner == peer {
				body, most = entities[row], carried
			}
		}
	}
	return body
}

func (c *carrier) owner(e ecs.Entity) components.PeerID {
	if ghost := ecs.Get[components.NetGhost](c.server.world, e); ghost != nil {
		return ghost.Owner
	}
	return 0
}

// carried returns the values of an entity's carried components.
func (c *carrier) carried(e ecs.Entity) (values []any) {
	for _, pointer := range c.server.world.Components(e) {
		if v := reflect.ValueOf(pointer).Elem(); slices.Contains(c.server.game.carried, v.Type()) {
			values = append(values, v.Interface())
		}
	}
	return values
}

// follow brings the record of a player who is in the world up to date.
func (c *carrier) follow(b *belongings) {
	if c.owner(b.body) != b.peer {
		next := c.findBody(b.peer)
		switch {
		case len(c.carried(next)) > 0:
			b.body = next
		case ecs.Has[components.NetGhost](c.server.world, b.body):
			// The body was given away with what it held, which must not exist twice.
			b.body = ecs.Entity{}
			c.take(b)
			return
		default:
			return
		}
	}
	c.take(b)
}

// take makes the record from the body.
func (c *carrier) take(b *belongings) {
	record := persist.Record{Components: c.carried(b.body), Unknown: b.arrived.Unknown}
	if ghost := ecs.Get[components.NetGhost](c.server.world, b.body); ghost != nil {
		record.NetID = ghost.ID
	}
	b.record, b.err = c.server.game.recordSchema.EncodeRecord(record)
}

// despawning takes a record at the last moment of its body, so that it misses nothing that
// systems did in that tick.
func (c *carrier) despawning(e ecs.Entity) {
	if c == nil {
		return
	}
	b := c.present[c.owner(e)]
	if b != nil && !b.waiting && c.owner(b.body) != b.peer && len(c.carried(e)) > 0 && c.findBody(b.peer) == e {
		b.body = e
	}
	if i := slices.IndexFunc(c.leaving, func(b *belongings) bool { return b.body == e }); i >= 0 {
		b = c.leaving[i]
	}
	if b != nil && b.body == e {
		c.take(b)
	}
}

func (c *carrier) leave(peer components.PeerID) {
	if c == nil || c.present[peer] == nil {
		return
	}
	b := c.present[peer]
	delete(c.present, peer)
	if b.waiting {
		c.waiting = slices.DeleteFunc(c.waiting, func(other *belongings) bool { return other == b })
		return
	}
	c.follow(b)
	c.leaving = append(c.leaving, b)
}

// endTick takes the last record from the bodies that the game has kept after their players left.
func (c *carrier) endTick() {
	if c == nil {
		return
	}
	for _, b := range c.leaving {
		if ecs.Has[components.NetGhost](c.server.world, b.body) {
			c.take(b)
		}
	}
	c.leaving = nil
}
