package systems

import (
	"errors"
	"slices"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

// Spectate is the call with which a peer that has no body chooses what it sees: the entity
// Follow, else the body of Player, else a free camera at X and Y.
type Spectate struct {
	Follow ecs.Entity
	// Player can name somebody who is outside the caller's scope.
	Player components.PeerID
	X, Y   float32
}

// Spectators returns the bundle that lets the peers whom the game allows call Spectate. When
// what a spectator follows is destroyed, their camera stays where it was. Spectating ends when
// the peer gets a body or loses the permission.
func Spectators(permission Permission) func(*netsync.Game) {
	system := stock(ecs.Receive, SpectatorsLabel, func(s *ecs.Setup) ecs.Run {
		calls := netsync.Receive[Spectate](s)
		v := &spectating{
			peers: ecs.WriteResource[netsync.Peers](s), bodies: ReadBodies(s),
			allowed: permission(s), watchers: ecs.Local[watchers](s),
		}
		return func(ecs.Tick) {
			answer(calls, v.spectate)
			v.watchers.Peers = slices.DeleteFunc(v.watchers.Peers, func(peer components.PeerID) bool { return !v.track(peer) })
		}
	})
	return func(g *netsync.Game) {
		g.Use(usePlayer)
		netsync.ToServer[Spectate](g, netsync.ReliableOrdered, netsync.RateLimit(30, 60))
		g.Add(system)
	}
}

// watchers lists the peers whose view this system set. Peers do not outlive a room.
type watchers struct {
	Peers []components.PeerID `save:"-"`
}

type spectating struct {
	peers    *netsync.Peers
	bodies   *Bodies
	allowed  func(components.PeerID) bool
	watchers *watchers
}

func (v *spectating) mayWatch(peer components.PeerID) error {
	if v.peers.Get(peer) == nil || !v.allowed(peer) {
		return errForbidden
	}
	if _, ok := v.bodies.Of(peer); ok {
		return errors.New("only a peer without a body can spectate")
	}
	return nil
}

func (v *spectating) spectate(call netsync.Call[Spectate]) error {
	if err := v.mayWatch(call.From); err != nil {
		return err
	}
	view := call.Args
	if view.Follow.IsZero() && view.Player != 0 {
		var ok bool
		if view.Follow, ok = v.bodies.Of(view.Player); !ok {
			return errors.New("that player has no body")
		}
	}
	if !inWorld(view.X, view.Y) || (!view.Follow.IsZero() && !v.bodies.positions.Has(view.Follow)) {
		return errNoPosition
	}
	state := v.peers.Get(call.From)
	state.Follow, state.Camera = view.Follow, &[3]float64{float64(view.X), float64(view.Y)}
	if !slices.Contains(v.watchers.Peers, call.From) {
		v.watchers.Peers = append(v.watchers.Peers, call.From)
	}
	return nil
}

// track keeps a spectator's camera on what they follow, and reports whether they still spectate.
func (v *spectating) track(peer components.PeerID) bool {
	state := v.peers.Get(peer)
	if state == nil {
		return false
	}
	if v.mayWatch(peer) != nil {
		state.Follow, state.Camera = ecs.Entity{}, nil
		return false
	}
	if at := v.bodies.positions.Get(state.Follow); at == nil {
		state.Follow = ecs.Entity{}
	} else if state.Camera != nil {
		*state.Camera = [3]float64{float64(at.X), float64(at.Y)}
	}
	return true
}
