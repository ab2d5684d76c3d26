package netsync

import (
	"errors"
	"fmt"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/delta"
)

// GhostID is one peer's name for an entity in its scope. Indices are reused, each time with a
// new generation, so an old GhostID names nothing. The zero value names nothing.
type GhostID struct{ Index, Generation uint32 }

// String gives the index and generation, as in "g12.3".
func (id GhostID) String() string { return fmt.Sprintf("g%d.%d", id.Index, id.Generation) }

func (id GhostID) number() uint64 {
	if id.Index>>delta.IndexBits != 0 {
		return 1 // generation 0, which names nothing
	}
	return delta.PackID(id.Index, id.Generation)
}

// ErrNoID means that an entity has no id of the kind asked for: it is dead, is not replicated, or
// is out of the peer's scope.
var ErrNoID = errors.New("the entity is not replicated, or is out of scope")

// maxNetID leaves room for more while staying exact in JavaScript.
const maxNetID = 1<<53 - 1<<32

func found[T comparable](value T, of any, missing error) (T, error) {
	if value == *new(T) {
		return value, fmt.Errorf("netsync: %v: %w", of, missing)
	}
	return value, nil
}

// IDs converts between a server's entities and their ids, as of the last snapshot. Each
// conversion takes constant time, and fails with [ErrStaleID] or [ErrNoID].
type IDs struct{ server *Server }

// IDs returns the server's conversions.
func (s *Server) IDs() IDs { return IDs{s} }

// ReadIDs gives a server's system the conversions, for ids in packets. GhostIDs depend on the
// network, so a recording keeps each answer about one.
func ReadIDs(s *ecs.Setup) IDs {
	server := ecs.Attached[Server](s)
	if server == nil {
		panic("it reads a server's ids, so it cannot be predicted")
	}
	return IDs{server}
}

// NetID returns an entity's permanent number.
func (ids IDs) NetID(e ecs.Entity) (components.NetID, error) {
	return found(ids.server.store.NetID(e), e, ErrNoID)
}

// ByNetID returns the entity with a permanent number.
func (ids IDs) ByNetID(id components.NetID) (ecs.Entity, error) {
	e, _ := ids.server.store.Entity(id)
	return found(e, id, ErrStaleID)
}

// GhostID returns a peer's name for an entity.
func (ids IDs) GhostID(peer components.PeerID, e ecs.Entity) (id GhostID, err error) {
	var number uint64
	if p := ids.server.byID[peer]; p != nil && p.Playing() {
		number = p.table.Number(e)
	}
	id.Index, id.Generation = delta.UnpackID(ids.server.told(number))
	return found(id, e, ErrNoID)
}

// ByGhostID returns the entity that a peer knows by a name.
func (ids IDs) ByGhostID(peer components.PeerID, id GhostID) (e ecs.Entity, err error) {
	if p := ids.server.byID[peer]; p != nil && p.Playing() {
		e = p.table.Entity(id.number())
	}
	return found(ecs.EntityFromBits(ids.server.told(e.Bits())), id, ErrStaleID)
}

// NetIDHighWater is the greatest NetID that the server has issued.
func (s *Server) NetIDHighWater() components.NetID { return s.store.HighWater }

// SetNetIDHighWater makes the server issue NetIDs above mark. It fails for a mark below an issued id.
func (s *Server) SetNetIDHighWater(mark components.NetID) error {
	if mark < s.store.HighWater || mark > maxNetID {
		return fmt.Errorf("netsync: the high-water mark cannot be %d: it must be from %d, which is issued, to %d", mark, s.store.HighWater, uint64(maxNetID))
	}
	if s.store.HighWater = mark; s.lastID == 0 { // no peer has been told the origin yet
		s.store.Origin = mark
	}
	return nil
}

// GhostID returns the id by which the server knows one of the client's entities.
func (c *Client) GhostID(e ecs.Entity) (id GhostID, err error) {
	if g := c.ghostOf(e); g != nil {
		id = GhostID{g.Index, g.Generation}
	}
	return found(id, e, ErrNoID)
}

// ByGhostID returns the client's entity for an id, or fails with [ErrStaleID].
func (c *Client) ByGhostID(id GhostID) (ecs.Entity, error) {
	return found(c.entityOf(id.number()), id, ErrStaleID)
}

// NetID returns the permanent number of one of the client's entities.
func (c *Client) NetID(e ecs.Entity) (id components.NetID, err error) {
	if g := c.ghostOf(e); g != nil {
		id = g.NetID
	}
	return found(id, e, ErrNoID)
}

// ByNetID returns the client's entity with a permanent number, or fails with [ErrStaleID].
func (c *Client) ByNetID(id components.NetID) (e ecs.Entity, err error) {
	if c.mirror != nil {
		if g := c.mirror.ByNetID(id); g != nil {
			e = g.Entity
		}
	}
	return found(e, id, ErrStaleID)
}
