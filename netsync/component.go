package netsync

import (
	"errors"
	"reflect"
	"unsafe"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
)

// componentSpec is a replicated component type.
type componentSpec struct {
	named
	index           int
	plan, unrounded *codec.Plan
	// exact is unrounded for a component that predicted systems touch, and written if they write it.
	exact   *codec.Plan
	written bool
	zero    any
	// address finds the component of an entity, or gives nil.
	address func(*ecs.World, ecs.Entity) unsafe.Pointer
	// postReport is set for a component that an owner may report.
	postReport func(w *ecs.World, e *entry)
}

// Replicate sends the components of type T, on entities that have a [components.NetGhost], to
// the peers that have them in scope. Changes are found by comparison, so nothing marks them.
// It takes [OwnerOnly], [Interpolated] and [Named].
func Replicate[T any](g *Game, options ...Option) {
	typ := reflect.TypeFor[T]()
	spec := &componentSpec{named: named{typ, collect(typ, options)}, zero: *new(T),
		address: func(w *ecs.World, e ecs.Entity) unsafe.Pointer { return unsafe.Pointer(ecs.Get[T](w, e)) }}
	var err error
	if spec.plan, err = codec.Compile(typ, false); err == nil {
		spec.unrounded, err = codec.Compile(typ, true)
	}
	if o := spec.options; o.flags&^(OwnerOnly|Interpolated) != 0 || o.requires != nil || o.reply != nil || o.limited {
		err = errors.New("a component takes only the options OwnerOnly, Interpolated and Named")
	}
	switch spec.zero.(type) {
	case components.NetGhost, ecs.Frozen, ecs.Dormant:
		err = errors.New("the framework manages it, and it is not registered")
	}
	register(g, "component", &g.components, spec, err)
}

// fresh returns the address of a new zero value.
func (n *named) fresh() unsafe.Pointer { return reflect.New(n.typ).UnsafePointer() }
