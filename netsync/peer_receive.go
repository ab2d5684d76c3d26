package netsync

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"
	"unsafe"

	"golang.org/x/time/rate"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/input"
	"github.com/haunt/haunt/netsync/internal/link"
	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/packet"
)

// Receive takes a datagram that arrived at the given time, between steps. Any bytes are safe,
// and it does not keep the slice.
func (p *Peer) Receive(datagram []byte, now time.Duration) {
	if p.phase == closed {
		return
	}
	p.now = max(now, p.link.HeardAt)
	if !p.byteLimit.AllowN(instant(p.now), len(datagram)) {
		p.dropped++
		return
	}
	_, messages, err := p.link.Receive(datagram, p.now)
	if err != nil {
		if !errors.Is(err, link.ErrStale) {
			p.dropped++
		}
		return
	}
	if err = p.link.Deliver(messages, p.handle); err != nil {
		p.Close(reasonOf(err))
	}
	// Only now, because a client that refuses the welcome says so in the datagram that acknowledges it.
	if p.welcomeAcked {
		p.join()
	}
}

func reasonOf(err error) (reason Reason) {
	switch {
	case errors.As(err, &reason):
		return reason
	case errors.Is(err, link.ErrOverflow):
		return Reason{CodeLimit, err.Error()}
	default:
		return Reason{CodeProtocol, err.Error()}
	}
}

func (p *Peer) handle(op packet.Opcode, body []byte, reliable bool) error {
	switch {
	case op == wire.OpGoodbye && p.phase <= closing:
		p.receiveGoodbye(body)
		return nil
	case p.phase >= closing:
		return nil
	case p.phase == greeting && op == wire.OpHello:
		return p.receiveHello(body)
	case p.phase == greeting:
		return fmt.Errorf("message %d came before the hello", op)
	}
	p.join() // it would not speak unless it had accepted the welcome
	if op != wire.OpInput {
		p.unapplied += len(body) + int(unsafe.Sizeof(entry{}))
	}
	ok := false
	switch {
	case op == wire.OpInput && p.input != nil:
		var stamp uint16
		if stamp, ok = p.input.Receive(body, p.server.world.Tick()); ok {
			p.sampleClock(stamp)
		}
	case op == wire.OpCall:
		ok = p.receiveCall(body)
	case op == wire.OpReport:
		ok = p.receiveReport(body)
	case p.server.game.packets[op] != nil && len(body) <= p.server.config.Limits.CallBytes:
		p.server.meter.countReceived(len(p.server.game.toServer), wire.MessageSize(len(body)))
		if ok = p.packetLimit.AllowN(instant(p.now), 1); ok {
			p.addEntry(entry{kind: packetEntry, opcode: op, data: bytes.Clone(body), request: p.link.DatagramsReceived, reliable: reliable})
		} else if reliable {
			return reasonf(CodeLimit, "more than %d packets a second", p.server.config.Limits.PacketRate)
		}
	}
	if !ok {
		p.dropped++
	}
	return nil
}

func (p *Peer) receiveGoodbye(body []byte) {
	if p.phase < closing {
		reason := parseGoodbye(body)
		switch reason.Code {
		case CodeKicked, CodeMoved, CodeReplaced, CodeShutdown, CodeFailed: // a game may act on these, and they are the server's to give
			reason.Code = CodeLeft
		}
		p.end(reason, closing)
	}
	p.finish(p.begin(), 0, link.Note{}) // acknowledges it
	p.flush()
	p.phase = closed
}

func (p *Peer) receiveHello(body []byte) error {
	if len(body) > maxHelloBytes {
		return reasonf(CodeLimit, "the name and parameters take %d bytes, and %d is the most", len(body), maxHelloBytes)
	}
	var h hello
	if err := codec.Unmarshal(body, &h); err != nil {
		return fmt.Errorf("the hello: %w", err)
	}
	if h.Version != wire.Version {
		return reasonf(CodeMismatch, "the client speaks protocol %d and the server %d", h.Version, wire.Version)
	}
	s := p.server
	h.Name = clip(h.Name, maxNameBytes)
	p.hello, p.phase = h, welcomed
	p.queue(link.Ordered, handshakeMessage(wire.OpWelcome, &welcome{Version: wire.Version, Peer: p.id, Tick: s.world.Tick(), TickRate: s.game.TickRate,
		Origin: s.store.Origin, CallBytes: s.config.Limits.CallBytes, Schema: s.game.encodedSchema}), 0, whenDone(func() { p.welcomeAcked = true }))
	return nil
}

// receiveCall passes a call on to the systems or refuses it, and reports whether it named a call at all.
func (p *Peer) receiveCall(body []byte) bool {
	s := p.server
	var r packet.Reader
	r.Reset(body)
	index, request, ghost := r.Uvarint(), r.Uvarint(), r.Uvarint()
	if r.Err() != nil || index >= uint64(len(s.game.toServer)) {
		return false
	}
	spec := s.game.toServer[index]
	var words []uint32
	if spec.flags&Interpolated != 0 {
		// The difference wraps at 16 bits, and a claim to have seen the future counts as none.
		lag := int16(uint16((s.world.Tick()+1)*input.LagUnits) - r.Uint16())
		if words = []uint32{uint32(max(lag, 0))}; r.Err() != nil {
			return false
		}
	}
	args := r.Rest()
	s.meter.countReceived(spec.index, wire.MessageSize(len(body)))
	e := entry{kind: callEntry, index: spec.index, request: request, entity: p.table.Entity(ghost), words: words}
	v, detail := p.vet(spec, ghost, e.entity, len(args)), ""
	if v == replied {
		e.value = spec.fresh()
		err := p.decodeEntry(&e, spec.plan, args)
		if err == nil {
			p.addEntry(e)
			return true
		}
		v, detail = malformed, clip(err.Error(), maxTextBytes)
	}
	s.meter.countVerdict(v)
	if p.refused++; request != 0 || spec.mode != Unreliable {
		answer := wire.AppendMessage(nil, wire.OpAnswer, answerHead(spec, request, v), []byte(detail))
		s.meter.countSent(s.game.answerAccount(spec.index), len(answer))
		p.queue(spec.answerLane(), answer, 0, nil)
	}
	return true
}

// vet gives the reason to refuse a call, or replied if there is none.
func (p *Peer) vet(spec *callSpec, ghost uint64, e ecs.Entity, size int) verdict {
	limit := &p.callLimits[spec.index]
	if *limit == nil {
		*limit = rate.NewLimiter(rate.Limit(cmp.Or(spec.perSecond, defaultCallRate)), cmp.Or(spec.burst, defaultCallBurst))
	}
	w := p.server.world
	switch {
	case !(*limit).AllowN(instant(p.now), 1):
		return rateLimited
	case size > p.server.config.Limits.CallBytes:
		return tooLarge
	case ghost != 0 && e.IsZero():
		return staleID
	case ghost == 0 && spec.flags&(OnEntity|OwnerOnly) != 0, spec.requires != nil && !w.Has(e, spec.requires):
		return wrongEntity
	case spec.flags&OwnerOnly != 0 && ecs.Get[components.NetGhost](w, e).Owner != p.id:
		return notOwner
	default:
		return replied
	}
}
