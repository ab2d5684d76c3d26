//go:build !js

package rtc

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"math/big"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/transport/v5"
	"github.com/pion/webrtc/v4"
	"github.com/rs/zerolog"
)

const (
	// congestionWindow is how many bytes SCTP lets be in flight, whatever the loss.
	congestionWindow = 128 << 10
	// receiveWindow bounds the bytes that SCTP holds for one connection until they are read.
	receiveWindow = 256 << 10
)

// newSettings returns what both ends of a connection use.
func newSettings(network transport.Net, log zerolog.Logger) webrtc.SettingEngine {
	s := webrtc.SettingEngine{LoggerFactory: pionLog{log}}
	s.SetNet(network)
	s.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4, webrtc.NetworkTypeUDP6})
	s.SetIncludeLoopbackCandidate(true)
	// By default every connection joins a multicast group on every interface.
	s.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	// The defaults take 35 seconds to notice that the other side has vanished. These take 9.
	s.SetICETimeouts(3*time.Second, 5*time.Second, time.Second)
	s.SetDTLSRetransmissionInterval(400 * time.Millisecond)
	// ICE has already shown that the client owns its address, so DTLS's cookie only costs a round trip.
	s.SetDTLSInsecureSkipHelloVerify(true)
	// SCTP takes random loss for congestion and then holds even unreliable messages back for
	// seconds. A floor on its window above the send queue's bound turns that off.
	s.SetSCTPMinCwnd(congestionWindow)
	// Its timer doubles through an outage, up to a minute, and traffic waits for it afterwards.
	s.SetSCTPRTOMax(400 * time.Millisecond)
	s.SetSCTPMaxReceiveBufferSize(receiveWindow)
	s.SetSCTPMaxMessageSize(MaxDatagram)
	// Reading straight from the stream saves a goroutine, a 64 KiB buffer and a copy.
	s.DetachDataChannels()
	return s
}

// newPeerConnection leaves out the codecs and interceptors that pion would set up for media.
func newPeerConnection(settings webrtc.SettingEngine, config webrtc.Configuration) (*webrtc.PeerConnection, error) {
	return webrtc.NewAPI(
		webrtc.WithSettingEngine(settings),
		webrtc.WithMediaEngine(&webrtc.MediaEngine{}),
		webrtc.WithInterceptorRegistry(&interceptor.Registry{}),
	).NewPeerConnection(config)
}

// newChannel creates the only channel. A second, reliable one would share the window and hold this one up.
func newChannel(pc *webrtc.PeerConnection) (*webrtc.DataChannel, error) {
	return pc.CreateDataChannel("", &webrtc.DataChannelInit{
		Negotiated: new(true),
		ID:         new(uint16(0)),
		Ordered:    new(false),
		// With 0, pion abandons each message as it sends it. Over a link with any latency, every
		// acknowledgement then draws a FORWARD-TSN, which draws another acknowledgement.
		MaxRetransmits: new(uint16(1)),
	})
}

// newCertificate outlives any process. pion's own expires in a month, and it then refuses every connection.
func newCertificate() (*webrtc.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	return webrtc.NewCertificate(key, x509.Certificate{
		SerialNumber: big.NewInt(1),
		Subject:      pkix.Name{CommonName: "haunt"},
		NotBefore:    time.Now().AddDate(0, 0, -1),
		NotAfter:     time.Now().AddDate(20, 0, 0),
	})
}
