//go:build !js

package rtc

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/stdnet"
	"github.com/pion/webrtc/v4"
	"github.com/rs/zerolog"
)

// ListenConfig says where a [Listener] is. The zero value is a free port on loopback.
type ListenConfig struct {
	// Addr is the UDP address to bind, such as "127.0.0.1:7000". With no host, as in ":7000", it is
	// every interface, IPv4 and IPv6.
	Addr string
	// PublicAddrs are what clients are told when the machine is behind NAT or in a container. Each
	// is an IP address, with a port if that differs from the bound one.
	PublicAddrs []string
	// ConnectTimeout runs from an answer until [Pending.Wait] returns. Zero means [DefaultConnectTimeout].
	ConnectTimeout time.Duration
	// Logger gets the advertised addresses, and pion's messages at debug level.
	Logger zerolog.Logger
	// Net replaces the machine's network, for instance with pion's vnet in a test.
	Net transport.Net
}

// Listener accepts connections on one UDP port. It is an ICE-lite agent: it sends only to addresses
// that it has heard from, and contacts no STUN or TURN server.
type Listener struct {
	port        *sharedPort
	bound       netip.AddrPort
	advertised  []netip.AddrPort
	settings    webrtc.SettingEngine
	certificate webrtc.Certificate
	timeout     time.Duration
	served      chan struct{}

	mu    sync.Mutex
	conns map[*Conn]struct{} // nil once closed
}

// Listen binds the port.
func Listen(config ListenConfig) (*Listener, error) {
	network := config.Net
	if network == nil {
		var err error
		if network, err = stdnet.NewNet(); err != nil {
			return nil, fmt.Errorf("rtc: listing network interfaces: %w", err)
		}
	}
	certificate, err := newCertificate()
	if err != nil {
		return nil, fmt.Errorf("rtc: making a certificate: %w", err)
	}
	socket, err := network.ListenPacket("udp", cmp.Or(config.Addr, "127.0.0.1:0"))
	if err != nil {
		return nil, fmt.Errorf("rtc: %w", err)
	}
	l := &Listener{
		port:        newSharedPort(socket),
		bound:       addrPortOf(socket.LocalAddr()),
		settings:    newSettings(network, config.Logger),
		certificate: *certificate,
		timeout:     cmp.Or(config.ConnectTimeout, DefaultConnectTimeout),
		served:      make(chan struct{}),
		conns:       map[*Conn]struct{}{},
	}
	l.settings.SetLite(true)
	if l.advertised, err = advertisedAddrs(network, l.bound, config.PublicAddrs); err != nil {
		_ = socket.Close()
		return nil, err
	}
	go func() {
		defer close(l.served)
		l.port.serve(l.closed)
	}()
	config.Logger.Info().Stringer("udp", l.bound).Interface("advertised", l.advertised).Msg("listening for WebRTC")
	return l, nil
}

// Addr returns the bound address.
func (l *Listener) Addr() netip.AddrPort { return l.bound }

// Advertised returns the addresses that clients are told to send to.
func (l *Listener) Advertised() []netip.AddrPort { return slices.Clone(l.advertised) }

// Answer starts a connection for a client's offer. Give the answer to the client, then call Wait on
// the pending connection. ctx covers this call only. A fault in the offer is an [ErrBadOffer].
func (l *Listener) Answer(ctx context.Context, offer string) (answer string, pending *Pending, err error) {
	if offer, err = rebuildOffer(offer); err != nil {
		return "", nil, err
	}
	c := newConn()
	if !l.track(c) {
		return "", nil, fmt.Errorf("rtc: listener: %w", net.ErrClosed)
	}
	settings := l.settings
	settings.SetICEUDPMux(portShare{l.port, localAddrs(l.bound), c.noteArrival})
	err = c.start(settings, webrtc.Configuration{Certificates: []webrtc.Certificate{l.certificate}}, func() { l.forget(c) })
	if err == nil {
		answer, err = c.answer(ctx, offer)
	}
	if err != nil {
		c.end(err)
		return "", nil, err
	}
	// pion waits for ever on a client that finishes ICE and never starts DTLS.
	timedOut := connectTimeoutError(l.advertised)
	deadline := time.AfterFunc(l.timeout, func() { c.fail(timedOut) })
	return withCandidates(answer, l.advertised), &Pending{c, deadline, timedOut}, nil
}

func (c *Conn) answer(ctx context.Context, offer string) (string, error) {
	if err := c.pc.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeOffer, SDP: offer}); err != nil {
		return "", fmt.Errorf("%w: %w", ErrBadOffer, err)
	}
	gathered := webrtc.GatheringCompletePromise(c.pc)
	answer, err := c.pc.CreateAnswer(nil)
	if err == nil {
		err = c.pc.SetLocalDescription(answer)
	}
	if err != nil {
		return "", fmt.Errorf("rtc: answering: %w", err)
	}
	select {
	case <-gathered: // The port now knows the connection, so the client's first check will find it.
		return answer.SDP, nil
	case <-c.life.Done():
		return "", context.Cause(c.life)
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (l *Listener) track(c *Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conns != nil {
		l.conns[c] = struct{}{}
	}
	return l.conns != nil
}

func (l *Listener) forget(c *Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.conns, c)
}

func (l *Listener) closed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.conns == nil
}

// Close closes every connection, pending or open, and then the port.
func (l *Listener) Close() error {
	l.mu.Lock()
	conns := l.conns
	l.conns = nil
	l.mu.Unlock()
	if conns == nil {
		return nil
	}
	for c := range conns {
		c.fail(net.ErrClosed)
	}
	for c := range conns {
		<-c.released
	}
	err := l.port.socket.Close()
	<-l.served
	return err
}

// Pending is a connection that has been answered. One that nobody waits for is freed at the connect time-out.
type Pending struct {
	conn     *Conn
	deadline *time.Timer
	timedOut error
}

// Wait blocks until the connection is open. It is given up if ctx ends or the connect time-out passes first.
func (p *Pending) Wait(ctx context.Context) (*Conn, error) {
	defer p.deadline.Stop()
	return p.conn.waitOpen(ctx, p.timedOut)
}

// Close gives the connection up.
func (p *Pending) Close() error {
	p.deadline.Stop()
	return p.conn.Close()
}
