package netsync

import (
	"bytes"
	"errors"
	"io"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/tape"
)

// hashedEntities is how many entities a recording hashes in a tick, on average. A larger world is
// hashed less often than every tick.
const hashedEntities = 2048

// Recorder writes down all that decides one server's run, for [OpenRecording]. Give it to the
// server in [ServerConfig].Recorder. It belongs to that server's goroutine.
type Recorder struct {
	out    *tape.Writer
	notes  map[string][]byte
	server *Server
	err    error
	closed bool

	tick    tape.Tick
	ticking bool
	// hash is the last one taken, and unhashed the number of ticks since.
	hash     uint64
	unhashed int
}

// NewRecorder returns a recorder that writes to w once in each tick, so a w that can block needs a
// queue before it. The first error is logged and ends the recording, and the server goes on. notes
// come back in [Recording].Notes.
func NewRecorder(w io.Writer, notes map[string][]byte) *Recorder {
	return &Recorder{out: tape.NewWriter(w), notes: notes}
}

// Close marks the recording as complete, and returns the error that ended it early, if one did.
// After a panic it keeps the unfinished tick, so that playing it repeats the panic.
func (r *Recorder) Close() error {
	if r.active() && r.ticking {
		r.tick.Panicked = true
		r.note(r.out.Tick(&r.tick))
	}
	if r.active() {
		r.note(r.out.Tick(&tape.Tick{End: true}))
	}
	r.closed = true
	return r.err
}

func (r *Recorder) active() bool { return r != nil && r.server != nil && r.err == nil && !r.closed }

func (r *Recorder) note(err error) {
	if r.err = err; err != nil {
		r.server.log.Error().Err(err).Uint64("tick", r.server.world.Tick()).Msg("the recording has stopped, and the game goes on")
	}
}

// start writes the header of a server that was made from config.
func (r *Recorder) start(s *Server, config *ServerConfig) error {
	switch {
	case r == nil:
		return nil
	case r.server != nil || r.closed:
		return errors.New("netsync: a recorder serves one server")
	case s.config.Load != nil:
		return errors.New("netsync: a world from ServerConfig.Load cannot be recorded, since a replay could not build it again: use Saved or Game.Start")
	}
	r.server, r.hash = s, s.fingerprint()
	r.note(r.out.Header(&tape.Header{Notes: r.notes, TickRate: s.game.TickRate, Schema: s.game.encodedSchema, Systems: s.systemNames(),
		Seed: config.Seed, Saved: config.Saved, NetIDsAfter: uint64(config.NetIDsAfter), Tick: s.world.Tick(), Hash: r.hash}))
	return nil
}

// fingerprint is the world's hash, with the two counters that it leaves out.
func (s *Server) fingerprint() uint64 {
	return s.world.Hash() + uint64(s.store.HighWater)<<24 + s.world.Tick()
}

func (s *Server) systemNames() (names []string) {
	for _, system := range s.schedule.Systems() {
		names = append(names, string(system.Name))
	}
	return names
}

func (r *Recorder) beginTick() {
	if !r.active() {
		return
	}
	s := r.server
	r.tick, r.ticking = tape.Tick{Answers: r.tick.Answers[:0]}, true
	if r.tick.Disturbed = r.unhashed == 0 && s.fingerprint() != r.hash; r.tick.Disturbed {
		s.reportOnce(ecs.Entity{}, "the world was changed between ticks, which no recording holds, so this one will not replay from here", "")
	}
	for i := range s.entries {
		r.out.Entry(s.entries[i].taped())
	}
}

func (r *Recorder) endTick() {
	if !r.active() {
		return
	}
	if r.unhashed++; r.unhashed*hashedEntities >= r.server.world.Len() {
		r.hash, r.unhashed = r.server.fingerprint(), 0
		r.tick.Hash = &r.hash
	}
	r.ticking = false
	r.note(r.out.Tick(&r.tick))
}

func (e *entry) taped() *tape.Entry {
	t := &tape.Entry{Peer: uint32(e.peer), Entity: e.entity.Bits(), Index: uint32(e.index), Request: e.request,
		Words: e.words, Data: e.data, Refs: e.refs, Reliable: e.reliable}
	switch e.kind {
	case joinEntry:
		t.Kind, t.Name, t.Identity, t.Params, t.Data = tape.Join, e.joined.Name, e.joined.Identity, e.joined.Params, e.joined.Record
	case leaveEntry:
		t.Kind, t.Code, t.Text = tape.Leave, string(e.reason.Code), e.reason.Text
	case inputEntry:
		t.Kind = tape.Input
	case callEntry:
		t.Kind = tape.Call
	case packetEntry:
		t.Kind, t.Index = tape.Packet, uint32(e.opcode)
	case scopeEntry:
		t.Kind = tape.Scope
	case reportEntry:
		t.Kind = tape.Report
	}
	return t
}

// decodeEntry decodes an entry's value. A recording keeps the bytes as they came, because a
// quantised float need not survive being encoded again.
func (p *Peer) decodeEntry(e *entry, plan *codec.Plan, data []byte) error {
	s := p.server
	if !s.config.Recorder.active() {
		return s.decoder.Value(plan, data, e.value, p.table.Entity)
	}
	var refs []uint64
	err := s.decoder.Value(plan, data, e.value, func(ghost uint64) ecs.Entity {
		named := p.table.Entity(ghost)
		refs = append(refs, named.Bits())
		return named
	})
	e.data, e.refs = bytes.Clone(data), refs
	return err
}

// told passes on what a system learns of ghost ids. They depend on the network, so a recording
// keeps each answer and a playback gives it again.
func (s *Server) told(answer uint64) uint64 {
	if s.playback == nil && !s.config.Recorder.active() {
		return answer
	}
	switch system := s.schedule.Running(); {
	case system == "" || system == ReplicationLabel: // Filters run on several goroutines, and change nothing.
	case s.playback != nil:
		return takeFirst(&s.playback.answers)
	default:
		s.config.Recorder.tick.Answers = append(s.config.Recorder.tick.Answers, answer)
	}
	return answer
}

// takeFirst shortens a list, and gives zero when it is empty.
func takeFirst(list *[]uint64) (first uint64) {
	if len(*list) > 0 {
		first, *list = (*list)[0], (*list)[1:]
	}
	return first
}
