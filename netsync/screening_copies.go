package netsync

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
)

// copies keeps a screening's world like a playback's: every replicated entity, with the components
// that anyone but its owner could see. It only reads the playback.
type copies struct {
	server  *Server
	out     *ecs.Emitter[outgoing]
	twins   map[ecs.Entity]*twin // by the playback's entity
	glides  []glide
	mail    []heldMail
	encoder codec.Encoder
	decoder codec.Decoder
}

type twin struct {
	entity ecs.Entity
	id     components.NetID
	alive  bool
}

// glide is an interpolated component between two recorded ticks. from and to are pointers.
type glide struct {
	entity   ecs.Entity
	spec     *componentSpec
	from, to reflect.Value
}

// heldMail is a call or a packet that waits for its entities to have twins.
type heldMail struct {
	outgoing
	args []byte
}

func newCopies(server *Server, out *ecs.Emitter[outgoing]) *copies {
	return &copies{server: server, out: out, twins: map[ecs.Entity]*twin{}}
}

// collect keeps what the playback's last tick sent to more than one peer.
func (c *copies) collect(source *Server) {
	for _, o := range ecs.Events[outgoing](source.world) {
		if o.audience.kind == only {
			continue
		}
		held := heldMail{outgoing: o}
		if o.kind == outgoingCall {
			held.args = slices.Clone(c.encoder.Value(source.game.toClient[o.call].plan, addressOf(o.value)))
		}
		c.mail = append(c.mail, held)
	}
}

// follow brings the world up to the source's. Twins are made first and destroyed last, so that
// references and calls find them.
func (c *copies) follow(source *Server) {
	c.glide(0)
	c.glides = c.glides[:0]
	for entities, columns := range source.world.Columns() { // ecs.Each would take the ghosts for writing.
		if ghosts, ok := columnOf(columns, reflect.TypeFor[components.NetGhost]()); ok {
			for row, ghost := range ghosts.Interface().([]components.NetGhost) {
				c.keep(entities[row], ghost)
			}
		}
	}
	for entities, columns := range source.world.Columns() {
		if _, ok := columnOf(columns, reflect.TypeFor[components.NetGhost]()); ok {
			c.copyTable(entities, columns)
		}
	}
	c.post()
	var dead []ecs.Entity
	maps.DeleteFunc(c.twins, func(_ ecs.Entity, t *twin) (gone bool) {
		if gone, t.alive = !t.alive, false; gone {
			dead = append(dead, t.entity)
		}
		return gone
	})
	slices.SortFunc(dead, func(a, b ecs.Entity) int { return cmp.Compare(a.Bits(), b.Bits()) })
	for _, e := range dead {
		c.server.world.Despawn(e)
	}
}

func columnOf(columns []reflect.Value, typ reflect.Type) (reflect.Value, bool) {
	for _, column := range columns {
		if column.Type().Elem() == typ {
			return column, true
		}
	}
	return reflect.Value{}, false
}

// keep gives an entity a twin that every spectator sees, unless it has one.
func (c *copies) keep(e ecs.Entity, ghost components.NetGhost) {
	w, t := c.server.world, c.twins[e]
	if t != nil && t.id != ghost.ID {
		w.Despawn(t.entity)
		t = nil
	}
	if t == nil {
		t = &twin{entity: w.Spawn(), id: ghost.ID}
		c.twins[e] = t
		c.server.store.Adopt(t.entity)
	}
	t.alive = true
	ecs.Add(w, t.entity, components.NetGhost{ID: ghost.ID, Owner: ghost.Owner, Priority: ghost.Priority})
}

func (c *copies) copyTable(entities []ecs.Entity, columns []reflect.Value) {
	for _, spec := range c.server.game.components {
		if spec.flags&OwnerOnly != 0 {
			continue
		}
		column, present := columnOf(columns, spec.typ)
		for row, e := range entities {
			if present {
				c.copyComponent(c.twins[e].entity, spec, column.Index(row))
			} else {
				c.server.world.Remove(c.twins[e].entity, spec.zero)
			}
		}
	}
}

func (c *copies) copyComponent(e ecs.Entity, spec *componentSpec, value reflect.Value) {
	w := c.server.world
	if spec.plan.HasTail() {
		value = c.translate(spec.typ, spec.unrounded, c.encoder.Value(spec.unrounded, value.Addr().UnsafePointer()))
	}
	at := spec.address(w, e)
	if at == nil {
		w.Add(e, value.Interface())
		return
	}
	ours := reflect.NewAt(spec.typ, at).Elem()
	if spec.flags&Interpolated != 0 && !spec.plan.Jumped(at, value.Addr().UnsafePointer()) {
		g := glide{e, spec, reflect.New(spec.typ), reflect.New(spec.typ)}
		g.from.Elem().Set(ours)
		g.to.Elem().Set(value)
		c.glides = append(c.glides, g)
	}
	ours.Set(value)
}

// translate decodes a value of the playback's, with twins in place of its entities.
func (c *copies) translate(typ reflect.Type, plan *codec.Plan, encoded []byte) reflect.Value {
	value := reflect.New(typ)
	number := func(e ecs.Entity) uint64 { return c.twinOf(e).Bits() }
	if err := c.decoder.Value(plan, codec.Translate(nil, encoded, number), value.UnsafePointer(), ecs.EntityFromBits); err != nil {
		c.server.reportOnce(ecs.Entity{}, "spectators get only part of a "+typ.String(), err)
	}
	return value.Elem()
}

func (c *copies) twinOf(e ecs.Entity) ecs.Entity {
	if t := c.twins[e]; t != nil {
		return t.entity
	}
	return ecs.Entity{}
}

func (c *copies) post() {
	for _, held := range c.mail {
		o := held.outgoing
		if o.audience, o.entity = Everyone(), c.twinOf(o.entity); o.entity.IsZero() != held.entity.IsZero() {
			continue
		}
		if o.kind == outgoingCall {
			spec := c.server.game.toClient[o.call]
			o.value = c.translate(spec.typ, spec.plan, held.args).Interface()
		}
		c.out.Send(o)
	}
	clear(c.mail)
	c.mail = c.mail[:0]
}

// glide sets the interpolated components back from the last tick by a fraction of one.
func (c *copies) glide(back float64) {
	for _, g := range c.glides {
		at := g.spec.address(c.server.world, g.entity)
		reflect.NewAt(g.spec.typ, at).Elem().Set(g.to.Elem())
		if back > 0 {
			g.spec.plan.Blend(at, g.from.UnsafePointer(), back)
		}
	}
}
