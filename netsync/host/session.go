package host

import (
	"crypto/rand"
	"errors"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/time/rate"

	"github.com/haunt/haunt/internal/pipe"
	"github.com/haunt/haunt/netsync"
)

const (
	// maxUnread is how many of a peer's datagrams may wait for a tick. An honest client sends one.
	maxUnread = 64
	// A peer floods if it overflows that by more than this. The burst is what a WebSocket can
	// deliver at once after a long stall.
	overflowPerSecond = 100
	overflowBurst     = 4096

	goodbyeWait = 2 * time.Second
	// absentAfter is the silence after which another tab may take a guest's seat.
	absentAfter = 10 * time.Second

	transportWebRTC    = "webrtc"
	transportWebSocket = "websocket"
)

// session is one peer in one room. It outlives the pipes that carry it.
type session struct {
	player
	room   *Room
	secret string
	log    zerolog.Logger

	unread   pipe.Queue
	overflow *rate.Limiter
	link     atomic.Pointer[link]           // nil between pipes
	heard    atomic.Int64                   // when the last datagram arrived, or zero
	verdict  atomic.Pointer[netsync.Reason] // why another goroutine wants the session ended

	// These belong to the room's goroutine.
	peer     *netsync.Peer
	receive  func([]byte, time.Duration) // peer.Receive, bound once
	nextRoom string

	// These are guarded by the host's lock.
	addr        netip.Addr
	predecessor string // the secret of the session that this one follows
	handshake   *handshake
	retired     bool
}

type link struct {
	pipe.Conn
	transport string
}

func newSession(r *Room, p player) *session {
	return &session{
		player: p, room: r, secret: rand.Text(),
		unread:   pipe.Queue{Limit: maxUnread},
		overflow: rate.NewLimiter(overflowPerSecond, overflowBurst),
	}
}

// condemn has the room end the session at its next tick. The first reason stands.
func (s *session) condemn(reason netsync.Reason) { s.verdict.CompareAndSwap(nil, &reason) }

// hasEnded belongs to the room's goroutine. An ended peer may still be repeating its goodbye.
func (s *session) hasEnded() bool { return s.peer.Reason().Code != "" }

// isPlaying needs the host's lock.
func (s *session) isPlaying(now time.Duration) bool {
	heard := time.Duration(s.heard.Load())
	connecting := heard == 0 && s.handshake != nil
	return s.verdict.Load() == nil && (connecting || s.link.Load() != nil && now-heard < absentAfter)
}

func (s *session) send(datagram []byte) {
	if l := s.link.Load(); l != nil {
		_ = l.Send(datagram) // It never blocks. Any datagram may be lost, and the reader notices a broken pipe.
	}
}

// attach makes conn the session's pipe, unless the handshake has been overtaken.
func (s *session) attach(shake *handshake, conn pipe.Conn, transport string) {
	h := s.room.host
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.handshake != shake {
		h.goroutines.Go(func() { _ = conn.Close() })
		return
	}
	l := &link{worsen(conn, h.config.Lag, h.config.Loss, h.goroutines.Go), transport}
	if old := s.link.Swap(l); old != nil {
		h.goroutines.Go(func() { _ = old.Close() })
	}
	// Now that the client has this session, the last one's secret must not lead here again.
	h.endings.forget(s.predecessor)
	addr := s.addr
	h.goroutines.Go(func() {
		message := "peer connected"
		if s.heard.Load() != 0 {
			message = "peer resumed"
		}
		s.log.Info().Str("identity", s.identity).Str("addr", addrText(addr)).Str("transport", transport).Msg(message)
		s.read(l)
	})
}

func (s *session) read(l *link) {
	h := s.room.host
	buf := make([]byte, pipe.MaxDatagram)
	for {
		n, err := l.Receive(buf)
		if err != nil {
			s.detach(l, err)
			return
		}
		now := max(h.now(), 1)
		s.heard.Store(int64(now))
		if dropped := s.unread.Push(buf[:n], now); dropped > 0 && !s.overflow.AllowN(time.Now(), dropped) {
			s.condemn(netsync.Reason{Code: netsync.CodeLimit, Text: "the client sent too many datagrams"})
		}
	}
}

func (s *session) detach(l *link, cause error) {
	if !s.link.CompareAndSwap(l, nil) {
		return // Whoever replaced or retired the link closes it.
	}
	if errors.Is(cause, pipe.ErrTooLarge) {
		s.condemn(netsync.Reason{Code: netsync.CodeLimit, Text: "the client sent a " + pipe.ErrTooLarge.Error()})
	}
	s.log.Debug().Err(cause).Msg("the connection ended; the peer may resume")
	_ = l.Close()
}

// retire forgets a session whose peer has ended, all but the way that it ended.
func (s *session) retire(reason netsync.Reason) {
	h := s.room.host
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.retired {
		return
	}
	s.retired = true
	s.dropHandshake()
	delete(h.sessions, s.secret)
	if h.players[s.identity] == s {
		delete(h.players, s.identity)
	}
	if !mayRejoin(reason) {
		h.endings.add(s.secret, &ending{player: s.player, reason: reason, room: s.room.name, next: s.nextRoom}, h.now())
	}
	if reason.Code == netsync.CodeShutdown && s.link.Load() != nil {
		h.drain.expect(s.secret)
	}
	s.room.places--
	h.peers--
}

// hangUp closes the pipe of a retired session, once its goodbye has had its chance.
func (s *session) hangUp() {
	if l := s.link.Swap(nil); l != nil {
		s.room.host.goroutines.Go(func() { _ = within(goodbyeWait, l.Shutdown) }) // A client that misses it asks.
	}
}
