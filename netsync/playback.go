package netsync

import (
	"errors"
	"fmt"
	"io"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/tape"
	"github.com/haunt/haunt/netsync/packet"
)

// Playback runs a recording's ticks again, in a world of its own and without peers.
type Playback struct {
	server *Server
	reader *tape.Reader
	// tick is the last that was run, and agreed the last whose hash was the recorded one.
	tick, agreed uint64
	answers      []uint64
	present      map[components.PeerID]bool
	diverged     bool
	// stopped is why no further tick can run.
	stopped error
}

// Play builds the world that the recording started from. It refuses a game whose schema, systems,
// tick rate or first world is not the recorded one.
func (r *Recording) Play(g *Game) (*Playback, error) {
	reader, err := r.reader()
	if err != nil {
		return nil, err
	}
	h := &reader.Header
	another := func(difference string) error {
		return errors.New("the recording is of another game definition: " + difference)
	}
	// An empty world comes first, since the save of another game would fail for some lesser reason.
	s, err := NewServer(g, ServerConfig{Load: func(*ecs.World) error { return nil }})
	if err != nil {
		return nil, err
	}
	if difference := s.differenceFrom(h); difference != "" {
		return nil, another(difference)
	}
	if s, err = NewServer(g, ServerConfig{Seed: h.Seed, Saved: h.Saved, NetIDsAfter: components.NetID(h.NetIDsAfter)}); err != nil {
		return nil, fmt.Errorf("the recording's first world cannot be built: %w", err)
	}
	if s.fingerprint() != h.Hash || s.world.Tick() != h.Tick {
		return nil, another("the world differs before the first tick, so the map or the settings are not the same, or Game.Start is not deterministic")
	}
	s.playback = &Playback{server: s, reader: reader, tick: h.Tick, agreed: h.Tick, present: map[components.PeerID]bool{}}
	return s.playback, nil
}

// World returns the world, to read between steps.
func (p *Playback) World() *ecs.World { return p.server.world }

// Step runs the next tick, and returns [io.EOF] when there is none. The first tick that differs
// gives a [*Divergence], and later ones may still be run. Any other error is final, and a panic in
// a system becomes one.
func (p *Playback) Step() error {
	if p.stopped != nil {
		return p.stopped
	}
	tick, err := p.reader.Tick()
	if tape.Ended(err) {
		err = io.EOF
	} else if err == nil {
		err = p.reader.Entries(p.queue)
	}
	if err == nil {
		err = p.run(&tick)
	}
	if p.stopped = err; err != nil || p.diverged {
		return err
	}
	d := &Divergence{Tick: p.tick, Agreed: p.agreed}
	switch {
	case tick.Disturbed:
		d.Cause = "just before it, the recorded world was changed from outside its systems, as by Room.Do or a hook, and a recording holds only what peers did"
	case tick.Panicked:
		d.Cause = "it panicked in the recorded run, and not in this one"
	case tick.Hash == nil:
		return nil
	case *tick.Hash == p.server.fingerprint():
		p.agreed = p.tick
		return nil
	}
	p.diverged = true
	return d
}

func (p *Playback) run(tick *tape.Tick) (err error) {
	defer func() {
		thrown := recover()
		if thrown == nil {
			return
		}
		what := fmt.Sprintf("system %q panicked: %v", p.server.schedule.Running(), thrown)
		if err = (&Divergence{p.tick, p.agreed, what}); tick.Panicked || p.diverged {
			err = fmt.Errorf("the run ends in a panic at tick %d: %s", p.tick, what)
		}
	}()
	p.tick, p.answers = p.tick+1, tick.Answers
	p.server.Step(0)
	return nil
}

// queue checks a recorded entry as a peer's message is checked, and adds it to the coming tick.
func (p *Playback) queue(t *tape.Entry) (err error) {
	g, index := p.server.game, uint64(t.Index)
	e := entry{peer: components.PeerID(t.Peer), entity: ecs.EntityFromBits(t.Entity), index: int(t.Index), request: t.Request,
		words: t.Words, data: t.Data, reliable: t.Reliable}
	if e.peer == 0 || p.present[e.peer] == (t.Kind == tape.Join) {
		return fmt.Errorf("an entry of kind %d does not fit the joins and leaves of peer %d", t.Kind, t.Peer)
	}
	switch {
	case t.Kind == tape.Join:
		e.kind, e.joined = joinEntry, &Joined{Peer: e.peer, Name: t.Name, Identity: t.Identity, Params: t.Params, Record: t.Data}
		p.present[e.peer] = true
	case t.Kind == tape.Leave:
		e.kind, e.reason = leaveEntry, Reason{Code(t.Code), t.Text}
		delete(p.present, e.peer)
	case t.Kind == tape.Input && len(t.Words) == len(g.inputWidths):
		e.kind = inputEntry
	case t.Kind == tape.Call && index < uint64(len(g.toServer)):
		e.kind, e.value = callEntry, g.toServer[index].fresh()
		err = p.decode(&e, g.toServer[index].plan, t.Refs)
	case t.Kind == tape.Packet && index <= 0xff && g.packets[packet.Opcode(index)] != nil:
		e.kind, e.opcode = packetEntry, packet.Opcode(index)
	case t.Kind == tape.Scope:
		e.kind = scopeEntry
	case t.Kind == tape.Report && index < uint64(len(g.components)) && g.components[index].postReport != nil:
		e.kind, e.value = reportEntry, g.components[index].fresh()
		err = p.decode(&e, g.components[index].exact, t.Refs)
	default:
		err = fmt.Errorf("an entry of kind %d and index %d means nothing to this game", t.Kind, t.Index)
	}
	p.server.entries = append(p.server.entries, e)
	return err
}

func (p *Playback) decode(e *entry, plan *codec.Plan, refs []uint64) error {
	return p.server.decoder.Value(plan, e.data, e.value, func(uint64) ecs.Entity { return ecs.EntityFromBits(takeFirst(&refs)) })
}
