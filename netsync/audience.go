package netsync

import (
	"slices"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/grid"
)

// Audience says which peers get a call or a packet. It is judged at the end of the tick.
// The zero value is everyone.
type Audience struct {
	kind   audienceKind
	peer   components.PeerID
	group  components.Group
	entity ecs.Entity
	centre grid.Point
	radius float64
}

type audienceKind uint8

const (
	everyone audienceKind = iota
	allBut
	only
	inGroup
	near
	seeing
)

// Everyone is all peers.
func Everyone() Audience { return Audience{} }

// AllBut is all peers but one.
func AllBut(peer components.PeerID) Audience { return Audience{kind: allBut, peer: peer} }

// Only is one peer.
func Only(peer components.PeerID) Audience { return Audience{kind: only, peer: peer} }

// InGroup is the peers that have the group in their [PeerState].
func InGroup(group components.Group) Audience { return Audience{kind: inGroup, group: group} }

// Near is the peers whose scope's centre is within the radius of a point.
func Near(x, y, z, radius float64) Audience {
	return Audience{kind: near, centre: grid.Point{X: x, Y: y, Z: z}, radius: radius}
}

// Seeing is the peers that have the entity in scope, even if it dies in this tick.
func Seeing(e ecs.Entity) Audience { return Audience{kind: seeing, entity: e} }

func (a *Audience) includes(p *Peer) bool {
	switch a.kind {
	case allBut:
		return p.id != a.peer
	case only:
		return p.id == a.peer
	case inGroup:
		return slices.Contains(p.viewpoint.Groups, a.group)
	case near:
		return p.viewpoint.Placed && a.radius >= 0 && p.viewpoint.Centre.SquaredDistance(a.centre) <= a.radius*a.radius
	case seeing:
		return p.table.Number(a.entity) != 0
	default:
		return true
	}
}
