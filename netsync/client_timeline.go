package netsync

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/haunt/haunt/netsync/internal/clock"
	"github.com/haunt/haunt/netsync/internal/input"
	"github.com/haunt/haunt/netsync/internal/link"
)

// maxTicksAtOnce is how many ticks one Update may run. After a longer pause the timeline jumps.
const maxTicksAtOnce = 8

// timeline is the client's two clocks. The input timeline runs ahead of the server, so that an
// input arrives just before its tick. The shown timeline runs behind, so that there is a snapshot
// on each side of it.
type timeline struct {
	updatedAt time.Duration
	frame     float64 // the usual time between updates, in ticks

	// lead is the server's time of a message's arrival less the local time of its sending.
	lead      clock.Offset
	ahead     clock.Timeline
	inputs    *input.Sender // nil for a game without input
	inputTick uint64
	epoch     uint32 // counts the jumps of the input timeline
	// held is the latest input. pressed has its bools that were true at any time since the last tick,
	// and pressedAt is the shown tick at the first of those presses.
	held, pressed []uint32
	pressedAt     float64

	// lag is the local time of a snapshot's arrival less its tick.
	lag     clock.Offset
	behind  clock.Timeline
	heardAt uint64  // the last tick that gave a sample
	missing float64 // the recent fraction of ticks of which nothing arrived
}

func (c *Client) startTimeline() {
	g := c.game
	c.updatedAt, c.frame = c.now, 1
	c.lead.Window, c.lag.Window = max(g.TickRate, 8), 2*max(g.TickRate, 8)
	// Late input is worse than early input, and a late snapshot worse than an early one.
	c.ahead.Faster, c.ahead.Slower = 0.25, 0.05
	c.behind.Faster, c.behind.Slower = 0.05, 0.15
	c.held, c.pressed = make([]uint32, len(g.inputWidths)), make([]uint32, len(g.inputWidths))
	if g.ticksOnClients() {
		c.inputs = input.NewSender(g.inputWidths)
	}
}

// SetInput sets the input that the coming ticks will sample, until it is set again. A bool that
// is set and cleared between two ticks is true for one. It panics unless [Input] declares the
// value's type.
func (c *Client) SetInput(value any) {
	spec := c.game.inputOf[reflect.TypeOf(value)]
	if spec == nil {
		panic(fmt.Errorf("netsync: %T is not an input: declare it with netsync.Input", value))
	}
	words := c.held[spec.from:][:len(spec.plan.Widths)]
	clear(words)
	spec.plan.Quantise(addressOf(value), words)
	for i, word := range words {
		if at := spec.from + i; spec.plan.Widths[i] == 1 && word > c.pressed[at] {
			if c.pressed[at] = 1; c.pressedAt == 0 {
				c.pressedAt = c.ShownTick()
			}
		}
	}
}

// InputTick is the tick of the newest input, and so of the predicted state in the world.
func (c *Client) InputTick() uint64 { return c.inputTick }

// ShownTick is the server's time, in ticks, at which [Shown] gives interpolated components.
func (c *Client) ShownTick() float64 { return c.behind.Position }

func (c *Client) inTicks(d time.Duration) float64 { return d.Seconds() * float64(c.game.TickRate) }

// lossMargin is how many further ticks to allow for datagrams that never come.
func lossMargin(loss float64) float64 {
	switch {
	case loss > 0.15:
		return 2
	case loss > 0.001:
		return 1
	default:
		return 0
	}
}

// advance moves both timelines on, and reports whether it ran an input tick.
func (c *Client) advance() (ticked bool) {
	elapsed, local := c.inTicks(c.now-c.updatedAt), c.inTicks(c.now)
	c.updatedAt = c.now
	c.frame += (min(elapsed, 3) - c.frame) / 8
	if !c.Ready() || !c.lag.Known() {
		return false
	}
	if c.inputs != nil {
		// Until the server reports, a message is taken to need as long as one of its own did.
		lead := c.inTicks(c.link.RTT) - c.lag.Value()
		if c.lead.Known() {
			lead = c.lead.Value()
		}
		// An input leaves at the first update after its tick begins, so up to a frame late.
		jumped := c.ahead.Advance(elapsed, local+lead+c.frame+0.5+lossMargin(c.link.Loss))
		due := uint64(max(c.ahead.Position, 1))
		if jumped || due > c.inputTick+maxTicksAtOnce {
			c.jumpTo(due - 1)
		}
		c.reconcile()
		for ticked = c.inputTick < due; c.inputTick < due; {
			c.runInputTick()
		}
	}
	c.behind.Advance(elapsed, local-c.lag.Value()-1.25-lossMargin(c.missing))
	c.runDelayed(0)
	return ticked
}

func (c *Client) jumpTo(tick uint64) {
	if tick < c.inputTick {
		c.inputs.Forget()
		c.epoch++
	}
	c.forgetPredictions()
	c.inputTick = tick
}

func (c *Client) runInputTick() {
	c.inputTick++
	seen := c.ShownTick()
	if c.pressedAt != 0 {
		seen = c.pressedAt
	}
	for i, word := range c.held {
		c.pressed[i] |= word
	}
	lag := math.Round((float64(c.inputTick) - seen) * input.LagUnits)
	c.pressed[len(c.pressed)-1] = uint32(min(max(lag, 0), 1<<(input.LagBits-1)-1))
	c.inputs.Put(c.inputTick, c.pressed)
	clear(c.pressed)
	c.pressedAt = 0
	c.predict(c.inputTick)
	for _, hook := range c.onTick {
		hook()
	}
	c.sendReports()
}

// appendInput adds the input message to a datagram, and returns the newest tick in it.
func (c *Client) appendInput(datagram []byte) ([]byte, uint64) {
	if c.inputTick == 0 || !c.Ready() {
		return datagram, 0
	}
	return c.inputs.AppendMessage(datagram, c.inputTick, uint16(c.now.Milliseconds())), c.inputTick
}

func (c *Client) settled(note link.Note, delivered bool) {
	if delivered && c.inputs != nil && note.From == c.epoch {
		c.inputs.Acked = max(c.inputs.Acked, note.Tick)
	}
}

func (c *Client) receiveClock(body []byte) {
	if len(body) < 3 {
		c.stats.Dropped++
		return
	}
	now := c.now.Milliseconds()
	sent := time.Duration(now-int64(uint16(now)-binary.LittleEndian.Uint16(body))) * time.Millisecond
	c.lead.Add(float64(c.tick) - float64(body[2])/clockUnits - c.inTicks(sent))
}

// heard takes what a datagram's header says about time and about its tick.
func (c *Client) heard(status link.Status, now time.Duration) {
	if c.tick > c.heardAt {
		for skipped := min(c.tick-c.heardAt, 8); c.heardAt != 0 && skipped > 1; skipped-- {
			c.missing += (1 - c.missing) / 64
		}
		c.missing, c.heardAt = c.missing*63/64, c.tick
		c.lag.Add(c.inTicks(now) - float64(c.tick))
	}
	if c.whole && status&link.Complete != 0 {
		c.mirror.CompleteAt = c.tick
	}
}
