package netsync

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/tape"
)

// Recording is what a [Recorder] wrote. Any number of goroutines may play it at once.
type Recording struct {
	// Notes are those given to [NewRecorder].
	Notes map[string][]byte
	// Start is the world's tick before the first recorded one, and End the last whole tick.
	Start, End uint64
	TickRate   int
	// CutShort says that the recorder was never closed, as after a crash or on a full disk.
	CutShort bool

	file io.ReaderAt
	size int64
}

// OpenRecording checks every frame of a recording, and refuses one that is damaged or of a newer
// format. It keeps file, and reads it again for each playback.
func OpenRecording(file io.ReaderAt, size int64) (*Recording, error) {
	r := &Recording{file: file, size: size}
	reader, err := r.reader()
	if errors.Is(err, tape.ErrCut) {
		return nil, fmt.Errorf("%w, before the end of its header", err)
	} else if err != nil {
		return nil, err
	}
	h := &reader.Header
	if h.TickRate < 1 || h.TickRate > maxTickRate {
		return nil, reader.Damaged(fmt.Sprintf("its tick rate is %d", h.TickRate))
	}
	r.Notes, r.Start, r.End, r.TickRate = h.Notes, h.Tick, h.Tick, h.TickRate
	for {
		if _, err := reader.Tick(); tape.Ended(err) {
			r.CutShort = errors.Is(err, tape.ErrCut)
			return r, nil
		} else if err != nil {
			return nil, fmt.Errorf("%w, after tick %d", err, r.End)
		}
		r.End++
	}
}

func (r *Recording) reader() (*tape.Reader, error) {
	return tape.NewReader(io.NewSectionReader(r.file, 0, r.size))
}

// Verify plays the whole recording as fast as it can. If the game does not repeat it, the error is
// a [*Divergence].
func (r *Recording) Verify(ctx context.Context, g *Game) error {
	p, err := r.playTo(ctx, g, r.End)
	if d, ok := errors.AsType[*Divergence](err); ok && d.Cause == "" {
		d.Cause = r.explain(ctx, p)
	}
	return err
}

func (r *Recording) playTo(ctx context.Context, g *Game, tick uint64) (*Playback, error) {
	p, err := r.Play(g)
	for err == nil && p.tick < tick {
		if err = ctx.Err(); err == nil {
			err = p.Step()
		}
	}
	return p, err
}

// explain plays the recording again, since a hash cannot say what differs and two worlds can.
func (r *Recording) explain(ctx context.Context, first *Playback) string {
	second, _ := r.playTo(ctx, first.server.game, first.tick)
	switch {
	case second == nil || ctx.Err() != nil:
		return ""
	case second.tick != first.tick:
		return fmt.Sprintf("the game is not deterministic: a second playback differs at tick %d", second.tick)
	case second.World().Hash() != first.World().Hash():
		return fmt.Sprintf("the game is not deterministic: two playbacks differ from each other, at %v", ecs.Diff(first.World(), second.World()))
	}
	return "two playbacks agree with each other, so the game's code or settings have changed, or the recorded run depended on something outside its world"
}

// Divergence is the error of a playback that has stopped repeating the recorded run.
type Divergence struct {
	// Tick is the first that is known to differ, and Agreed the last that is known not to. Only in a
	// world too large to hash in every tick are there ticks between them.
	Tick, Agreed uint64
	// Cause says why, if that is known.
	Cause string
}

// Error names the tick and the cause.
func (d *Divergence) Error() string {
	text := fmt.Sprintf("tick %d is the first that differs from the recording", d.Tick)
	if d.Tick > d.Agreed+1 {
		text = fmt.Sprintf("the first tick that differs from the recording is one of %d to %d", d.Agreed+1, d.Tick)
	}
	if d.Cause == "" {
		return text
	}
	return text + ": " + d.Cause
}

// differenceFrom names the first way in which the server's game is not the recorded one, or returns "".
func (s *Server) differenceFrom(h *tape.Header) string {
	var recorded schema
	if err := codec.Unmarshal(h.Schema, &recorded); err != nil {
		return "its schema cannot be read: " + err.Error()
	}
	if d := s.game.schema.difference(&recorded); d != "" {
		return strings.NewReplacer("on the client", "in this game", "on the server", "in the recording").Replace(d)
	}
	if h.TickRate != s.game.TickRate {
		return fmt.Sprintf("it has %d ticks a second, and this game has %d", h.TickRate, s.game.TickRate)
	}
	systems := s.systemNames()
	for _, name := range h.Systems {
		if !slices.Contains(systems, name) {
			return fmt.Sprintf("system %q is in the recording and not in this game", name)
		}
	}
	for _, name := range systems {
		if !slices.Contains(h.Systems, name) {
			return fmt.Sprintf("system %q is in this game and not in the recording", name)
		}
	}
	return ""
}
