package netsync

import (
	"errors"
	"fmt"
	"reflect"
)

// Option adjusts the registration of a component or a call.
type Option interface{ apply(o *options) }

// Flag is an [Option] without arguments.
type Flag uint8

const (
	// OwnerOnly sends a component only to its entity's owner. On a call to the server, it
	// requires an entity that the sender owns.
	OwnerOnly Flag = 1 << iota
	// Interpolated makes [Shown] blend a component between snapshots. On a call to clients, it
	// delays the call until the client shows the call's tick. A call to the server with it says
	// which tick its sender showed, as [Call].ViewLag.
	Interpolated
	// OnEntity makes the server refuse a call that is not addressed to an entity.
	OnEntity
	// BeforeState runs a call to clients before they get its entity's state of that tick, and
	// holds the entity's updates back until it has run. It needs [ReliableOrdered].
	BeforeState
)

type options struct {
	flags           Flag
	mode            Mode
	name            string
	requires, reply reflect.Type
	perSecond       float64
	burst           int
	limited         bool
}

func (f Flag) apply(o *options) { o.flags |= f }

type optionFunc func(*options)

func (f optionFunc) apply(o *options) { f(o) }

// Named gives a type a name on the wire other than its own, to keep it through a rename or to
// tell apart types of one name.
func Named(name string) Option { return optionFunc(func(o *options) { o.name = name }) }

// On requires a call to be addressed to an entity that has the component T.
func On[T any]() Option {
	return optionFunc(func(o *options) { o.requires, o.flags = reflect.TypeFor[T](), o.flags|OnEntity })
}

// Reply declares the type of the reply to a call to the server.
func Reply[T any]() Option { return optionFunc(func(o *options) { o.reply = reflect.TypeFor[T]() }) }

// RateLimit sets how often one peer may make a call to the server: perSecond on average, and
// burst at once. The default is 60 and 300.
func RateLimit(perSecond float64, burst int) Option {
	return optionFunc(func(o *options) { o.perSecond, o.burst, o.limited = perSecond, burst, true })
}

func collect(typ reflect.Type, list []Option) options {
	o := options{name: typ.Name()}
	for _, option := range list {
		option.apply(&o)
	}
	return o
}

// named is a registered type.
type named struct {
	typ reflect.Type
	options
}

func (n *named) identity() *named { return n }

// register appends a spec to a list, unless it is there already or cannot be.
func register[S interface{ identity() *named }](g *Game, what string, list *[]S, spec S, err error) {
	g.checkOpen()
	n := spec.identity()
	if err == nil && n.name == "" {
		err = errors.New("it has no name: declare the type, or use netsync.Named")
	}
	for _, other := range *list {
		switch o := other.identity(); {
		case *o == *n:
			return
		case o.typ == n.typ:
			err = errors.New("it is registered twice, with different options")
		case o.name == n.name:
			err = fmt.Errorf("%v is also named %q: give one of them netsync.Named", o.typ, n.name)
		}
	}
	if err != nil {
		g.fail("%s %v: %w", what, n.typ, err)
		return
	}
	*list = append(*list, spec)
}
