package host

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/internal/signalling"
)

const maxIdentity = 256

// player is who a session is.
type player struct {
	identity  string
	seat      int  // of a guest key; zero otherwise
	transient bool // nothing is kept once they have left
}

// identify says who is joining, and marks them as joining until finishJoining.
func (h *Host) identify(ctx context.Context, request signalling.Request, who Credentials, transferred *ending) (player, error) {
	var p player
	switch {
	case transferred != nil:
		p = transferred.player
	case h.config.Authenticate != nil && (who.Token != "" || !isInProcess(who.Request)):
		identity, err := h.authenticate(ctx, who)
		if err != nil {
			return p, err
		}
		p = player{identity: identity}
	case request.Guest == "":
		p = player{identity: guestIdentity(rand.Text(), 1), transient: true}
	case request.Seat != 0:
		p = player{guestIdentity(request.Guest, request.Seat), request.Seat, request.Transient}
	default:
		return h.freeSeat(ctx, request)
	}
	if started, err := h.startJoining(p, true); err != nil || started {
		return p, err
	}
	return p, unavailable("this player is joining already")
}

func (h *Host) authenticate(ctx context.Context, who Credentials) (string, error) {
	identity, err := h.config.Authenticate(ctx, who)
	switch {
	case err != nil && ctx.Err() != nil:
		return "", unavailable("authentication took too long")
	case err != nil:
		reason := err.Error()
		if who.Token != "" { // The refusal is logged, and a hook may well quote what it was given.
			reason = strings.ReplaceAll(reason, who.Token, "[token]")
		}
		return "", refuse(signalling.Unauthorized, "%s", reason)
	case identity == "" || len(identity) > maxIdentity:
		return "", refuse(signalling.Unauthorized, "the authentication hook must give an identity of 1 to %d bytes", maxIdentity)
	}
	return identity, nil
}

// freeSeat picks the first of a guest key's players that is not playing.
func (h *Host) freeSeat(ctx context.Context, request signalling.Request) (player, error) {
	for seat := 1; seat <= signalling.MaxSeats; seat++ {
		p := player{guestIdentity(request.Guest, seat), seat, request.Transient}
		elsewhere, err := h.playsElsewhere(ctx, p.identity)
		if err != nil {
			return p, err
		}
		if elsewhere {
			continue
		}
		h.hearOut(ctx, p.identity)
		if started, err := h.startJoining(p, false); err != nil || started {
			return p, err
		}
	}
	return player{}, refuse(signalling.HostFull, "this browser has %d players in the game already", signalling.MaxSeats)
}

// playsElsewhere asks only about other hosts. The store still holds a player of this one who has
// just left, or whose connection has gone.
func (h *Host) playsElsewhere(ctx context.Context, identity string) (bool, error) {
	if playing, err := h.store.Playing(ctx, identity); !playing || err != nil {
		return false, err
	}
	room, err := h.store.Locate(ctx, identity)
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.rooms[room] == nil, err
}

// hearOut has a player's room read what they last sent, which may be a goodbye.
func (h *Host) hearOut(ctx context.Context, identity string) {
	h.mu.Lock()
	s := h.players[identity]
	h.mu.Unlock()
	if s != nil {
		_ = s.room.Do(ctx, func(*netsync.Server) { // A room that does not answer keeps the seat.
			s.unread.Drain(s.receive)
			s.room.reap()
		})
	}
}

func (h *Host) startJoining(p player, evenIfPlaying bool) (started bool, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.handshakes+len(h.joining) >= h.config.Limits.Handshakes {
		return false, errTooManyHandshakes()
	}
	if s := h.players[p.identity]; h.joining[p.identity] || !evenIfPlaying && s != nil && s.isPlaying(h.now()) {
		return false, nil
	}
	h.joining[p.identity] = true
	return true, nil
}

func (h *Host) finishJoining(p player) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.joining, p.identity)
}
