//go:build !js

package rtc

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/transport/v5"
	"github.com/pion/webrtc/v4"
	"github.com/rs/zerolog"
)

// DialConfig adjusts [Dial]. The zero value contacts nothing but the listener.
type DialConfig struct {
	// ICEServers are the STUN and TURN servers to use.
	ICEServers []ICEServer
	// ConnectTimeout runs from the answer until the channel is open. Zero means [DefaultConnectTimeout].
	ConnectTimeout time.Duration
	// LoopbackOnly ignores every other address that the listener advertises. Set it when signalling
	// goes to this machine. It is implied when the listener advertises nothing else.
	LoopbackOnly bool
	// Logger gets pion's messages at debug level.
	Logger zerolog.Logger
	// Net replaces the machine's network, for instance with pion's vnet in a test. It does not exist in WebAssembly.
	Net transport.Net
}

// Dial connects to the listener that signal reaches. ctx covers connecting only.
func Dial(ctx context.Context, config DialConfig, signal Signal) (*Conn, error) {
	certificate, err := newCertificate()
	if err != nil {
		return nil, fmt.Errorf("rtc: making a certificate: %w", err)
	}
	prints, err := certificate.GetFingerprints()
	if err != nil {
		return nil, fmt.Errorf("rtc: making a certificate: %w", err)
	}
	// The offer is written by hand so that pion opens no socket until the answer says which are needed.
	ufrag, password := rand.Text(), rand.Text()
	answer, err := signal(ctx, writeOffer("0", ufrag, password, prints[0].Algorithm+" "+prints[0].Value))
	if err != nil {
		return nil, fmt.Errorf("rtc: signalling: %w", err)
	}
	targets := slices.DeleteFunc(candidateAddrs(answer), func(addr netip.AddrPort) bool {
		return config.LoopbackOnly && isRemote(addr)
	})
	if len(targets) == 0 {
		return nil, fmt.Errorf("rtc: the answer advertises %v, none of which can be used", candidateAddrs(answer))
	}
	settings, release, err := dialSettings(config, targets)
	if err != nil {
		return nil, fmt.Errorf("rtc: %w", err)
	}
	settings.SetICECredentials(ufrag, password)
	pionConfig := webrtc.Configuration{Certificates: []webrtc.Certificate{*certificate}}
	if slices.ContainsFunc(targets, isRemote) {
		for _, s := range config.ICEServers {
			pionConfig.ICEServers = append(pionConfig.ICEServers, webrtc.ICEServer{URLs: s.URLs, Username: s.Username, Credential: s.Credential})
		}
	}
	c := newConn()
	if err = c.start(settings, pionConfig, release); err == nil {
		err = c.takeAnswer(withCandidates(answer, targets))
	}
	if err != nil {
		c.end(err)
		return nil, fmt.Errorf("rtc: starting to connect: %w", err)
	}
	limit := cmp.Or(config.ConnectTimeout, DefaultConnectTimeout)
	timedOut := connectTimeoutError(targets)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, timedOut)
	defer cancel()
	return c.waitOpen(ctx, timedOut)
}

func isRemote(addr netip.AddrPort) bool { return !addr.Addr().IsLoopback() }

func dialSettings(config DialConfig, targets []netip.AddrPort) (settings webrtc.SettingEngine, release func(), err error) {
	settings = newSettings(config.Net, config.Logger)
	// By default an address is given up after 1.4 seconds, whatever the time-out.
	settings.SetICEMaxBindingRequests(100)
	// Each local address costs a socket and a goroutine, so take only those that can reach the listener.
	settings.SetIPFilter(func(local net.IP) bool {
		return slices.ContainsFunc(targets, func(target netip.AddrPort) bool {
			return target.Addr().IsLoopback() == local.IsLoopback() && target.Addr().Is4() == (local.To4() != nil)
		})
	})
	if len(targets) > 1 || targets[0].Addr() != netip.IPv6Loopback() {
		return settings, func() {}, nil
	}
	// pion never binds ::1 by itself.
	socket, err := net.ListenUDP("udp6", &net.UDPAddr{IP: net.IPv6loopback})
	if err != nil {
		return settings, nil, err
	}
	mux := ice.NewUDPMuxDefault(ice.UDPMuxParams{UDPConn: socket, Logger: settings.LoggerFactory.NewLogger("ice")})
	settings.SetICEUDPMux(mux)
	return settings, func() { _ = mux.Close() }, nil
}

func (c *Conn) takeAnswer(answer string) error {
	offer, err := c.pc.CreateOffer(nil)
	if err != nil {
		return err
	}
	if err := c.pc.SetLocalDescription(offer); err != nil {
		return err
	}
	return c.pc.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeAnswer, SDP: answer})
}
