package netsync

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/delta"
	"github.com/haunt/haunt/netsync/internal/input"
	"github.com/haunt/haunt/netsync/internal/link"
	"github.com/haunt/haunt/netsync/internal/mirror"
	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/packet"
)

// maxDelayedCalls bounds the calls that wait for the interpolated timeline, should Update stop being called.
const maxDelayedCalls = 1024

// caller is the client's state for calls and packets.
type caller struct {
	handlers       map[int][]func(e ecs.Entity, args unsafe.Pointer)
	packetHandlers map[packet.Opcode]PacketHandler
	onRefused      []func(*CallError)
	packet         Packet
	requests       []*Request // by id
	lastRequest    uint64
	early          []earlyMessage
	earlyBytes     int
	delayed        []delayedCall
}

// earlyMessage was sent before the welcome.
type earlyMessage struct {
	lane link.Lane
	data []byte
}

// delayedCall waits until the client shows its tick.
type delayedCall struct {
	tick  uint64
	spec  *callSpec
	ghost uint64
	args  []byte
	named []uint64 // every ghost that it names
}

// Handle adds a handler for the call T. It panics unless [ToClient] declares T.
func Handle[T any](c *Client, handler func(call Call[T])) {
	spec, err := c.game.declaredCall(reflect.TypeFor[T](), false)
	if err != nil {
		panic(err)
	}
	if c.handlers == nil {
		c.handlers = map[int][]func(ecs.Entity, unsafe.Pointer){}
	}
	c.handlers[spec.index] = append(c.handlers[spec.index], func(e ecs.Entity, args unsafe.Pointer) {
		handler(Call[T]{Entity: e, Args: *(*T)(args)})
	})
}

// OnRefused adds a hook for reliable calls, other than requests, that the server refused.
func (c *Client) OnRefused(hook func(err *CallError)) { c.onRefused = append(c.onRefused, hook) }

// Call makes a call to the server. args is of a type that [ToServer] declares.
func (c *Client) Call(args any) error { return c.CallOn(ecs.Entity{}, args) }

// CallOn makes a call addressed to a ghost. With the zero entity it is Call.
func (c *Client) CallOn(e ecs.Entity, args any) error {
	_, err := c.call(c.numberOf(e), !e.IsZero(), args, 0)
	return err
}

// CallOnGhost is CallOn for an id that was kept. If it is stale, the server refuses the call.
func (c *Client) CallOnGhost(id GhostID, args any) error {
	_, err := c.call(id.number(), true, args, 0)
	return err
}

func (c *Client) call(ghost uint64, addressed bool, args any, request uint64) (*callSpec, error) {
	spec, err := c.game.declaredCall(reflect.TypeOf(args), true)
	if err != nil {
		return nil, err
	}
	if addressed && ghost == 0 {
		return nil, &CallError{Call: spec.name, Err: ErrStaleID}
	}
	body := codec.Translate(nil, c.encoder.Value(spec.plan, addressOf(args)), c.numberOf)
	if fault := c.encoder.Fault; fault.Field != "" && !fault.Clamped() {
		return nil, &CallError{spec.name, ErrMalformed, fmt.Sprintf("%s is %v", fault.Field, fault.Value)}
	}
	head := binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(spec.index)), request), ghost)
	if spec.flags&Interpolated != 0 {
		head = binary.LittleEndian.AppendUint16(head, uint16(int64(math.Round(c.ShownTick()*input.LagUnits))))
	}
	return spec, c.queue(spec.name, spec.mode, len(body), wire.AppendMessage(nil, wire.OpCall, head, body))
}

func (c *Client) queue(name string, mode Mode, size int, message []byte) error {
	defaults := Limits{}.withDefaults()
	switch limit := cmp.Or(c.welcome.CallBytes, defaults.CallBytes); {
	case c.err != nil:
		return c.err
	case size > limit:
		return &CallError{name, ErrTooLarge, fmt.Sprintf("%d bytes, where %d is the most", size, limit)}
	case c.link.Queued()+c.earlyBytes > defaults.QueuedBytes:
		return &CallError{name, ErrRateLimited, fmt.Sprintf("more than %d bytes are waiting to be sent", defaults.QueuedBytes)}
	case c.mirror == nil:
		c.early, c.earlyBytes = append(c.early, earlyMessage{mode.lane(), message}), c.earlyBytes+len(message)
	default:
		c.link.Queue(mode.lane(), message, 0, nil, c.now)
	}
	return nil
}

func (c *Client) releaseEarly() {
	for _, m := range c.early {
		c.link.Queue(m.lane, m.data, 0, nil, c.now)
	}
	c.early, c.earlyBytes = nil, 0
}

func (c *Client) receiveCall(body []byte) error {
	r := packet.NewReader(body)
	index := r.Uvarint()
	if index >= uint64(len(c.game.toClient)) {
		return fmt.Errorf("%w: there is no call %d", wire.ErrMalformed, index)
	}
	call := delayedCall{spec: c.game.toClient[index]}
	if call.spec.flags&Interpolated != 0 {
		call.tick = min(wire.Expand(r.Uint16(), c.tick), c.tick)
	}
	call.ghost, call.args = r.Uvarint(), r.Rest()
	if r.Err() != nil || call.ghost != 0 && c.entityOf(call.ghost).IsZero() {
		return fmt.Errorf("%w: call %s is cut short, or names no ghost", wire.ErrMalformed, call.spec.name)
	}
	if call.tick == 0 {
		return c.run(call)
	}
	call.args, call.named = bytes.Clone(call.args), []uint64{call.ghost}
	err := c.decoder.Value(call.spec.plan, call.args, call.spec.fresh(), func(number uint64) ecs.Entity {
		call.named = append(call.named, number)
		return ecs.Entity{}
	})
	if err == nil {
		c.delayed = append(c.delayed, call)
		c.runDelayed(len(c.delayed) - maxDelayedCalls)
	}
	return err
}

func (c *Client) run(call delayedCall) error {
	args := call.spec.fresh()
	if err := c.decoder.Value(call.spec.plan, call.args, args, c.entityOf); err != nil {
		return fmt.Errorf("call %s: %w", call.spec.name, err)
	}
	for _, handler := range c.handlers[call.spec.index] {
		handler(c.entityOf(call.ghost), args)
	}
	return nil
}

// runDelayed runs the first count delayed calls, and those after them that are due.
func (c *Client) runDelayed(count int) {
	for ; len(c.delayed) > 0 && (count > 0 || float64(c.delayed[0].tick) <= c.ShownTick()); count-- {
		call := c.delayed[0]
		c.delayed = c.delayed[1:]
		_ = c.run(call) // it has been decoded once already
	}
}

// hurryCalls runs the delayed calls that name a departing ghost, since they come before its departure.
func (c *Client) hurryCalls(g *mirror.Ghost) {
	for i, call := range slices.Backward(c.delayed) {
		if slices.Contains(call.named, delta.PackID(g.Index, g.Generation)) {
			c.runDelayed(i + 1)
			return
		}
	}
}
