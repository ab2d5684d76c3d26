package systems

import (
	"cmp"
	"errors"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

// Ride is the call, on an entity with Mount, that puts the caller's body on it.
type Ride struct{}

// Dismount is the call that takes the caller's body off its mount, where it is.
type Dismount struct{}

// Unseat is the event that takes a rider off its mount.
type Unseat struct{ Rider ecs.Entity }

// Mounts lets players ride. A rider walks at the mount's speed and stands in no liquid, and the
// mount goes with it. Getting on and off are forced moves. Death ends the ride.
//
// The rider moves and the mount follows, not the other way round, so a ride is predicted or
// reported exactly as walking is. The mount stays the server's, and so stays in saves.
func Mounts(g *netsync.Game) {
	g.Use(usePlayer, useTerrain, shared[components.Mount])
	netsync.Replicate[components.Riding](g)
	netsync.ToServer[Ride](g, netsync.ReliableOrdered, netsync.On[components.Mount]())
	netsync.ToServer[Dismount](g, netsync.ReliableOrdered)
	g.Add(mountSystem, carrySystem)
}

// ShownPosition is where a client draws an entity. It is netsync.Shown, except that a mount is
// drawn at its rider, who is predicted and so ahead of what the server last said of the mount.
func ShownPosition(client *netsync.Client, e ecs.Entity) (components.Position, bool) {
	if mount := ecs.Get[components.Mount](client.World(), e); mount != nil && client.World().Alive(mount.Rider) {
		e = mount.Rider
	}
	return netsync.Shown[components.Position](client, e)
}

var mountSystem = stock(ecs.Input, MountLabel, func(s *ecs.Setup) ecs.Run {
	rides, dismounts := netsync.Receive[Ride](s), netsync.Receive[Dismount](s)
	unseats, respawns := ecs.Listen[Unseat](s), ecs.Listen[Respawned](s)
	m := &mounting{
		bodies: ReadBodies(s), terrain: ReadTerrain(s), commands: s.Commands(), mounts: ecs.Write[components.Mount](s),
		ridings: ecs.Write[components.Riding](s), positions: ecs.Write[components.Position](s),
	}
	riders := s.Query(m.ridings)
	mounts := s.Query(m.mounts.Reader())
	m.boarded = map[ecs.Entity]*components.Riding{}
	calls := []netsync.CallHandler{answering(rides, m.ride), answering(dismounts, m.dismount)}
	return func(ecs.Tick) {
		clear(m.boarded)
		for row := range mounts.Rows() {
			if rider := m.mounts.Reader().At(row).Rider; !rider.IsZero() && !m.ridings.Has(rider) {
				m.mounts.At(row).Rider = ecs.Entity{}
			}
		}
		for row := range riders.Rows() {
			m.keepSeated(row.Entity(), m.ridings.At(row))
		}
		for unseat := range unseats.All() {
			m.unseat(unseat.Rider)
		}
		for respawned := range respawns.All() {
			m.unseat(respawned.Entity) // it may have died and returned within one tick
		}
		netsync.InOrder(calls...)
	}
})

type mounting struct {
	bodies    *Bodies
	terrain   *Terrain
	commands  *ecs.Commands
	mounts    ecs.Writer[components.Mount]
	ridings   ecs.Writer[components.Riding]
	positions ecs.Writer[components.Position]
	// boarded holds this tick's new riders, whose Riding is still queued.
	boarded map[ecs.Entity]*components.Riding
}

func (m *mounting) riding(body ecs.Entity) *components.Riding {
	return cmp.Or(m.boarded[body], m.ridings.Get(body))
}

func (m *mounting) keepSeated(rider ecs.Entity, riding *components.Riding) {
	mount := m.mounts.Reader().Get(riding.Mount)
	if mount == nil || mount.Rider != rider || isDead(m.bodies.healths.Get(rider)) {
		m.unseat(rider)
		return
	}
	riding.Speed = mount.Speed
}

func (m *mounting) ride(call netsync.Call[Ride]) error {
	mount := m.mounts.Get(call.Entity)
	body, err := m.bodies.touching(call.From, call.Entity, orDefault(mount.Reach, 2), m.terrain)
	if err != nil {
		return err
	}
	if riding := m.riding(body); riding != nil && !riding.Mount.IsZero() {
		return errors.New("you are riding already")
	}
	if !mount.Rider.IsZero() {
		return errors.New("somebody else is riding it")
	}
	seat := m.positions.Get(call.Entity)
	m.positions.Get(body).Force(seat.X, seat.Y)
	mount.Rider, m.boarded[body] = body, &components.Riding{Mount: call.Entity, Speed: mount.Speed}
	m.commands.Add(body, *m.boarded[body])
	return nil
}

func (m *mounting) dismount(call netsync.Call[Dismount]) error {
	if body, _ := m.bodies.Of(call.From); !m.unseat(body) {
		return errors.New("you are not riding")
	}
	return nil
}

// unseat reports whether the entity was riding.
func (m *mounting) unseat(rider ecs.Entity) bool {
	riding := m.riding(rider)
	if riding == nil {
		return false
	}
	if mount := m.mounts.Get(riding.Mount); mount != nil && mount.Rider == rider {
		mount.Rider = ecs.Entity{}
	}
	if at := m.positions.Get(rider); at != nil {
		at.Force(at.X, at.Y)
	}
	riding.Mount = ecs.Entity{}
	m.commands.Remove(rider, components.Riding{})
	return true
}

var carrySystem = stock(ecs.Simulate, CarryLabel, func(s *ecs.Setup) ecs.Run {
	ridings, positions := ecs.Read[components.Riding](s), ecs.Write[components.Position](s)
	riders := s.Query(ridings, positions)
	return func(ecs.Tick) {
		for row := range riders.Rows() {
			if mount := positions.Get(ridings.At(row).Mount); mount != nil {
				*mount = *positions.At(row) // with Jumps, so that both snap together
			}
		}
	}
})
