package host

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/haunt/haunt/netsync/rtc"
)

type serveCommand struct {
	Listen string `default:"127.0.0.1:8080" placeholder:"ADDR" help:"Where to serve HTTP (${default}). \":8080\" is every interface."`
	Bots   uint   `default:"${residents}" placeholder:"N" help:"How many bots play inside the host (${default})."`
	Seed   uint64 `placeholder:"N" help:"The seed of new worlds (0, which picks one at random)."`
	Data   string `type:"path" placeholder:"DIR" help:"Where to keep saves and player records (in memory)."`
	Record string `type:"path" placeholder:"FILE" help:"Record the first room in this new file, and later ones beside it."`

	Autosave time.Duration `placeholder:"10s" help:"How often a room is saved, and so the most that a crash loses."`

	UDPPort   uint16        `name:"udp-port" group:"Network" placeholder:"N" help:"The one UDP port for WebRTC (any free one)."`
	PublicIP  []string      `name:"public-ip" group:"Network" placeholder:"IP[:PORT]" help:"Where clients reach that port, behind NAT or in a container."`
	ICEServer []string      `name:"ice-server" group:"Network" env:"HAUNT_ICE_SERVERS" placeholder:"URL" help:"A server for clients, as stun:HOST or turn:USER:PASSWORD@HOST (none)."`
	NoWebRTC  bool          `name:"no-webrtc" group:"Network" help:"Use WebSockets only."`
	TLSCert   string        `name:"tls-cert" group:"Network" and:"tls" type:"existingfile" placeholder:"FILE" help:"Serve HTTPS with this certificate chain."`
	TLSKey    string        `name:"tls-key" group:"Network" and:"tls" type:"existingfile" placeholder:"FILE" help:"The certificate's key."`
	Lag       time.Duration `group:"Network" placeholder:"150ms" help:"Add this to every round trip."`
	Loss      percent       `group:"Network" placeholder:"PERCENT" help:"Drop this share of datagrams each way."`

	JWTSecretFile string         `name:"jwt-secret-file" group:"Who gets in" type:"existingfile" placeholder:"FILE" help:"Admit only tokens signed with this HMAC secret."`
	Origin        []string       `group:"Who gets in" placeholder:"URL" help:"Another site whose pages may join."`
	TrustedProxy  []netip.Prefix `group:"Who gets in" placeholder:"CIDR" help:"A reverse proxy whose X-Forwarded-For is believed."`
	MaxPeers      int            `group:"Who gets in" placeholder:"N" help:"The most peers on the host (1024)."`
	RoomPeers     int            `group:"Who gets in" placeholder:"N" help:"The most peers in a room (256)."`
	MaxRooms      int            `group:"Who gets in" placeholder:"N" help:"The most rooms open at once (64)."`
	JoinRate      float64        `group:"Who gets in" placeholder:"N" help:"Joins a second from one address (4, and any number from this machine)."`
	Grace         time.Duration  `group:"Who gets in" placeholder:"30s" help:"How long a silent peer keeps its place, at most 2m."`

	Admin     string   `group:"Seeing inside" placeholder:"ADDR" help:"Serve the inspector, /metrics and pprof here, such as 127.0.0.1:9090 (off). It has no password."`
	AdminHost []string `group:"Seeing inside" placeholder:"NAME" help:"A name by which that address may be reached, besides localhost and IP addresses."`

	kong.Plugins
	controls *controls // set when it serves a replay
}

// Validate is called by the parser.
func (c *serveCommand) Validate() error {
	switch {
	case c.Listen == "":
		return errors.New(`--listen is empty: for every interface, give a port, as in ":8080"`)
	case c.Autosave < 0:
		return fmt.Errorf("--autosave of %v is negative", c.Autosave)
	}
	return nil
}

// percent is a share, written as "5" or "5%".
type percent float64

func (p *percent) UnmarshalText(text []byte) error {
	n, err := strconv.ParseFloat(strings.TrimSuffix(string(text), "%"), 64)
	if err != nil {
		return fmt.Errorf("%q is not a percentage", text)
	}
	*p = percent(n / 100)
	return nil
}

// apply lays the flags that were given over config. httpIP is where HTTP is being served.
func (c *serveCommand) apply(config *Config, httpIP netip.Addr) error {
	config.PublicAddrs = append(config.PublicAddrs, c.PublicIP...)
	if config.UDPAddr == "" || c.UDPPort != 0 {
		config.UDPAddr = net.JoinHostPort(udpHost(httpIP, config.PublicAddrs), strconv.Itoa(int(c.UDPPort)))
	}
	config.DisableWebRTC = config.DisableWebRTC || c.NoWebRTC
	config.Record = cmp.Or(c.Record, config.Record)
	config.Origins = append(config.Origins, c.Origin...)
	config.TrustedProxies = append(config.TrustedProxies, c.TrustedProxy...)
	config.Lag, config.Loss = cmp.Or(c.Lag, config.Lag), cmp.Or(float64(c.Loss), config.Loss)
	config.Server.Seed = cmp.Or(c.Seed, config.Server.Seed)
	config.Server.Limits.Timeout = cmp.Or(c.Grace, config.Server.Limits.Timeout)
	config.Limits.Peers = cmp.Or(c.MaxPeers, config.Limits.Peers)
	config.Limits.RoomPeers = cmp.Or(c.RoomPeers, config.Limits.RoomPeers)
	config.Limits.Rooms = cmp.Or(c.MaxRooms, config.Limits.Rooms)
	config.Limits.JoinsPerSecond = cmp.Or(c.JoinRate, config.Limits.JoinsPerSecond)
	for _, text := range c.ICEServer {
		server, err := parseICEServer(text)
		if err != nil {
			return err
		}
		config.ICEServers = append(config.ICEServers, server)
	}
	if c.JWTSecretFile == "" {
		return nil
	}
	secret, err := os.ReadFile(c.JWTSecretFile)
	if err != nil {
		return err
	}
	config.Authenticate, err = VerifyJWT(JWTConfig{Key: bytes.TrimRight(secret, "\r\n")})
	return err
}

// udpHost is HTTP's own address, unless a public one says that players come from elsewhere: HTTP
// behind a reverse proxy stays on loopback, but UDP cannot go through that proxy.
func udpHost(httpIP netip.Addr, public []string) string {
	fromElsewhere := slices.ContainsFunc(public, func(addr string) bool { return !parseAddr(addr).IsLoopback() })
	if httpIP.IsUnspecified() || httpIP.IsLoopback() && fromElsewhere {
		return ""
	}
	return httpIP.String()
}

func parseICEServer(text string) (server rtc.ICEServer, err error) {
	scheme, address, _ := strings.Cut(text, ":")
	if at := strings.LastIndex(address, "@"); at >= 0 {
		server.Username, server.Credential, _ = strings.Cut(address[:at], ":")
		address = address[at+1:]
	}
	server.URLs = []string{scheme + ":" + address}
	relay := scheme == "turn" || scheme == "turns"
	if address == "" || strings.Contains(address, "/") || relay && server.Credential == "" || !relay && scheme != "stun" && scheme != "stuns" {
		return server, errors.New("--ice-server must look like stun:HOST[:PORT] or turn:USER:PASSWORD@HOST[:PORT]")
	}
	return server, nil
}
