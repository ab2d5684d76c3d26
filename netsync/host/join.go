package host

import (
	"context"
	"errors"

	"github.com/haunt/haunt/internal/store"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/internal/signalling"
)

// join answers a join request: it resumes the session, follows its transfer, or starts a new one.
func (h *Host) join(ctx context.Context, request signalling.Request, who Credentials) (signalling.Answer, error) {
	live, ended, err := h.recall(ctx, request)
	switch {
	case err != nil:
		return signalling.Answer{}, err
	case live != nil:
		return h.shakeHands(ctx, live, request.Offer, true)
	case ended != nil && ended.next == "":
		return signalling.Answer{}, refuse(signalling.Ended, "%v", ended.reason)
	}
	w := wishOf(request.Room)
	if ended != nil {
		w = wish{room: ended.next, instead: ended.room, sent: true}
		h.awaitRecord(ctx, ended)
	}
	if h.isStopping() {
		return h.sendAway(request.Resume, w)
	}
	p, err := h.identify(ctx, request, who, ended)
	if err != nil {
		return signalling.Answer{}, err
	}
	defer h.finishJoining(p)
	s, err := h.place(ctx, p, w)
	if redirect, ok := errors.AsType[*redirection](err); ok {
		return signalling.Answer{Redirect: redirect.url, Room: redirect.room}, nil
	} else if err != nil {
		return signalling.Answer{}, err
	}
	h.mu.Lock()
	s.addr, s.predecessor = who.Addr, request.Resume
	h.mu.Unlock()
	answer, err := h.shakeHands(ctx, s, request.Offer, false)
	if err != nil {
		s.condemn(netsync.Reason{Code: netsync.CodeTimeout, Text: "the client could not be answered"})
	}
	return answer, err
}

// recall finds the session that a request wants back, or what became of it.
func (h *Host) recall(ctx context.Context, request signalling.Request) (*session, *ending, error) {
	h.mu.Lock()
	s := h.sessions[request.Resume]
	h.mu.Unlock()
	if s != nil {
		// A goodbye goes out during the tick, so the client can ask before the session is retired.
		err := s.room.Do(ctx, func(*netsync.Server) {
			if request.Fresh || s.heard.Load() == 0 {
				s.condemn(netsync.Reason{Code: netsync.CodeTimeout, Text: "the client started afresh"})
			}
			s.room.reap()
		})
		if errors.Is(err, ErrRoomClosed) {
			err = await(ctx, s.room.closed)
		}
		if err != nil {
			return nil, nil, unavailable("the room is not responding")
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.sessions[request.Resume], h.endings.find(request.Resume, h.now()), nil
}

// enter makes a session for a player in the named room.
func (h *Host) enter(ctx context.Context, p player, name string) (_ *session, err error) {
	r, err := h.holdPlace(ctx, p, name)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			r.givePlaceBack()
		}
	}()
	h.mu.Lock()
	if earlier := h.players[p.identity]; earlier != nil {
		earlier.condemn(netsync.Reason{Code: netsync.CodeReplaced, Text: "the player has logged in again"})
	}
	h.mu.Unlock()
	seat, err := r.saved.Reserve(ctx, store.Player{Identity: p.identity, Transient: p.transient})
	if err != nil {
		return nil, err
	}
	s := newSession(r, p)
	if err := r.Do(ctx, func(*netsync.Server) { r.accept(s, seat) }); err != nil {
		seat.Cancel()
		return nil, unavailable("the room has closed, or is not responding")
	}
	return s, nil
}
