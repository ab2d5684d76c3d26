package host

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/client"
)

const (
	// joinsAtOnce keeps the bots' handshakes from starving those that play already.
	joinsAtOnce      = 4
	progressInterval = 2 * time.Second
	lastChance       = 2 * time.Second
)

type botsCommand struct {
	URL       string        `default:"http://127.0.0.1:8080" placeholder:"URL" help:"The host to play on (${default})."`
	Count     int           `default:"8" placeholder:"N" help:"How many bots (${default})."`
	For       time.Duration `default:"10s" placeholder:"10s" help:"How long to play once all have joined (${default})."`
	Transport string        `enum:"auto,webrtc,websocket" default:"auto" help:"One of ${enum}."`
	Room      string        `placeholder:"NAME" help:"The room to join (any with space)."`
	Token     []string      `env:"HAUNT_TOKENS" help:"For a host that authenticates: one token for each bot."`
	JSON      bool          `name:"json" help:"Print the result as one JSON object."`
}

func (c *botsCommand) Validate() error {
	switch {
	case c.Count < 1 || c.For <= 0:
		return errors.New("--count and --for must be above zero")
	case len(c.Token) > 0 && len(c.Token) < c.Count:
		return fmt.Errorf("%d bots need %d tokens, since a second login replaces the first", c.Count, c.Count)
	}
	return nil
}

// bot is one bot's mind, and the tally of all the rooms that it has been in.
type bot struct {
	n        int
	makeMind Bot
	client   *netsync.Client
	mind     func()
	result   botResult
}

type botResult struct {
	connected        bool
	err              error
	transport        client.Transport
	joinTime, played time.Duration
	rtt              time.Duration
	snapshots, bytes int64
}

func (p *program) newBot(n int) *bot { return &bot{n: n, makeMind: p.bot} }

func (b *bot) configure(config client.Config) client.Config {
	config.Name = "Bot " + strconv.Itoa(b.n)
	config.OnRoom = func(conn *client.Conn) {
		b.tally(1)
		if b.client = conn.Client; b.makeMind != nil {
			b.mind = b.makeMind(b.n, b.client)
		}
	}
	return config
}

func (b *bot) think() {
	if b.mind != nil && b.client.Ready() && b.client.Err() == nil {
		b.mind()
	}
}

// play runs the bot until ctx ends, and says for how long it was connected. One that is
// reconnecting by then gets a moment to finish, since it may only be on its way to another room.
func (b *bot) play(ctx context.Context, conn *client.Conn) (connected time.Duration, err error) {
	playing, stop := context.WithCancel(context.Background())
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastChance, stop) })()
	last, cutOff := time.Now(), false
	err = conn.Run(playing, func() {
		now := time.Now()
		if cutOff = conn.Reconnecting(); !cutOff {
			connected += now.Sub(last)
			b.think()
		}
		if last = now; ctx.Err() != nil && !cutOff {
			stop()
		}
	})
	if err == nil && cutOff {
		err = errors.Join(errors.New("it was still trying to reconnect at the end"), conn.Client.Err())
	}
	return connected, err
}

// tally adds the present client's counters to the result, or with a sign of -1 discounts them.
func (b *bot) tally(sign int64) {
	if b.client != nil {
		stats := b.client.Stats()
		b.result.snapshots += sign * int64(stats.Snapshots)
		b.result.bytes += sign * int64(stats.BytesReceived)
		b.result.rtt = stats.RTT
	}
}

// swarm is one run of the bots command.
type swarm struct {
	*botsCommand
	program                 *program
	joining                 chan struct{}
	joined, finished        sync.WaitGroup
	playing, failed, fallen atomic.Int32
}

func (c *botsCommand) Run(ctx context.Context, p *program) error {
	s := &swarm{botsCommand: c, program: p, joining: make(chan struct{}, joinsAtOnce)}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	bots := make([]*bot, c.Count)
	s.joined.Add(c.Count)
	for i := range bots {
		bots[i] = p.newBot(i + 1)
		s.finished.Go(func() { s.play(ctx, bots[i]) })
	}
	allDone := make(chan struct{})
	go func() {
		defer close(allDone)
		s.joined.Wait()
		defer time.AfterFunc(c.For, cancel).Stop()
		s.finished.Wait()
	}()
	s.showProgress(allDone)

	report, failure := summarise(bots)
	return errors.Join(report.write(p.stdout, c.JSON), failure)
}

func (s *swarm) showProgress(done <-chan struct{}) {
	start := time.Now()
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			s.program.log.Info().Stringer("elapsed", time.Since(start).Round(time.Second)).Int("of", s.Count).
				Int32("playing", s.playing.Load()).Int32("failed", s.failed.Load()).Int32("dropped", s.fallen.Load()).Msg("bots")
		case <-done:
			return
		}
	}
}

func (s *swarm) play(ctx context.Context, b *bot) {
	conn, err := s.join(ctx, b)
	if err != nil {
		b.result.err = err
		s.failed.Add(1)
		return
	}
	s.playing.Add(1)
	defer s.playing.Add(-1)
	b.tally(-1) // What came with the welcome is outside the time that is measured.
	b.result.connected = true
	b.result.played, b.result.err = b.play(ctx, conn)
	b.result.transport = conn.Transport()
	b.tally(1)
	if b.result.err != nil {
		s.fallen.Add(1)
		s.program.log.Warn().Err(b.result.err).Int("bot", b.n).Msg("a bot was dropped")
	}
}

func (s *swarm) join(ctx context.Context, b *bot) (*client.Conn, error) {
	defer s.joined.Done()
	s.joining <- struct{}{}
	defer func() { <-s.joining }()
	game := s.program.config().withDefaults()
	config := client.Config{
		URL: s.URL, Room: s.Room, Logger: s.program.log.With().Int("bot", b.n).Logger(),
		DefineFor: func(room string) func(*netsync.Game) { return game.defineFor(room, nil) },
	}
	if s.Transport != "auto" {
		config.Transport = client.Transport(s.Transport)
	}
	if len(s.Token) > 0 {
		config.Token = s.Token[b.n-1]
	}
	start := time.Now()
	conn, err := client.Dial(ctx, s.program.define, b.configure(config))
	b.result.joinTime = time.Since(start)
	return conn, err
}
