package host

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/netsync/host/internal/admin"
)

// Admin returns the handler for the inspector page, "/metrics" and "/debug/pprof/". The host
// measures nothing for them until the first call. Under a prefix, use [http.StripPrefix].
//
// It shows every room's whole world, can pause rooms, and has no password: serve it on a private
// listener, or behind your own authentication. It refuses requests that other sites' pages make,
// and those for any host name but localhost, an IP address or one of hostNames.
func (h *Host) Admin(hostNames ...string) http.Handler {
	h.admin.CompareAndSwap(nil, admin.New(h.log))
	return h.admin.Load().Handler(hostNames)
}

// tendWatch starts the measuring of the room once it is wanted, and keeps the figures fresh.
func (r *Room) tendWatch() {
	if r.watch != nil {
		r.watch.Tend()
	} else if a := r.host.admin.Load(); a != nil {
		r.watch = a.Watch(watchedRoom{r}, r.server)
	}
}

// watchedRoom adds to a room what only the admin handler needs.
type watchedRoom struct{ *Room }

func (r watchedRoom) Counters() admin.Counters {
	stats := r.Stats()
	return admin.Counters{Paused: stats.Paused, Ticks: stats.Ticks, LateTicks: stats.LateTicks, SkippedTicks: stats.SkippedTicks, Saves: r.saved.Stats()}
}

func (r watchedRoom) Transports() map[components.PeerID]string {
	transports := make(map[components.PeerID]string, len(r.sessions))
	for _, s := range r.sessions {
		if l := s.link.Load(); l != nil {
			transports[s.peer.ID()] = l.transport
		}
	}
	return transports
}

// listenForAdmin returns nil without --admin.
func (c *serveCommand) listenForAdmin() (net.Listener, error) {
	if c.Admin == "" && len(c.AdminHost) > 0 {
		return nil, errors.New("--admin-host needs --admin")
	} else if c.Admin == "" {
		return nil, nil
	}
	listener, err := net.Listen("tcp", c.Admin)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --admin", err)
	}
	return listener, nil
}

func (c *serveCommand) serveAdmin(h *Host, listener net.Listener, failed chan<- error) (stop func()) {
	name, _, _ := net.SplitHostPort(c.Admin)
	server := &http.Server{Handler: h.Admin(append(slices.Clone(c.AdminHost), name)...), ErrorLog: httpLog(h),
		ReadHeaderTimeout: bodyTimeout, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10}
	go func() { failed <- server.Serve(listener) }()
	bound := *listener.Addr().(*net.TCPAddr)
	if !bound.IP.IsLoopback() {
		h.log.Warn().Stringer("listen", listener.Addr()).Msg("the admin address has no password, and other machines may reach it")
	}
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	h.log.Info().Str("inspector", "http://"+bound.String()+"/").Msg("serving the inspector, /metrics and pprof")
	return func() { _ = server.Close() }
}
