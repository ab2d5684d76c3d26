package host

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/haunt/haunt/netsync/internal/signalling"
	"github.com/haunt/haunt/netsync/rtc"
	"github.com/haunt/haunt/netsync/ws"
)

const handshakeTimeout = 15 * time.Second

// handshake is a session's right to one new pipe: a WebRTC connection or, failing that, a WebSocket.
type handshake struct {
	session *session
	ticket  string
	expires time.Duration
	cancel  context.CancelFunc // gives the WebRTC connection up
}

func errTooManyHandshakes() error { return unavailable("too many clients are connecting at once") }

// shakeHands answers the offer, if there is one, and waits in the background for a pipe.
func (h *Host) shakeHands(ctx context.Context, s *session, offer string, resumed bool) (signalling.Answer, error) {
	life, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	shake := &handshake{session: s, ticket: rand.Text(), expires: h.now() + handshakeTimeout, cancel: cancel}
	if err := h.beginHandshake(shake, resumed); err != nil {
		cancel()
		return signalling.Answer{}, err
	}
	answer := signalling.Answer{Room: s.room.name, Resumed: resumed, Resume: s.secret, Seat: s.seat, Ticket: shake.ticket,
		GraceMs: h.config.Server.Limits.Timeout.Milliseconds()}
	var pending *rtc.Pending
	if offer != "" && h.udp != nil {
		var err error
		if answer.SDP, pending, err = h.udp.Answer(ctx, offer); err != nil {
			h.endHandshake(shake)
			if errors.Is(err, rtc.ErrBadOffer) {
				err = refuse(signalling.BadRequest, "%.200s", err)
			}
			return signalling.Answer{}, err
		}
		for _, server := range h.config.ICEServers {
			answer.ICEServers = append(answer.ICEServers, signalling.ICEServer(server))
		}
	}
	go h.awaitPipe(life, shake, pending)
	answer.Hosts = h.hosts(ctx)
	return answer, nil
}

func (h *Host) beginHandshake(shake *handshake, resumed bool) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := shake.session
	switch {
	case s.retired:
		return unavailable("the session has just ended")
	case resumed && h.handshakes+len(h.joining) >= h.config.Limits.Handshakes: // A new player was counted already.
		return errTooManyHandshakes()
	}
	s.dropHandshake()
	s.handshake, h.tickets[shake.ticket] = shake, shake
	h.handshakes++
	h.goroutines.Add(1)
	return nil
}

func (h *Host) endHandshake(shake *handshake) {
	shake.cancel()
	h.mu.Lock()
	h.handshakes--
	h.mu.Unlock()
	h.goroutines.Done()
}

// dropHandshake needs the host's lock.
func (s *session) dropHandshake() {
	if s.handshake != nil {
		s.handshake.cancel()
		delete(s.room.host.tickets, s.handshake.ticket)
		s.handshake = nil
	}
}

func (h *Host) awaitPipe(life context.Context, shake *handshake, pending *rtc.Pending) {
	defer h.endHandshake(shake)
	s := shake.session
	if pending != nil {
		conn, err := pending.Wait(life)
		if err == nil {
			// The ticket stays good: the client may have given WebRTC up just as it opened here.
			s.attach(shake, conn, transportWebRTC)
			return
		}
		if life.Err() == nil {
			s.log.Warn().Err(err).Msg("WebRTC did not connect")
		}
	}
	<-life.Done() // Until the ticket is used or expires, the handshake counts as pending.
}

// serveSocket needs no origin check or rate of its own, since only a join that passed them has a ticket.
func (h *Host) serveSocket(w http.ResponseWriter, r *http.Request) {
	shake := h.redeem(r)
	if shake == nil {
		http.Error(w, "the WebSocket needs the unused ticket of a recent join request", http.StatusUnauthorized)
		return
	}
	defer h.goroutines.Done()
	conn, err := ws.Accept(w, r, ws.AcceptConfig{Origins: []string{"*"}, Protocols: []string{signalling.Protocol}})
	if err != nil {
		shake.session.log.Warn().Err(err).Msg("the WebSocket did not open")
		return
	}
	shake.session.attach(shake, conn, transportWebSocket)
}

// redeem spends the request's ticket. It returns a new handshake, which a late WebRTC connection cannot use.
func (h *Host) redeem(r *http.Request) *handshake {
	_, rest, _ := strings.Cut(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), signalling.TicketPrefix)
	ticket, _, _ := strings.Cut(rest, ",")
	h.mu.Lock()
	defer h.mu.Unlock()
	shake := h.tickets[strings.TrimSpace(ticket)]
	if shake == nil || h.now() > shake.expires {
		return nil
	}
	spent := *shake
	shake.session.dropHandshake()
	shake.session.handshake = &spent
	h.goroutines.Add(1)
	return &spent
}
