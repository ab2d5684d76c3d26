package netsync

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/link"
)

// Mode is how a call or a packet is delivered.
type Mode uint8

const (
	// ReliableOrdered runs exactly once, after every earlier message of this mode from the same sender.
	ReliableOrdered Mode = iota
	// ReliableUnordered runs exactly once, and is not held up by a lost message.
	ReliableUnordered
	// Unreliable runs at most once.
	Unreliable
)

func (m Mode) lane() link.Lane { return link.Lane(m) }

// Call is a call that has arrived.
type Call[T any] struct {
	// From is the peer that made it, as the server knows it. On a client it is zero.
	From components.PeerID
	// Entity is the entity that it is addressed to, if any.
	Entity ecs.Entity
	// Args are its arguments. An entity that the sender or receiver cannot see is zero.
	Args T
	// ViewLag is, for a call to the server that is declared [Interpolated], how many ticks behind
	// this one its sender saw the world when making it. Give it to [Past.Ago].
	ViewLag float64 `hash:"-"`

	arrival  int `hash:"-"` // its place among this tick's entries
	request  uint64
	reliable bool
	// disowned says that the call needs its entity's owner, who has changed since it arrived.
	disowned bool
}

const (
	defaultCallRate  = 60
	defaultCallBurst = 300
)

type callKey struct {
	typ      reflect.Type
	toServer bool
}

// callSpec is a declared call.
type callSpec struct {
	named
	index           int // among the calls of its direction
	plan, replyPlan *codec.Plan
	// post hands a call that reached the server to the systems.
	post func(w *ecs.World, e *entry, arrival int)
}

// ToServer declares a call from clients, whose arguments are the struct T. A system reads it
// with [Receive]. It takes [OnEntity], [On], [OwnerOnly], [RateLimit], [Reply], [Interpolated] and [Named].
func ToServer[T any](g *Game, mode Mode, options ...Option) {
	spec, err := newCallSpec(reflect.TypeFor[T](), mode, options)
	spec.post = func(w *ecs.World, e *entry, arrival int) {
		call := Call[T]{From: e.peer, Entity: e.entity, Args: *(*T)(e.value), ViewLag: e.viewLag(),
			arrival: arrival, request: e.request, reliable: mode != Unreliable}
		if spec.flags&OwnerOnly != 0 {
			ghost := ecs.Get[components.NetGhost](w, e.entity)
			call.disowned = ghost == nil || ghost.Owner != e.peer
		}
		ecs.Post(w, call)
	}
	switch {
	case err != nil:
	case spec.flags&BeforeState != 0:
		err = errors.New("the option BeforeState is for calls to clients")
	case spec.limited && !(spec.perSecond > 0 && spec.burst > 0):
		err = errors.New("its RateLimit must be above zero")
	case spec.reply != nil:
		spec.replyPlan, err = codec.Compile(spec.reply, false)
	}
	register(g, "call", &g.toServer, spec, err)
}

// ToClient declares a call to clients, whose arguments are the struct T. A system makes it with
// [Send]. It takes [On], [BeforeState], [Interpolated] and [Named].
func ToClient[T any](g *Game, mode Mode, options ...Option) {
	spec, err := newCallSpec(reflect.TypeFor[T](), mode, options)
	switch {
	case err != nil:
	case spec.flags&OwnerOnly != 0 || spec.limited || spec.reply != nil:
		err = errors.New("the options OwnerOnly, RateLimit and Reply are for calls to the server")
	case spec.flags&BeforeState != 0 && (mode != ReliableOrdered || spec.flags&Interpolated != 0):
		err = errors.New("the option BeforeState needs ReliableOrdered, and cannot go with Interpolated")
	}
	register(g, "call", &g.toClient, spec, err)
}

func newCallSpec(typ reflect.Type, mode Mode, options []Option) (*callSpec, error) {
	spec := &callSpec{named: named{typ, collect(typ, options)}}
	spec.mode = mode
	if mode > Unreliable {
		return spec, fmt.Errorf("%d is not a mode", mode)
	}
	var err error
	spec.plan, err = codec.Compile(typ, false)
	return spec, err
}

func (g *Game) compileCalls() {
	compile := func(specs []*callSpec, toServer bool) (list []declaration) {
		sortByName(specs)
		for i, spec := range specs {
			spec.index, g.callOf[callKey{spec.typ, toServer}] = i, spec
			d := spec.declare(spec.plan)
			if d.Mode = spec.mode; spec.replyPlan != nil {
				d.Reply = spec.replyPlan.Type
			}
			list = append(list, d)
		}
		return list
	}
	g.schema.ToServer, g.schema.ToClient = compile(g.toServer, true), compile(g.toClient, false)
}

// declaredCall finds a call, or says how to declare it.
func (g *Game) declaredCall(typ reflect.Type, toServer bool) (*callSpec, error) {
	if spec := g.callOf[callKey{typ, toServer}]; spec != nil {
		return spec, nil
	}
	if toServer {
		return nil, fmt.Errorf("netsync: %v is not a call to the server: declare it with netsync.ToServer", typ)
	}
	return nil, fmt.Errorf("netsync: %v is not a call to clients: declare it with netsync.ToClient", typ)
}

// addressOf copies the value in an interface to where a codec can read it.
func addressOf(value any) unsafe.Pointer {
	p := reflect.New(reflect.TypeOf(value))
	p.Elem().Set(reflect.ValueOf(value))
	return p.UnsafePointer()
}
