package netsync

import (
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/netsync/internal/input"
	"github.com/haunt/haunt/netsync/internal/link"
	"github.com/haunt/haunt/netsync/internal/replica"
	"github.com/haunt/haunt/netsync/internal/wire"
)

// PeerConfig describes a new connection.
type PeerConfig struct {
	// Send passes a datagram to the transport. It must not block or keep the slice.
	Send func(datagram []byte)
	// Identity and Record reach the game in [Joined].
	Identity string
	Record   []byte
	// FirstSequence starts the wire's counters somewhere else, for tests. The client must agree.
	FirstSequence uint16
}

type peerPhase uint8

const (
	greeting peerPhase = iota // waiting for the hello
	welcomed                  // waiting for the welcome to be acknowledged
	joining                   // joins at the next tick
	playing
	closing // sending its goodbye
	closed
)

const (
	// goodbyeTime is how long a goodbye is repeated while it goes unacknowledged.
	goodbyeTime = 2 * time.Second
	// repeatInput is how long a missing input is taken to be the last one.
	repeatInput = 200 * time.Millisecond
)

// Peer is a connected client, as the server sees it. It does not know its transport, so
// changing the pipe under it resumes the connection with nothing lost.
type Peer struct {
	server *Server
	config PeerConfig
	id     components.PeerID
	phase  peerPhase
	hello  hello
	reason Reason
	// belongings is nil until it joins, and in a game that carries nothing.
	belongings *belongings
	// inWorld is true from its join entry to its leave entry, and active while it has entries waiting.
	inWorld, active bool
	welcomeAcked    bool
	// now is the last time that it was given. ackedAt is when it last acknowledged something.
	now, acceptedAt, ackedAt, closedAt time.Duration

	link      *link.Link
	table     *replica.Table
	viewpoint replica.Viewpoint
	known     *PeerState
	letters   []int
	sending

	input                  *input.Receiver
	applied                []uint32
	clock                  clockSample
	byteLimit, packetLimit *rate.Limiter
	callLimits             []*rate.Limiter
	dropped, refused       uint64
	// unapplied is the size of the messages that it has sent for the coming tick.
	unapplied int
}

// Accept starts a connection. The peer joins the game once its handshake is done.
func (s *Server) Accept(config PeerConfig, now time.Duration) *Peer {
	s.lastID++
	limits := s.config.Limits
	p := &Peer{server: s, config: config, id: s.lastID, now: now, acceptedAt: now, ackedAt: now,
		byteLimit:   rate.NewLimiter(rate.Limit(limits.ReceiveRate), max(limits.ReceiveRate, wire.MaxDatagram)),
		packetLimit: rate.NewLimiter(rate.Limit(limits.PacketRate), 5*limits.PacketRate),
		callLimits:  make([]*rate.Limiter, len(s.game.toServer))}
	p.book = s.plain
	p.link = link.New(link.Config{Server: true, MaxIncoming: max(limits.CallBytes, maxHelloBytes) + envelopeBytes, Rate: s.config.Budget,
		FixedRate: s.config.FixedBudget, Interval: s.Interval(), FirstSequence: config.FirstSequence, Settled: p.settled}, now)
	s.peers, s.byID[p.id] = append(s.peers, p), p
	return p
}

// ID returns the peer's number.
func (p *Peer) ID() components.PeerID { return p.id }

// Playing reports whether the peer has joined and not ended.
func (p *Peer) Playing() bool { return p.phase == playing }

// Done reports whether the peer has ended and needs its transport no more.
func (p *Peer) Done() bool { return p.phase == closed }

// Reason says why the peer ended. It is zero until then.
func (p *Peer) Reason() Reason { return p.reason }

// SetBudget gives this peer its own [ServerConfig].Budget.
func (p *Peer) SetBudget(bytesPerSecond int) { p.link.SetCeiling(max(bytesPerSecond, minBudget)) }

// Close ends the peer and sends it the reason at once. Later steps repeat that until it is
// acknowledged. Closing again does nothing.
func (p *Peer) Close(reason Reason) {
	if p.phase < closing {
		p.end(reason, closing)
		p.sendGoodbye()
	}
}

func (p *Peer) end(reason Reason, phase peerPhase) {
	if reason.Code == "" {
		reason.Code = CodeKicked
	}
	p.phase, p.reason, p.closedAt = phase, reason, p.now
	p.link.Abandon() // its table follows the world no more, so a late acknowledgement must not reach it
	p.server.log.Info().Uint32("peer", uint32(p.id)).Uint64("tick", p.server.world.Tick()).
		Str("code", string(reason.Code)).Str("reason", reason.Text).Msg("peer ended")
}

func (p *Peer) settled(note link.Note, delivered bool) {
	if delivered {
		p.ackedAt = p.now
	}
	switch {
	case p.phase == playing && note.Tick != 0:
		if p.fates = append(p.fates, fate{note, delivered}); note.Last {
			p.settledTick = note.Tick
		}
	case p.phase == closing && delivered && note == goodbyeNote():
		p.phase = closed
	}
}

// fate is what became of a datagram.
type fate struct {
	note      link.Note
	delivered bool
}

// settleTable passes on the fates. They wait until the table is in use, on whichever core that is.
func (p *Peer) settleTable() {
	for _, f := range p.fates {
		p.table.Settle(f.note, f.delivered)
	}
	p.fates = p.fates[:0]
}

func (p *Peer) state() *PeerState {
	if p.known == nil {
		p.known = p.server.states.Get(p.id)
	}
	return p.known
}

func (p *Peer) addEntry(e entry) {
	e.peer, p.active = p.id, true
	p.server.entries = append(p.server.entries, e)
}

// join makes a welcomed peer part of the next tick.
func (p *Peer) join() {
	if p.phase != welcomed {
		return
	}
	s := p.server
	p.phase, p.inWorld = joining, true
	p.addEntry(entry{kind: joinEntry, joined: &Joined{Peer: p.id, Name: p.hello.Name, Identity: p.config.Identity, Params: p.hello.Params, Record: p.config.Record}})
	p.table, p.settledTick = replica.NewTable(s.store, p.id), s.world.Tick()
	if s.game.ticksOnClients() {
		p.input = input.NewReceiver(s.game.inputWidths, max(int(repeatInput/s.Interval()), 1))
		p.applied = make([]uint32, len(s.game.inputWidths))
	}
	s.log.Info().Uint32("peer", uint32(p.id)).Uint64("tick", s.world.Tick()).Str("name", p.hello.Name).Msg("peer joined")
}

// beforeTick adds the peer's input, or its leaving, to the coming tick.
func (p *Peer) beforeTick() {
	s := p.server
	if p.now = s.now; p.phase == joining {
		p.phase = playing
	}
	switch {
	case p.phase == playing && p.input != nil:
		if words := p.input.Take(s.world.Tick() + 1); !slices.Equal(words, p.applied) {
			copy(p.applied, words)
			p.addEntry(entry{kind: inputEntry, words: p.applied})
		}
	case p.phase >= closing && p.inWorld && !p.active:
		p.addEntry(entry{kind: leaveEntry, reason: p.reason})
		p.inWorld = false
	}
	p.active, p.unapplied = false, 0
}

// tend enforces the time-outs, and sends what a peer outside replication is due.
func (p *Peer) tend(now time.Duration, idle bool) {
	p.now = now
	switch limits := p.server.config.Limits; {
	case p.phase == closed:
	case p.phase == closing && now-p.closedAt > goodbyeTime:
		p.phase = closed
	case p.phase == closing:
		p.sendGoodbye()
	case p.phase < joining && now-p.acceptedAt > limits.HandshakeTimeout:
		p.Close(reasonf(CodeTimeout, "the handshake took more than %v", limits.HandshakeTimeout))
	case now-p.link.HeardAt > limits.Timeout:
		p.Close(reasonf(CodeTimeout, "the client was silent for %v", limits.Timeout))
	case now-p.ackedAt > limits.Timeout:
		p.Close(reasonf(CodeTimeout, "the client acknowledged nothing for %v", limits.Timeout))
	case p.link.Queued() > limits.QueuedBytes:
		p.Close(reasonf(CodeLimit, "more than %d bytes were waiting for the client", limits.QueuedBytes))
	case idle && p.unapplied > limits.QueuedBytes:
		p.Close(reasonf(CodeLimit, "the client sent more than %d bytes while the game was paused", limits.QueuedBytes))
	case p.phase != playing || idle:
		p.settleTable()
		p.assemble(nil, p.allowance(), 0)
		p.flush()
	}
}

// PeerStats are one peer's figures. The counters run from Accept.
type PeerStats struct {
	RTT time.Duration
	// Loss is the recent fraction of datagrams to the peer that were lost.
	Loss float64
	// Budget is the bytes in a second that it may be sent at present.
	Budget int
	// Ghosts is the number of entities in its scope.
	Ghosts int
	// QueuedBytes is the size of the messages that are waiting or unacknowledged.
	QueuedBytes                      int
	BytesSent, BytesReceived         uint64
	DatagramsSent, DatagramsReceived uint64
	// StateBytes is the part of BytesSent that was entities' state, and Records the entities in it.
	StateBytes, Records uint64
	// Dropped counts its datagrams and messages that were malformed, unknown or past a limit.
	Dropped uint64
	// Refused counts its calls that the framework refused.
	Refused uint64
	// Expired counts the unreliable messages to it that its budget had no room for.
	Expired uint64
}

// Stats returns the peer's figures.
func (p *Peer) Stats() PeerStats {
	l := p.link
	stats := PeerStats{RTT: l.RTT, Loss: l.Loss, Budget: int(l.Rate), QueuedBytes: l.Queued(), BytesSent: l.BytesSent, BytesReceived: l.BytesReceived,
		DatagramsSent: l.DatagramsSent, DatagramsReceived: l.DatagramsReceived, StateBytes: p.stateBytes, Records: p.records,
		Dropped: p.dropped, Refused: p.refused, Expired: l.Expired}
	if p.phase == playing {
		stats.Ghosts = p.table.Len()
	}
	return stats
}
