package netsync

import (
	"sync/atomic"

	"github.com/haunt/haunt/netsync/internal/link"
)

// Traffic counts what a server exchanged with all its peers, past and present.
type Traffic struct {
	// These are the sums of the peers' [PeerStats].
	BytesSent, BytesReceived, StateBytes, Dropped uint64
	// Components estimates the bytes sent for each replicated component. Arrivals, strings, slices
	// and maps are counted for every peer. Other changes are scaled up from a sample of one peer's
	// snapshot in each tick. The rest of StateBytes is mostly ids and framing.
	Components map[string]uint64
	// ToClient and ToServer are the bytes of each call's messages, each counted once for each peer
	// however often it is resent. ToClient includes the answers to a call, under its name.
	// User packets are under "(packets)".
	ToClient, ToServer map[string]uint64
	// Refused counts the calls that did not run, by cause: "game", "stale-id", "wrong-entity",
	// "not-owner", "rate-limited", "malformed" or "too-large". The game's refusal of an unreliable
	// call is counted only if the caller is told of it.
	Refused map[string]uint64
}

const packetsName = "(packets)"

// meter counts traffic. It is nil until somebody asks for that, and then its methods do nothing.
// What workers add to is atomic.
type meter struct {
	ended         Traffic // the peers that have been forgotten
	componentBits []atomic.Uint64
	// sent is by letter.account, and received by call, with packets last.
	sent     []atomic.Uint64
	received []uint64
	refused  [tooLarge + 1]uint64
	shares   []int
}

// Traffic returns the server's counters. A server counts nothing until the first call, which
// is best made before the first peer joins.
func (s *Server) Traffic() Traffic {
	g := s.game
	if s.meter == nil {
		s.meter = &meter{componentBits: make([]atomic.Uint64, len(g.components)), shares: s.store.Learner.Shares(nil),
			sent: make([]atomic.Uint64, 1+len(g.toClient)+len(g.toServer)), received: make([]uint64, len(g.toServer)+1)}
	}
	m := s.meter
	t := m.ended
	for _, p := range s.peers {
		t.add(p)
	}
	t.Components, t.Refused = map[string]uint64{}, map[string]uint64{}
	t.ToClient, t.ToServer = map[string]uint64{packetsName: m.sent[0].Load()}, map[string]uint64{packetsName: m.received[len(g.toServer)]}
	for i, spec := range g.components {
		t.Components[spec.name] = m.componentBits[i].Load() / 8
	}
	for i, spec := range g.toClient {
		t.ToClient[spec.name] += m.sent[callAccount(i)].Load()
	}
	for i, spec := range g.toServer {
		t.ToClient[spec.name] += m.sent[g.answerAccount(i)].Load()
		t.ToServer[spec.name] = m.received[i]
	}
	for i, name := range [tooLarge]string{"game", "stale-id", "wrong-entity", "not-owner", "rate-limited", "malformed", "too-large"} {
		t.Refused[name] = m.refused[int(refused)+i]
	}
	return t
}

func (t *Traffic) add(p *Peer) {
	t.BytesSent += p.link.BytesSent
	t.BytesReceived += p.link.BytesReceived
	t.StateBytes += p.stateBytes
	t.Dropped += p.dropped
}

// Account 0 is that of packets.
func callAccount(call int) int             { return 1 + call }
func (g *Game) answerAccount(call int) int { return 1 + len(g.toClient) + call }

func (m *meter) forget(p *Peer) {
	if m != nil {
		m.ended.add(p)
	}
}

func (m *meter) countSent(account, bytes int) {
	if m != nil {
		m.sent[account].Add(uint64(bytes))
	}
}

func (m *meter) countReceived(call, bytes int) {
	if m != nil {
		m.received[call] += uint64(bytes)
	}
}

func (m *meter) countVerdict(v verdict) {
	if m != nil {
		m.refused[v]++
	}
}

func (m *meter) addBits(component, bits int) { m.componentBits[component].Add(uint64(bits)) }

func (m *meter) countParcel(p *Peer, parcel link.Tracked) {
	if m != nil {
		p.table.WeighParcel(parcel, m.addBits)
	}
}

// countSnapshots follows a sample of one record in every stride of one peer's snapshot.
func (m *meter) countSnapshots(s *Server, stride int) {
	if m == nil {
		return
	}
	m.shares = s.store.Learner.Shares(m.shares)
	for component, bits := range m.shares {
		m.addBits(component, bits*stride*len(s.playing))
	}
	for _, t := range s.playing {
		t.peer.table.WeighSpecial(m.addBits)
	}
}
