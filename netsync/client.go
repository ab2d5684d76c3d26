package netsync

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/link"
	"github.com/haunt/haunt/netsync/internal/mirror"
	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/packet"
)

// ClientConfig describes a client.
type ClientConfig struct {
	// Send passes a datagram to the transport. It must not block or keep the slice.
	Send func(datagram []byte)
	// Name and Params reach the game in [Joined].
	Name   string
	Params map[string]string
	// Timeout is how long the server may be silent. The default is 30 seconds, and the most is two minutes.
	Timeout time.Duration
	// RequestTimeout is how long a request waits for its reply. The default is 10 seconds.
	RequestTimeout time.Duration
	// DiscardState makes the client acknowledge snapshots and calls without decoding them, so that
	// many of them cost little in a load test. Its world stays empty.
	DiscardState bool
	// FirstSequence starts the wire's counters somewhere else, for tests. The server must agree.
	FirstSequence uint16
	// Logger is told, once, if the predicted systems are wrong in most ticks.
	Logger zerolog.Logger
}

const (
	clientBudget = 128 << 10
	stalledAfter = 100 * time.Millisecond
	// goodbyeRepeats is how many datagrams carry a client's goodbye, since it waits for no answer.
	goodbyeRepeats = 3
)

// Client holds a world of ghosts that follows a server's. It is for one goroutine at a time, and
// its hooks and handlers run inside Receive and Update.
type Client struct {
	game     *Game
	config   ClientConfig
	world    *ecs.World
	schedule *ecs.Schedule
	link     *link.Link
	mirror   *mirror.Mirror // nil until the welcome
	welcome  welcome
	err      error
	synced   bool

	now, sentAt time.Duration
	datagram    []byte
	// tick is the server's, from its newest datagram. whole says that all of that tick's have arrived so far.
	tick  uint64
	whole bool
	stats ClientStats

	encoder codec.Encoder
	decoder codec.Decoder
	words   []uint32
	ghosts
	caller
	timeline
	prediction
}

// NewClient starts a client's handshake. Call Update at least once a tick from now on.
func NewClient(g *Game, config ClientConfig, now time.Duration) *Client {
	config.Timeout = min(Limits{Timeout: config.Timeout}.withDefaults().Timeout, maxTimeout)
	config.RequestTimeout = cmp.Or(config.RequestTimeout, 10*time.Second)
	c := &Client{game: g, config: config, now: now, sentAt: now - time.Hour}
	c.link = link.New(link.Config{MaxIncoming: maxMessageBytes, Rate: clientBudget, Interval: g.interval(),
		FirstSequence: config.FirstSequence, Settled: c.settled}, now)
	if c.schedule, c.err = g.newClientSchedule(&c.prediction); c.err != nil {
		c.world = ecs.NewWorld(ecs.Config{})
	} else {
		c.world = c.schedule.World()
		c.startPrediction()
	}
	c.startTimeline()
	c.link.Queue(link.Ordered, handshakeMessage(wire.OpHello, &hello{wire.Version, config.Name, config.Params}), 0, nil, now)
	return c
}

// World returns the client's world. A ghost is an entity with a [components.NetGhost] that has its
// ID and Owner. The game may add entities and components of its own, but must not despawn ghosts.
func (c *Client) World() *ecs.World { return c.world }

// Ready reports whether the handshake is done and the client has not ended.
func (c *Client) Ready() bool { return c.mirror != nil && c.err == nil }

// Synced reports whether all that was in scope at joining has arrived.
func (c *Client) Synced() bool { return c.synced }

// PeerID is the server's number for this client, or zero before it is ready.
func (c *Client) PeerID() components.PeerID { return c.welcome.Peer }

// Tick is the newest tick that the client has heard from.
func (c *Client) Tick() uint64 { return c.tick }

// Err is nil while the client runs, and then the [Reason] that it ended for.
func (c *Client) Err() error { return c.err }

// Close ends the client and tells the server.
func (c *Client) Close() { c.CloseWith(Reason{Code: CodeLeft}) }

// CloseWith is Close with another reason. The server takes a code that only it may give for [CodeLeft].
func (c *Client) CloseWith(reason Reason) {
	if c.err != nil {
		return
	}
	for range goodbyeRepeats {
		// Calls that are waiting get one chance to go first. Before the welcome is accepted there are
		// none, and a datagram that acknowledged it without the goodbye would join the game.
		if c.mirror != nil {
			c.finish(c.link.Fill(c.begin(), wire.MaxDatagram, c.now), 0)
		}
		c.finish(appendGoodbye(c.begin(), reason), 0)
	}
	c.end(reason)
}

func (c *Client) end(reason Reason) {
	c.err = reason
	c.failRequests(func(*Request) bool { return true }, ErrOutcomeUnknown, reason.Error())
}

// Update advances the client's clocks to now, samples input, predicts, and sends what is due.
// Call it once a frame, or at least once a tick.
func (c *Client) Update(now time.Duration) {
	if c.now = max(c.now, now); c.err != nil {
		return
	}
	if c.now-c.link.HeardAt > c.config.Timeout {
		c.CloseWith(reasonf(CodeTimeout, "the server was silent for %v", c.config.Timeout))
		return
	}
	ticked := c.advance()
	c.failRequests(func(r *Request) bool { return c.now >= r.deadline }, ErrTimeout, "")
	interval := c.game.interval()
	wait := interval * 3 / 4
	if c.inputs != nil && c.Ready() { // its ticks set the pace
		wait = interval * 3 / 2
	}
	if c.err == nil && (ticked || c.now-c.sentAt >= wait || c.link.Unsent() > 0 && c.now-c.sentAt >= interval/4) {
		c.send()
	}
}

func (c *Client) send() {
	allowance := c.link.Allowance(c.now)
	datagram, inputTick := c.appendInput(c.begin())
	for {
		size := len(datagram)
		datagram = c.link.Fill(datagram, allowance, c.now)
		allowance -= len(datagram) - size
		if c.finish(datagram, inputTick); c.link.Unsent() == 0 {
			return
		}
		if allowance <= 0 {
			c.link.Limited()
			return
		}
		datagram, inputTick = c.begin(), 0
	}
}

func (c *Client) begin() []byte { return c.link.Begin(c.datagram[:0], 0, c.now) }

func (c *Client) finish(datagram []byte, inputTick uint64) {
	c.link.Finish(datagram, 0, link.Note{Tick: inputTick, From: c.epoch})
	c.datagram, c.sentAt = datagram, c.now
	c.config.Send(datagram)
}

// Receive takes a datagram that arrived at the given time. Any bytes are safe, and it does not
// keep the slice.
func (c *Client) Receive(datagram []byte, now time.Duration) {
	if c.err != nil {
		return
	}
	now = max(now, c.link.HeardAt)
	c.now = max(c.now, now)
	header, messages, err := c.link.Receive(datagram, now)
	if err != nil {
		if !errors.Is(err, link.ErrStale) {
			c.stats.Dropped++
		}
		return
	}
	if c.mirror != nil {
		c.tick = max(c.tick, wire.Expand(header.Tick, c.tick+1<<16)-1<<16)
	}
	c.whole = header.Status&link.First != 0 || c.whole && header.Consecutive
	c.packet.abandoned = false
	if err := c.link.Deliver(messages, c.handle); err != nil {
		c.CloseWith(reasonOf(err))
	} else if c.Ready() {
		c.heard(header.Status, now)
		c.confirm(header)
	}
	// A client whose updates have stopped, as in a hidden window, still answers the server.
	if c.err == nil && c.now-c.updatedAt > stalledAfter && c.now-c.sentAt > stalledAfter {
		c.finish(c.link.Fill(c.begin(), c.link.Allowance(c.now), c.now), 0)
	}
}

func (c *Client) handle(op packet.Opcode, body []byte, reliable bool) error {
	switch {
	case c.err != nil:
	case op == wire.OpGoodbye:
		c.finish(c.begin(), 0) // acknowledges it
		c.end(parseGoodbye(body))
	case c.mirror == nil && op == wire.OpWelcome:
		return c.receiveWelcome(body)
	case c.mirror == nil:
		return fmt.Errorf("message %d came before the welcome", op)
	case c.config.DiscardState && (op == wire.OpSnapshot || op == wire.OpState || op == wire.OpCodebook || op == wire.OpCall):
	case op == wire.OpSnapshot:
		return c.receiveState(c.mirror.Snapshot(body, c.tick))
	case op == wire.OpState:
		return c.receiveState(c.mirror.State(body))
	case op == wire.OpCodebook:
		return c.mirror.Codebook(body)
	case op == wire.OpSynced:
		c.synced = true
	case op == wire.OpClock:
		c.receiveClock(body)
	case op == wire.OpCall:
		return c.receiveCall(body)
	case op == wire.OpAnswer:
		return c.receiveAnswer(body)
	default:
		c.receivePacket(op, body, reliable)
	}
	return nil
}

func (c *Client) receiveWelcome(body []byte) error {
	var w welcome
	var theirs schema
	if err := codec.Unmarshal(body, &w); err != nil {
		return fmt.Errorf("the welcome: %w", err)
	}
	if w.Version != wire.Version {
		return reasonf(CodeMismatch, "the client speaks protocol %d and the server %d", wire.Version, w.Version)
	}
	if err := codec.Unmarshal(w.Schema, &theirs); err != nil {
		return fmt.Errorf("the schema: %w", err)
	}
	if difference := c.game.schema.difference(&theirs); difference != "" {
		return Reason{CodeMismatch, difference}
	}
	if w.TickRate != c.game.TickRate {
		return reasonf(CodeMismatch, "the tick rate is %d on the client and %d on the server", c.game.TickRate, w.TickRate)
	}
	w.Schema = nil
	c.welcome, c.tick, c.mirror = w, w.Tick, mirror.New(c.game.newCoding(), w.Peer, w.Origin)
	c.releaseEarly()
	return nil
}

// ClientStats are a client's figures. The counters run from NewClient.
type ClientStats struct {
	RTT time.Duration
	// Loss is the recent fraction of datagrams to the server that were lost.
	Loss                             float64
	Ghosts                           int
	BytesSent, BytesReceived         uint64
	DatagramsSent, DatagramsReceived uint64
	// Snapshots counts the ticks whose snapshot changed some ghost.
	Snapshots uint64
	// Dropped counts the datagrams and messages that were malformed or unknown.
	Dropped uint64
	// Rollbacks counts the times that the server disagreed with a prediction.
	Rollbacks uint64
	// InterpolationDelay is how far behind the newest snapshot ghosts are shown.
	InterpolationDelay time.Duration
}

// Stats returns the client's figures.
func (c *Client) Stats() ClientStats {
	stats, l := c.stats, c.link
	stats.RTT, stats.Loss = l.RTT, l.Loss
	stats.BytesSent, stats.BytesReceived, stats.DatagramsSent, stats.DatagramsReceived = l.BytesSent, l.BytesReceived, l.DatagramsSent, l.DatagramsReceived
	if c.mirror != nil {
		stats.Ghosts = c.mirror.Len()
		stats.InterpolationDelay = time.Duration(max(float64(c.tick)-c.ShownTick(), 0) * float64(c.game.interval()))
	}
	return stats
}
