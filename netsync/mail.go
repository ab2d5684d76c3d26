package netsync

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/link"
	"github.com/haunt/haunt/netsync/internal/replica"
	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/packet"
)

// mail is the calls, answers and packets of one tick, encoded once for all peers.
type mail struct {
	letters []letter
	// broadcast indexes the letters for more than one peer. The others are in their peer's list.
	broadcast []int
	addressed []ecs.Entity
	encoder   codec.Encoder
}

// letter is an outgoing message, short of what depends on the peer.
type letter struct {
	audience Audience
	entity   ecs.Entity
	lane     link.Lane
	before   bool
	op       packet.Opcode
	account  int // where the meter counts it
	// A call has head, its entity's ghost id, then body. refs are the entities in body.
	head, body []byte
	refs       []ecs.Entity
	// framed is the whole message, when that is the same for every peer.
	framed []byte
}

// sort encodes what the systems sent in this tick.
func (s *Server) sort(sent ecs.Listener[outgoing]) {
	clear(s.letters)
	s.letters, s.broadcast, s.addressed = s.letters[:0], s.broadcast[:0], s.addressed[:0]
	for o := range sent.All() {
		l := letter{audience: o.audience, entity: o.entity, lane: o.mode.lane(), op: o.opcode, body: o.data}
		if !s.write(&l, &o) {
			continue
		}
		if l.entity.IsZero() && len(l.refs) == 0 {
			l.framed = l.frame(nil, 0, l.body)
		}
		for _, e := range [...]ecs.Entity{o.entity, o.audience.entity} {
			if !e.IsZero() {
				s.addressed = append(s.addressed, e)
			}
		}
		if o.audience.kind != only {
			s.broadcast = append(s.broadcast, len(s.letters))
		} else if p := s.byID[o.audience.peer]; p != nil && p.phase == playing {
			p.letters = append(p.letters, len(s.letters))
		}
		s.letters = append(s.letters, l)
	}
}

// write fills in a letter, and reports whether it can be sent.
func (s *Server) write(l *letter, o *outgoing) bool {
	switch o.kind {
	case outgoingCall:
		spec := s.game.toClient[o.call]
		if spec.flags&OnEntity != 0 && (o.entity.IsZero() || spec.requires != nil && s.world.Alive(o.entity) && !s.world.Has(o.entity, spec.requires)) {
			s.reportOnce(o.entity, "call "+spec.name+" was not sent: it is not addressed to an entity that takes it", spec.requires)
			return false
		}
		l.account = callAccount(o.call)
		l.op, l.before, l.head = wire.OpCall, spec.flags&BeforeState != 0, binary.AppendUvarint(nil, uint64(o.call))
		if spec.flags&Interpolated != 0 {
			l.head = binary.LittleEndian.AppendUint16(l.head, uint16(s.world.Tick()))
		}
		return s.writeValue(l, spec.plan, o.value, "call "+spec.name)
	case outgoingAnswer:
		spec := s.game.toServer[o.call]
		if o.value != nil && !s.writeValue(l, spec.replyPlan, o.value, "the reply to "+spec.name) {
			o.verdict, l.body, l.refs = tooLarge, nil, nil
		}
		l.account = s.game.answerAccount(o.call)
		s.meter.countVerdict(o.verdict)
		l.op, l.lane, l.head = wire.OpAnswer, spec.answerLane(), answerHead(spec, o.request, o.verdict)
		return true
	default:
		return s.fits(l, "a packet")
	}
}

func (s *Server) writeValue(l *letter, plan *codec.Plan, value any, what string) bool {
	l.body, l.refs = bytes.Clone(s.encoder.Value(plan, addressOf(value))), slices.Clone(s.encoder.Entities)
	if fault := s.encoder.Fault; fault.Field != "" {
		s.reportOnce(l.entity, fault.Field+" is not finite or is out of range, so peers get the nearest good value or zero", fault.Value)
	}
	return s.fits(l, what)
}

func (s *Server) fits(l *letter, what string) bool {
	if len(l.body) > s.config.Limits.CallBytes {
		s.reportOnce(l.entity, what+" was not sent: it is larger than Limits.CallBytes", len(l.body))
		return false
	}
	return true
}

func (spec *callSpec) answerLane() link.Lane { return min(spec.mode.lane(), link.Unordered) }

func answerHead(spec *callSpec, request uint64, v verdict) []byte {
	return append(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(spec.index)), request), byte(v))
}

func (l *letter) frame(dst []byte, ghost uint64, body []byte) []byte {
	if l.op != wire.OpCall {
		return wire.AppendMessage(dst, l.op, l.head, body)
	}
	return wire.AppendMessage(dst, l.op, l.head, binary.AppendUvarint(make([]byte, 0, 10), ghost), body)
}

// post queues this tick's letters for the peer, in the order of sending.
func (p *Peer) post(w *replica.Worker) {
	direct, broadcast := p.letters, p.server.broadcast
	for len(direct)+len(broadcast) > 0 {
		from := &direct
		if len(direct) == 0 || len(broadcast) > 0 && broadcast[0] < direct[0] {
			from = &broadcast
		}
		if l := &p.server.letters[(*from)[0]]; l.audience.includes(p) {
			p.postOne(w, l)
		}
		*from = (*from)[1:]
	}
	p.letters = p.letters[:0]
}

func (p *Peer) postOne(w *replica.Worker, l *letter) {
	if l.framed != nil {
		p.server.meter.countSent(l.account, len(l.framed))
		p.queue(l.lane, l.framed, 0, nil)
		return
	}
	ghost, body := p.table.Number(l.entity), l.body
	if ghost == 0 && !l.entity.IsZero() {
		return
	}
	if len(l.refs) > 0 {
		body = codec.Translate(nil, body, p.table.Number)
	}
	prefix, lane, tracked := p.table.Attach(w, l.entity, l.refs, l.lane, l.before)
	message := l.frame(prefix, ghost, body)
	p.server.meter.countSent(l.account, len(message)-len(prefix))
	p.queue(lane, message, len(prefix), tracked)
}
