package netsync

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/delta"
	"github.com/haunt/haunt/netsync/internal/mirror"
)

// Departure says why a ghost has gone.
type Departure uint8

const (
	// LeftScope means that the entity may still exist, where this peer cannot see it.
	LeftScope Departure = iota
	// Destroyed means that it was despawned, or lost its NetGhost, while in scope.
	Destroyed
)

// ghosts is the client's state for keeping its world in step with the mirror.
type ghosts struct {
	byEntity []*mirror.Ghost // by entity index
	// referrers holds the ghosts that refer to others, and the numbers that they name.
	referrers map[*mirror.Ghost][]reference
	// departing has left the mirror, but can be named until its last calls and hooks have run.
	departing  []mirror.Departure
	changes    []change
	zeroes     []any
	snapshotAt uint64
	onArrive   []func(ecs.Entity)
	onChange   []func(ecs.Entity, reflect.Type)
	onDepart   []func(ecs.Entity, Departure)
}

type change struct {
	entity ecs.Entity
	typ    reflect.Type
}

// OnArrive adds a hook that runs once when a ghost arrives, with all that came in its datagram in place.
func (c *Client) OnArrive(hook func(e ecs.Entity)) { c.onArrive = append(c.onArrive, hook) }

// OnChange adds a hook that runs for each component of a ghost that an update adds, changes or
// removes. It compares one received state with the next: a component that was removed and added
// again between them has at most changed.
func (c *Client) OnChange(hook func(e ecs.Entity, component reflect.Type)) {
	c.onChange = append(c.onChange, hook)
}

// OnDepart adds a hook that runs once just before a ghost is despawned. If a predicted system has
// despawned it, the entity is dead already; should that prove wrong, it departs and another arrives.
func (c *Client) OnDepart(hook func(e ecs.Entity, why Departure)) {
	c.onDepart = append(c.onDepart, hook)
}

// GhostTick is the server's tick that a ghost's confirmed state is from, or 0 for any other entity.
func (c *Client) GhostTick(e ecs.Entity) uint64 {
	if g := c.ghostOf(e); g != nil {
		return g.Latest().Tick
	}
	return 0
}

// Confirmed returns a ghost's component as the server last sent it. Unlike the one in the world,
// it is never a prediction.
func Confirmed[T any](c *Client, e ecs.Entity) (value T, ok bool) {
	spec, g := c.game.componentOf[reflect.TypeFor[T]()], c.ghostOf(e)
	ok = spec != nil && g != nil && c.read(g.Latest(), spec.index, unsafe.Pointer(&value))
	return value, ok
}

func (c *Client) ghostOf(e ecs.Entity) *mirror.Ghost {
	if e.Index() < len(c.byEntity) {
		if g := c.byEntity[e.Index()]; g != nil && g.Entity == e {
			return g
		}
	}
	return nil
}

func (c *Client) entityOf(number uint64) ecs.Entity {
	if c.mirror != nil {
		if g := c.mirror.ByID(delta.UnpackID(number)); g != nil {
			return g.Entity
		}
	}
	for _, d := range c.departing {
		if delta.PackID(d.Ghost.Index, d.Ghost.Generation) == number {
			return d.Ghost.Entity
		}
	}
	return ecs.Entity{}
}

func (c *Client) numberOf(e ecs.Entity) uint64 {
	if g := c.ghostOf(e); g != nil {
		return delta.PackID(g.Index, g.Generation)
	}
	return 0
}

// read decodes one component of a version, and reports whether the version has it.
func (c *Client) read(v *mirror.Version, component int, into unsafe.Pointer) bool {
	part := v.Layout.Spans[component].Part
	if part == nil {
		return false
	}
	part.Plan.Restore(v.WordsOf(component), into)
	return !part.Plan.HasTail() || c.decoder.Tail(part.Plan, v.Tails[component], into, c.entityOf) == nil
}

// receiveState brings the world up to what the mirror has just decoded, and runs the hooks.
func (c *Client) receiveState(err error) error {
	if err != nil {
		return err
	}
	m := c.mirror
	var moved []uint64 // the numbers of the ghosts that came or went
	// Calls come before any of the departures, so that they find no reference to a despawned ghost.
	c.departing = m.Departed
	for _, d := range m.Departed {
		c.hurryCalls(d.Ghost)
	}
	for ; len(c.departing) > 0; c.departing = c.departing[1:] {
		d := c.departing[0]
		moved = append(moved, delta.PackID(d.Ghost.Index, d.Ghost.Generation))
		c.depart(d)
	}
	for _, g := range m.Updated {
		if g.Len() == 1 {
			moved = append(moved, delta.PackID(g.Index, g.Generation))
			c.spawn(g)
		}
	}
	c.changes = c.changes[:0]
	for _, g := range m.Updated {
		if err := c.apply(g); err != nil {
			return err
		}
	}
	if err := c.relink(moved); err != nil {
		return err
	}
	if len(m.Updated)+len(m.Departed) > 0 && c.snapshotAt < c.tick {
		c.snapshotAt = c.tick
		c.stats.Snapshots++
	}
	for _, g := range m.Updated {
		for i := 0; g.Len() == 1 && i < len(c.onArrive) && c.heardOf(g); i++ {
			c.onArrive[i](g.Entity)
		}
	}
	for _, change := range c.changes {
		for _, hook := range c.onChange {
			hook(change.entity, change.typ)
		}
	}
	return nil
}

func (c *Client) depart(d mirror.Departure) {
	e, why := d.Ghost.Entity, LeftScope
	if d.Destroyed {
		why = Destroyed
	}
	for i := 0; i < len(c.onDepart) && c.heardOf(d.Ghost); i++ {
		c.onDepart[i](c.knownAs(d.Ghost), why)
	}
	c.release(d.Ghost)
	delete(c.referrers, d.Ghost)
	if c.ghostOf(e) != nil {
		c.byEntity[e.Index()] = nil
	}
	if c.world.Alive(e) {
		c.world.Despawn(e)
	}
}

func (c *Client) spawn(g *mirror.Ghost) {
	if c.adopt(g) {
		if c.world.Alive(g.Entity) {
			c.index(g)
		}
		return
	}
	c.zeroes = append(c.zeroes[:0], components.NetGhost{}, ecs.Frozen{})
	for _, part := range g.Latest().Layout.Parts {
		c.zeroes = append(c.zeroes, c.game.components[part.Component].zero)
	}
	g.Entity = c.world.Spawn(c.zeroes...)
	c.index(g)
}

func (c *Client) index(g *mirror.Ghost) {
	if missing := g.Entity.Index() + 1 - len(c.byEntity); missing > 0 {
		c.byEntity = append(c.byEntity, make([]*mirror.Ghost, missing)...)
	}
	c.byEntity[g.Entity.Index()] = g
}

// apply writes into the world what differs between a ghost's last two versions.
func (c *Client) apply(g *mirror.Ghost) error {
	now, before, e := g.Latest(), g.Back(1), g.Entity
	if s := c.subjectOf[e]; s != nil && !now.Layout.Owned {
		c.disown(s)
	}
	if !c.world.Alive(g.Entity) { // it is predicted to have died
		return nil
	}
	e = g.Entity
	if before == nil || before.Owner != now.Owner {
		ecs.Add(c.world, e, components.NetGhost{ID: g.NetID, Owner: now.Owner})
		if now.Layout.Owned {
			ecs.Remove[ecs.Frozen](c.world, e)
		} else {
			ecs.Add(c.world, e, ecs.Frozen{})
		}
		c.noteChange(before != nil, e, reflect.TypeFor[components.NetGhost]())
	}
	if before != nil && before.Layout != now.Layout {
		for _, part := range before.Layout.Parts {
			if spec := c.game.components[part.Component]; now.Layout.Spans[part.Component].Part == nil {
				if !c.predicts(g, spec) {
					c.world.Remove(e, spec.zero)
				}
				c.noteChange(true, e, spec.typ)
			}
		}
	}
	var tails []int
	for _, part := range now.Layout.Parts {
		i, spec := part.Component, c.game.components[part.Component]
		kept := before != nil && before.Layout.Spans[i].Part == part
		tailDiffers := part.Plan.HasTail() && (!kept || !bytes.Equal(before.Tails[i], now.Tails[i]))
		if kept && !tailDiffers && slices.Equal(before.WordsOf(i), now.WordsOf(i)) {
			continue
		}
		if c.noteChange(before != nil, e, spec.typ); now.Layout.Owned && c.predicts(g, spec) {
			continue
		}
		if spec.address(c.world, e) == nil {
			c.world.Add(e, spec.zero)
		}
		part.Plan.Restore(now.WordsOf(i), spec.address(c.world, e))
		if tailDiffers {
			tails = append(tails, i)
		}
	}
	if len(tails) == 0 {
		return nil
	}
	return c.applyTails(g, func(i int) bool { return slices.Contains(tails, i) })
}

func (c *Client) noteChange(changed bool, e ecs.Entity, typ reflect.Type) {
	if changed && len(c.onChange) > 0 && c.world.Alive(e) {
		c.changes = append(c.changes, change{e, typ})
	}
}

// reference is a ghost id in one of a ghost's components.
type reference struct {
	component int
	number    uint64
}

// applyTails decodes into the world the tails that are wanted, and notes what they refer to.
func (c *Client) applyTails(g *mirror.Ghost, wanted func(component int) bool) error {
	v, references := g.Latest(), c.referrers[g]
	for _, part := range v.Layout.Parts {
		i, spec := part.Component, c.game.components[part.Component]
		if !part.Plan.HasTail() || !wanted(i) {
			continue
		}
		into := spec.address(c.world, g.Entity)
		if into == nil {
			continue
		}
		references = slices.DeleteFunc(references, func(r reference) bool { return r.component == i })
		err := c.decoder.Tail(part.Plan, v.Tails[i], into, func(number uint64) ecs.Entity {
			references = append(references, reference{i, number})
			return c.entityOf(number)
		})
		if err != nil {
			return fmt.Errorf("component %s: %w", spec.name, err)
		}
	}
	if delete(c.referrers, g); len(references) > 0 {
		if c.referrers == nil {
			c.referrers = map[*mirror.Ghost][]reference{}
		}
		c.referrers[g] = references
	}
	return nil
}

// relink decodes again the components that refer to ghosts that have just come or gone.
func (c *Client) relink(moved []uint64) error {
	if len(moved) == 0 || len(c.referrers) == 0 {
		return nil
	}
	slices.Sort(moved)
	type stale struct {
		ghost     *mirror.Ghost
		component int
	}
	var list []stale
	for g, references := range c.referrers {
		for _, r := range references {
			if _, ok := slices.BinarySearch(moved, r.number); ok {
				list = append(list, stale{g, r.component})
			}
		}
	}
	slices.SortFunc(list, func(a, b stale) int {
		return cmp.Or(cmp.Compare(a.ghost.Index, b.ghost.Index), cmp.Compare(a.component, b.component))
	})
	for _, s := range slices.Compact(list) {
		if err := c.applyTails(s.ghost, func(i int) bool { return i == s.component && !c.predicts(s.ghost, c.game.components[i]) }); err != nil {
			return err
		}
		noted := change{s.ghost.Entity, c.game.components[s.component].typ}
		justArrived := s.ghost.Len() == 1 && slices.Contains(c.mirror.Updated, s.ghost)
		c.noteChange(!justArrived && s.ghost.Latest().Layout.Spans[s.component].Part != nil && !slices.Contains(c.changes, noted), noted.entity, noted.typ)
	}
	return nil
}
