package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/haunt/haunt/netsync"
)

const (
	retryAfter = time.Second
	// Each departure wants a checkpoint. Resting for ten times the work of the last keeps a
	// busy room from spending more than a tenth of a core on them.
	restFactor = 10
	maxRest    = 2 * time.Second
)

// Stats describes a room's checkpoints.
type Stats struct {
	// Saves and Failures count the checkpoints that were and were not stored.
	Saves, Failures uint64
	// Tick and Bytes are those of the last one stored.
	Tick  uint64
	Bytes int
	// Pause is how long that one held up the tick.
	Pause time.Duration
	// Err is why the last one failed, or nil.
	Err error
}

// Stats returns the room's figures so far.
func (r *Room) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stats
}

// capture is a checkpoint that has been copied from the world and is not yet stored.
type capture struct {
	tick    uint64
	pause   time.Duration
	world   *netsync.Capture
	players []savedPlayer
	leaving map[string]*Seat // by claim
	packed  []byte
	work    time.Duration // spent on copying and packing
}

func (r *Room) wantsCheckpoint(departures bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	return (departures || now.After(r.due)) && !now.Before(r.restful)
}

// autosave takes a checkpoint and stores it in the background. The caller has the writing token.
func (r *Room) autosave() {
	c, err := r.capture(false)
	started := r.store.spawn(func(ctx context.Context) {
		defer func() { <-r.writing }()
		if err == nil {
			err = r.write(ctx, c)
		}
		if r.note(c, err); err != nil && ctx.Err() == nil {
			r.log.Error().Err(err).Uint64("tick", c.tick).Msg("cannot save the room: the last save stands")
		}
	})
	if !started {
		<-r.writing
	}
}

// saveLast stores a checkpoint in which everybody leaves. It is tried even if the lease has
// lapsed, and succeeds as long as no other host has taken over.
func (r *Room) saveLast(ctx context.Context) error {
	r.tendSeats()
	c, err := r.capture(true)
	if err == nil {
		err = whileUnavailable(ctx, func() error { return r.write(ctx, c) })
	}
	r.note(c, err)
	if err == nil && c.world == nil && len(c.packed) > 0 {
		err = r.claim.commit(ctx, nil) // the records now hold all that it did
	}
	return err
}

func (r *Room) capture(last bool) (c *capture, err error) {
	start := time.Now()
	c = &capture{tick: r.server.World().Tick(), leaving: map[string]*Seat{}}
	if r.game.Persists() {
		if c.world, err = r.server.Capture(); err != nil {
			return c, err
		}
	}
	for _, seat := range r.seatsIn(playing, left) {
		player := savedPlayer{Identity: seat.player.Identity, Claim: seat.claim, Next: seat.next}
		if player.Data, err = seat.peer.Record(); err != nil {
			return c, fmt.Errorf("peer %d: %w", seat.peer.ID(), err)
		}
		if c.players = append(c.players, player); last || seat.peer.Departed() {
			c.leaving[seat.claim] = seat
		}
	}
	c.pause = time.Since(start)
	return c, nil
}

func (c *capture) pack() (err error) {
	if c.packed != nil || c.world == nil && len(c.players) == 0 {
		return nil
	}
	defer func(start time.Time) { c.work = c.pause + time.Since(start) }(time.Now())
	whole := checkpoint{Players: c.players}
	if c.world != nil {
		if whole.World, err = c.world.Encode(); err != nil {
			return err
		}
	}
	c.packed, err = whole.pack()
	return err
}

// write stores a checkpoint, and only then lets go of the players who have left in it. A seat
// whose record cannot be written stays, and so goes into the next checkpoint too.
func (r *Room) write(ctx context.Context, c *capture) error {
	if err := c.pack(); err != nil {
		return err
	}
	if len(c.packed) > 0 || r.claim.head.Checkpoint.Count > 0 {
		if err := r.claim.commit(ctx, c.packed); err != nil {
			return err
		}
	}
	var failures error
	for _, player := range c.players {
		if seat := c.leaving[player.Claim]; seat != nil {
			err := r.store.settle(ctx, player)
			if failures = errors.Join(failures, err); errors.Is(err, ErrUnavailable) {
				break
			} else if err == nil {
				r.remove(seat)
			}
		}
	}
	return failures
}

func (r *Room) note(c *capture, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if r.stats.Err = err; err != nil {
		r.stats.Failures++
		r.lost = r.lost || errors.Is(err, ErrLeaseLost)
		r.restful = now.Add(min(retryAfter, r.store.config.Autosave))
		return
	}
	r.stats.Saves++
	r.stats.Tick, r.stats.Bytes, r.stats.Pause = c.tick, len(c.packed), c.pause
	r.due, r.restful = now.Add(r.store.config.Autosave), now.Add(min(restFactor*c.work, maxRest))
}
