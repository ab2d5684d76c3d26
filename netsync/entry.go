package netsync

import (
	"unsafe"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/input"
	"github.com/haunt/haunt/netsync/packet"
)

// entry is one thing that the network did to the world. Nothing else reaches systems from
// outside, so the seed and each tick's entries decide a run.
type entry struct {
	kind   entryKind
	peer   components.PeerID
	entity ecs.Entity
	// index is that of a call or of a reported component, and value its decoded value.
	index int
	value unsafe.Pointer
	// request is a call's request, the tick of a report, or the datagram of a packet.
	request  uint64
	words    []uint32 // of an input or an Interpolated call, and they end with its view lag
	opcode   packet.Opcode
	data     []byte
	refs     []uint64 // while recording, data is the value as it arrived, and refs the entities in it
	reliable bool
	joined   *Joined
	reason   Reason
}

type entryKind uint8

const (
	joinEntry entryKind = iota
	leaveEntry
	inputEntry
	callEntry
	packetEntry
	scopeEntry
	reportEntry
)

func (e *entry) viewLag() float64 {
	if len(e.words) == 0 {
		return 0
	}
	return float64(e.words[len(e.words)-1]) / input.LagUnits
}

// apply hands an entry to the systems, just before the tick.
func (s *Server) apply(e *entry, arrival int) {
	w := s.world
	switch e.kind {
	case joinEntry:
		s.states.add(&PeerState{ID: e.peer, Name: e.joined.Name, Identity: e.joined.Identity})
		ecs.Post(w, *e.joined)
		s.carrier.join(e.joined)
	case leaveEntry:
		ecs.Post(w, Left{Peer: e.peer, Identity: s.states.Get(e.peer).Identity, Reason: e.reason})
		s.states.remove(e.peer)
		s.carrier.leave(e.peer)
		s.game.setInput(w, e.peer, nil)
	case inputEntry:
		s.checkInput(e)
		s.game.setInput(w, e.peer, e.words)
		s.states.Get(e.peer).ViewLag = e.viewLag()
	case callEntry:
		s.game.toServer[e.index].post(w, e, arrival)
	case packetEntry:
		ecs.Post(w, arrivedPacket{e.peer, e.opcode, e.data, e.request, e.reliable})
	case scopeEntry:
		ecs.Post(w, EnteredScope{e.peer, e.entity})
	case reportEntry:
		s.game.components[e.index].postReport(w, e)
	}
}
