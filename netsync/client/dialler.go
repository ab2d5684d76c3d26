package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/haunt/haunt/internal/pipe"
	"github.com/haunt/haunt/netsync/internal/signalling"
	"github.com/haunt/haunt/netsync/rtc"
	"github.com/haunt/haunt/netsync/ws"
)

const (
	defaultFallbackAfter = 3 * time.Second
	firstJoinPatience    = 15 * time.Second
	firstBackoff         = 250 * time.Millisecond
	longestBackoff       = time.Second
	maxRedirects         = 5
)

// errAskAgain means that an answer changed where or how to ask.
var errAskAgain = errors.New("client: too many redirects")

// dialler gets a pipe to a room, and remembers what the hosts have told it. An attempt to come
// back works on a copy, so one that is called off leaves no trace.
type dialler struct {
	config Config
	home   string // the URL that the program started with
	host   string // the one to ask next
	hosts  []string
	ice    []rtc.ICEServer
	grace  time.Duration

	guest        string
	transient    bool
	room, resume string
	seat         int
	fresh        bool // the protocol state, if there is any, is of no use to the host
	udpBlocked   bool

	pipe      pipe.Conn
	transport Transport
}

// connect tries host after host until one gives it a pipe or a final refusal, or patience is spent.
func (d *dialler) connect(ctx context.Context, patience time.Duration, first bool) error {
	deadline := time.Now().Add(patience)
	for try, backoff := 0, firstBackoff; ; try, backoff = try+1, min(2*backoff, longestBackoff) {
		answered, err := d.follow(ctx)
		wait := backoff / time.Duration(max(len(d.hosts), 1)) // The backoff is for a round of them all.
		refused, isRefusal := errors.AsType[*RefusedError](err)
		if isRefusal {
			wait = refused.retryAfter
		}
		// At first, only a redirect to a host that has just died is worth waiting out.
		hopeless := first && !isRefusal && (answered || d.host == d.home)
		if err == nil || wait <= 0 || hopeless || time.Now().Add(wait).After(deadline) {
			return err
		}
		d.config.Logger.Debug().Err(err).Str("host", d.host).Msg("will ask again")
		select {
		case <-time.After(wait + rand.N(wait/2+1)):
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), err)
		}
		if silent := d.host; d.moveOn(try) == silent && !isRefusal { // It could take another time-out.
			try++
			d.moveOn(try)
		}
	}
}

func (d *dialler) moveOn(try int) string {
	others := slices.DeleteFunc(slices.Clone(d.hosts), func(host string) bool { return host == d.home })
	d.host = append([]string{d.home}, others...)[try%(1+len(others))]
	return d.host
}

// follow asks one host, and those that it redirects to. It reports whether one of them admitted it.
func (d *dialler) follow(ctx context.Context) (admitted bool, err error) {
	for range maxRedirects + 2 {
		if admitted, err = d.open(ctx); !errors.Is(err, errAskAgain) {
			return admitted, err
		}
	}
	return admitted, errAskAgain
}

// open makes one request, and opens the best pipe that the answer allows.
func (d *dialler) open(ctx context.Context) (admitted bool, err error) {
	var answer signalling.Answer
	if d.config.Transport == WebSocket || d.udpBlocked {
		if answer, err = d.join(ctx, ""); err != nil {
			return false, err
		}
		return true, d.openSocket(ctx, answer.Ticket)
	}
	var joinErr error
	conn, err := rtc.Dial(ctx, d.rtcConfig(), func(ctx context.Context, offer string) (string, error) {
		if answer, joinErr = d.join(ctx, offer); joinErr == nil && answer.SDP == "" {
			return "", errors.New("the host has WebRTC turned off")
		}
		return answer.SDP, joinErr
	})
	switch {
	case err == nil:
		d.pipe, d.transport = conn, WebRTC
		return true, nil
	case joinErr != nil:
		return false, joinErr
	case d.config.Transport == WebRTC || ctx.Err() != nil:
		return true, fmt.Errorf("client: %w", err)
	}
	d.config.Logger.Info().Err(err).Msg("falling back to WebSocket")
	if answer.Ticket == "" { // This platform has no WebRTC, so nothing was asked yet.
		d.udpBlocked = true
		return false, errAskAgain
	}
	if socketErr := d.openSocket(ctx, answer.Ticket); socketErr != nil {
		return true, fmt.Errorf("%w, after %w", socketErr, err)
	}
	d.udpBlocked = true
	return true, nil
}

func (d *dialler) rtcConfig() rtc.DialConfig {
	config := rtc.DialConfig{
		ICEServers:     d.ice,
		ConnectTimeout: d.config.FallbackAfter,
		LoopbackOnly:   isLoopback(d.host),
		Logger:         d.config.Logger,
	}
	if d.config.Transport == Auto {
		config.ConnectTimeout = cmp.Or(config.ConnectTimeout, defaultFallbackAfter)
	}
	return config
}

func isLoopback(base string) bool {
	u, err := url.Parse(base)
	if err != nil {
		return false
	}
	addr, err := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || err == nil && addr.IsLoopback()
}

func (d *dialler) openSocket(ctx context.Context, ticket string) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	config := socketConfig(d.config.HTTPClient, signalling.Protocol, signalling.TicketPrefix+ticket)
	conn, err := ws.Dial(ctx, d.host+signalling.SocketPath, config)
	if err != nil {
		return fmt.Errorf("client: %w", err)
	}
	d.pipe, d.transport = conn, WebSocket
	return nil
}

// join sends the join request, and takes note of the answer.
func (d *dialler) join(ctx context.Context, offer string) (answer signalling.Answer, err error) {
	token, err := d.config.token(ctx)
	if err != nil {
		return answer, fmt.Errorf("client: getting a token: %w", err)
	}
	body, _ := json.Marshal(signalling.Request{ // It holds only strings and numbers.
		Version: signalling.Version, Room: d.room, Token: token, Guest: d.guest, Transient: d.transient,
		Seat: d.seat, Resume: d.resume, Fresh: d.fresh, Offer: offer,
	})
	if err := ask(ctx, d.config, request{method: "POST", url: d.host + signalling.JoinPath, body: body}, &answer); err != nil {
		return answer, err
	}
	d.room = answer.Room
	if answer.Redirect != "" {
		host, err := baseURL(answer.Redirect)
		if err != nil {
			return answer, err
		}
		d.host = host
		return answer, errAskAgain
	}
	d.resume, d.seat, d.fresh = answer.Resume, answer.Seat, d.fresh || !answer.Resumed
	if d.grace = time.Duration(answer.GraceMs) * time.Millisecond; len(answer.Hosts) > 0 {
		d.hosts = answer.Hosts
	}
	hadICE := len(d.ice) > 0
	d.ice = nil
	for _, server := range answer.ICEServers {
		d.ice = append(d.ice, rtc.ICEServer(server))
	}
	if offer != "" && !hadICE && len(d.ice) > 0 { // rtc.Dial takes its ICE servers before it signals.
		return answer, errAskAgain
	}
	return answer, nil
}
