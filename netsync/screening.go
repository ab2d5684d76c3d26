package netsync

import (
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/haunt/haunt/ecs"
)

const (
	minSpeed, maxSpeed = 1.0 / 16, 16
	// seekTicks is how many recorded ticks a seek runs in one of the screening's.
	seekTicks = 120
	// firstSpectator is above every recorded peer's id, so that a spectator owns nothing.
	firstSpectator = 1 << 30
)

// Screening shows a recording to spectators. They join a server of their own, whose world is a copy
// of what the playback's replicates, so nothing that they do reaches the playback. That server ticks
// at the game's usual rate at every speed and while paused, so clients need know nothing of either.
// The methods are safe for concurrent use.
type Screening struct {
	recording *Recording
	game      *Game

	mu    sync.Mutex
	state ScreeningState
}

// ScreeningState is where a [Screening] stands.
type ScreeningState struct {
	// Tick is the recorded tick on show, and Target the one that a seek is heading for, or the same.
	Tick, Target uint64
	Speed        float64
	Paused       bool
	// Err is the [*Divergence] or other error that the playback has met, if any.
	Err error
}

// NewScreening refuses a game as [Recording.Play] does.
func NewScreening(r *Recording, g *Game) (*Screening, error) {
	if _, err := r.Play(g); err != nil {
		return nil, err
	}
	return &Screening{recording: r, game: g, state: ScreeningState{Tick: r.Start, Target: r.Start, Speed: 1}}, nil
}

// Convert turns the recorded game's definition into that of the spectators' server: the same schema,
// and none of the rules. Use it after the rest of the definition, for one server at a time.
func (s *Screening) Convert(g *Game) {
	g.checkOpen()
	g.Radius, g.Hysteresis = 0, 0
	g.starts, g.filters, g.packets, g.persistent, g.carried = nil, nil, nil, nil, nil
	g.systems = []*ecs.System{ecs.NewSystem("netsync.screening", s.setUp)}
	// At the usual speed, tick numbers in components then mean what they did.
	g.Start(func(w *ecs.World) { w.SetTick(s.State().Tick) })
	for _, spec := range g.toServer {
		spec.post = func(w *ecs.World, e *entry, _ int) {
			if e.request != 0 {
				ecs.Post(w, outgoing{kind: outgoingAnswer, audience: Only(e.peer), call: e.index, request: e.request, verdict: refused, data: []byte("this is a replay")})
			}
		}
	}
}

// State returns the state as of the last tick or command.
func (s *Screening) State() ScreeningState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// SetPaused stops the playback, or starts it again. It pauses by itself at the end.
func (s *Screening) SetPaused(paused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.Paused = paused
}

// SetSpeed sets the number of recorded seconds in a second, from 1/16 to 16.
func (s *Screening) SetSpeed(speed float64) error {
	if !(speed >= minSpeed && speed <= maxSpeed) {
		return fmt.Errorf("a speed of %v is not from %v to %v", speed, minSpeed, maxSpeed)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.Speed = speed
	return nil
}

// Seek heads for the recorded tick nearest to the given one. Going back plays again from the start.
func (s *Screening) Seek(tick uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.Target = min(max(tick, s.recording.Start), s.recording.End)
}

func (s *Screening) setUp(setup *ecs.Setup) ecs.Run {
	setup.Exclusive()
	server := ecs.Attached[Server](setup)
	server.lastID = firstSpectator
	p := &projector{screening: s, copies: newCopies(server, ecs.Emit[outgoing](setup))}
	return func(ecs.Tick) { p.tick() }
}

// projector drives a playback from the ticks of the spectators' server.
type projector struct {
	screening *Screening
	playback  *Playback
	copies    *copies
	// ahead is the part of the playback's last tick that has not been shown yet.
	ahead float64
	err   error
}

func (p *projector) tick() {
	s := p.screening
	asked := s.State()
	fresh := p.playback == nil || asked.Target < p.playback.tick
	if fresh {
		playback, err := s.recording.Play(s.game)
		if p.err = err; err != nil {
			p.publish(asked, asked.Tick, true)
			return
		}
		p.playback = playback
	}
	switch {
	case fresh || asked.Target > p.playback.tick:
		p.seek(asked.Target)
	case asked.Paused:
		p.ahead = 0
	default:
		p.advance(asked.Speed)
	}
	p.copies.glide(p.ahead)
	p.publish(asked, p.playback.tick, p.playback.stopped != nil)
}

func (p *projector) seek(target uint64) {
	for n := 0; n < seekTicks && p.playback.tick < target && p.step(); {
		n++
	}
	if p.ahead = 0; p.playback.tick == target || p.playback.stopped != nil {
		p.copies.follow(p.playback.server)
	}
}

func (p *projector) advance(speed float64) {
	due := math.Ceil(speed - p.ahead)
	for p.ahead += due - speed; due > 0; due-- {
		if !p.step() {
			p.ahead = 0
			p.copies.follow(p.playback.server)
			return
		}
		p.copies.collect(p.playback.server)
		if due == 1 || due == 2 && p.ahead > 0 { // Gliding takes the last two ticks.
			p.copies.follow(p.playback.server)
		}
	}
}

// step reports whether the playback can go on.
func (p *projector) step() bool {
	if p.playback.tick == p.screening.recording.End { // The file may have grown since it was checked.
		p.playback.stopped = io.EOF
	}
	if err := p.playback.Step(); err != nil && !errors.Is(err, io.EOF) && p.err == nil {
		p.err = err
		p.copies.server.log.Error().Err(err).Msg("the replay is not what was played")
	}
	return p.playback.stopped == nil
}

// publish keeps any command that has come since the state was asked for.
func (p *projector) publish(asked ScreeningState, tick uint64, ended bool) {
	s := p.screening
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state.Target == asked.Target && (ended || tick > asked.Target) {
		s.state.Target, s.state.Paused = tick, s.state.Paused || ended
	}
	s.state.Tick, s.state.Err = tick, p.err
}
