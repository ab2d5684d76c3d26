package systems

import (
	"errors"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

// Teleport is the call that moves the caller's body, and its mount, to a free place.
type Teleport struct{ X, Y float32 }

// Teleports returns the bundle that lets the peers whom the game allows call Teleport.
// A system needs no bundle for that: it calls Position.Force.
func Teleports(permission Permission) func(*netsync.Game) {
	system := stock(ecs.Input, TeleportLabel, func(s *ecs.Setup) ecs.Run {
		calls, allowed := netsync.Receive[Teleport](s), permission(s)
		bodies, terrain := ReadBodies(s), ReadTerrain(s)
		positions, colliders := ecs.Write[components.Position](s), ecs.Read[components.Collider](s)
		teleport := func(call netsync.Call[Teleport]) error {
			if !allowed(call.From) {
				return errForbidden
			}
			body, err := bodies.Living(call.From)
			if err != nil {
				return err
			}
			to := call.Args
			if !inWorld(to.X, to.Y) {
				return errNoPosition
			}
			terrain.Refresh()
			if collider := colliders.Get(body); collider != nil && !terrain.Fits(to.X, to.Y, collider.Radius) {
				return errors.New("there is no room there")
			}
			positions.Get(body).Force(to.X, to.Y)
			return nil
		}
		return func(ecs.Tick) { answer(calls, teleport) }
	})
	return func(g *netsync.Game) {
		g.Use(usePlayer)
		netsync.ToServer[Teleport](g, netsync.ReliableOrdered)
		g.Add(system)
	}
}
