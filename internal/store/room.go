package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/netsync"
)

// netIDMargin is more NetIDs than a tick can issue.
const netIDMargin = 1 << 26

// Room keeps one running room and its players saved. Start, AfterTick, Close and [Seat.Bind]
// touch the world, so they belong to the goroutine that steps it. Any may call the rest.
type Room struct {
	store      *Store
	game       *netsync.Game
	log        zerolog.Logger
	claim      *claim
	epoch      uint64
	firstNetID components.NetID // the one before its first
	saved      []byte           // the world to load
	server     *netsync.Server

	// writing holds a token while a checkpoint is in flight. Its holder owns claim.
	writing chan struct{}
	taken   atomic.Int32 // seats

	mu      sync.Mutex
	seats   []*Seat
	closed  bool
	lost    bool
	due     time.Time // the next autosave
	restful time.Time // no checkpoint before this
	stats   Stats
}

// OpenRoom claims a room for this host and reads its last save. It returns an [ElsewhereError]
// if another host runs the room or is less loaded. Finish with [Room.Close] or [Room.Abandon].
func (s *Store) OpenRoom(ctx context.Context, name string, game *netsync.Game) (*Room, error) {
	if err := checkName("the name of a room", name); err != nil {
		return nil, err
	}
	t, taken := s.occupy(name)
	for timeout := time.After(handoverWait); !taken; t, taken = s.occupy(name) {
		select {
		case <-t.over:
			continue
		case <-timeout:
		case <-ctx.Done():
		}
		return nil, fmt.Errorf("%w: room %q is open on this host, or is still being saved", ErrUnavailable, name)
	}
	r := &Room{store: s, game: game, log: s.config.Logger.With().Str("room", name).Logger(), writing: make(chan struct{}, 1)}
	if err := r.open(ctx, name); err != nil {
		s.vacate(name)
		return nil, fmt.Errorf("cannot open room %q: %w", name, err)
	}
	s.mu.Lock()
	t.room = r
	s.mu.Unlock()
	return r, nil
}

func (r *Room) open(ctx context.Context, name string) (err error) {
	if err := r.store.current().err(); err != nil {
		return err
	}
	if r.claim, err = r.store.claimRoom(ctx, name); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = r.claim.release(ctx) // if this fails too, clients are sent here and the next open takes over
		}
	}()
	last, err := readCheckpoint(ctx, r.claim.data, name, r.claim.head.Checkpoint)
	if err != nil {
		return err
	}
	// After a crash the checkpoint is ahead of its players' records, and the next would replace it.
	for _, player := range last.Players {
		if err := r.store.settle(ctx, player); err != nil {
			return err
		}
	}
	r.epoch, r.saved = r.claim.head.Epoch, last.World
	r.firstNetID, err = r.store.takeNetIDs(ctx)
	return err
}

// Start makes the room's server, from the last save if there is one. It sets the config's
// Saved and NetIDsAfter. A save that does not load is left as it is: call [Room.Abandon].
func (r *Room) Start(config netsync.ServerConfig) (*netsync.Server, error) {
	if r.server != nil {
		return nil, errors.New("store: the room has been started already")
	}
	config.Saved, config.NetIDsAfter = r.saved, r.firstNetID
	server, err := netsync.NewServer(r.game, config)
	if err != nil {
		return nil, fmt.Errorf("cannot start room %q: %w", r.claim.room, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.server, r.saved, r.due = server, nil, time.Now().Add(r.store.config.Autosave)
	return server, nil
}

// Err is [ErrLeaseLost] once another host may be running the room, and nil until then.
func (r *Room) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lost || r.claim.session.lapsed() {
		return ErrLeaseLost
	}
	return nil
}

// AfterTick must follow each step of the server, and does not wait for the store. It notes who
// has left or is moving, closes peers whose player has logged in again, and starts a checkpoint
// when one is due. After an error, close the room and let its clients join again.
func (r *Room) AfterTick() error {
	if err := r.Err(); err != nil {
		return err
	}
	if r.server.NetIDHighWater()-r.firstNetID >= blockSize-r.firstNetID%blockSize-netIDMargin {
		return errors.New("store: the room has used up its NetIDs, and must be opened again")
	}
	if departures := r.tendSeats(); r.wantsCheckpoint(departures) {
		select {
		case r.writing <- struct{}{}:
			r.autosave()
		default:
		}
	}
	return nil
}

// Close saves the world and the players, and frees them for any host. While the store is
// unavailable it keeps trying, until the context ends. If it fails, the last checkpoint stands.
func (r *Room) Close(ctx context.Context) error { return r.finish(ctx, r.server != nil) }

// Abandon frees the room without saving it, as after a panic. The room and its players go back
// to the last checkpoint.
func (r *Room) Abandon(ctx context.Context) error { return r.finish(ctx, false) }

func (r *Room) finish(ctx context.Context, save bool) (err error) {
	r.mu.Lock()
	again := r.closed
	r.closed = true
	r.mu.Unlock()
	if again {
		return nil
	}
	defer r.store.vacate(r.claim.room)
	select {
	case r.writing <- struct{}{}:
	case <-ctx.Done():
		return fmt.Errorf("cannot close room %q: %w: a save is still being written", r.claim.room, ErrUnavailable)
	}
	if save {
		err = r.saveLast(ctx)
	}
	err = errors.Join(err, whileUnavailable(ctx, func() error { return r.claim.release(ctx) }))
	if err != nil {
		return fmt.Errorf("cannot save and close room %q: %w", r.claim.room, err)
	}
	if r.server == nil {
		r.store.returnNetIDs(ctx, r.firstNetID)
	} else if save {
		r.store.returnNetIDs(ctx, r.server.NetIDHighWater())
	}
	return nil
}

func whileUnavailable(ctx context.Context, attempt func() error) error {
	for {
		if err := attempt(); !errors.Is(err, ErrUnavailable) || !pause(ctx, 100*time.Millisecond) {
			return err
		}
	}
}
