package store

import (
	"context"
	"errors"
)

// eviction asks a room to let go of a player who has logged in again. It names the claim, so a
// request that is served late cannot hit a later visit.
type eviction struct {
	Room, Identity, Claim string
}

func evictionPrefix(host string) string { return "evict." + host + "." }

func (s *Store) requestEviction(ctx context.Context, host string, e eviction) error {
	if host == s.current().id {
		return s.evict(ctx, e)
	}
	if _, err := write(ctx, s.shared.Leases, evictionPrefix(host)+e.Claim, e, 0); !errors.Is(err, ErrConflict) {
		return err
	}
	return nil
}

// serveEvictions acts on the requests of other hosts. They repeat any that fails.
func (s *Store) serveEvictions(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, s.shared.Lease/10) // it delays the next heartbeat
	defer cancel()
	keys, _ := s.shared.Leases.Keys(ctx, evictionPrefix(s.current().id))
	for _, key := range keys {
		e, revision, err := read[eviction](ctx, s.shared.Leases, key)
		if err != nil || revision != 0 && (s.evict(ctx, e) != nil || s.shared.Leases.Delete(ctx, key, revision) != nil) {
			return
		}
	}
}

func (s *Store) evict(ctx context.Context, e eviction) error {
	t, vacant := s.occupy(e.Room)
	if vacant {
		// The room closed while the store was unreachable, and its head still names this host.
		defer s.vacate(e.Room)
		h, revision, err := read[head](ctx, s.shared.Data, roomKey(e.Room))
		if err != nil || h.Host != s.current().id {
			return err
		}
		return s.fence(ctx, e.Room, h, revision)
	}
	s.mu.Lock()
	room := t.room
	s.mu.Unlock()
	if room == nil || room.evict(e.Claim) {
		return nil
	}
	// No seat has the claim: its write seemed to fail, or its release did. Unless the claim is
	// from an earlier opening, no checkpoint is ahead of the record.
	r, _, err := read[record](ctx, s.shared.Data, playerKey(e.Identity))
	if err != nil || r.Epoch != room.epoch {
		return err
	}
	return s.endClaim(ctx, e.Identity, e.Claim, func(*record) bool { return true })
}
