package components

import (
	"slices"

	"github.com/haunt/haunt/ecs"
)

// BuffKind names a kind of buff. A game adds a kind by declaring a constant.
type BuffKind string

// Burning takes its Strength in health points a second. Lava applies it and water ends it.
const Burning BuffKind = "burning"

// Buff is one effect on an entity.
type Buff struct {
	Kind     BuffKind
	Strength float32
	// Source is who caused it, or zero.
	Source ecs.Entity
	// Until is the first tick in which it no longer acts. A countdown would have to be sent
	// every tick.
	Until uint64
	// Held keeps it from ending while its cause lasts, as for a body that stands in lava.
	Held bool
}

// Buffs holds the effects on an entity. An entity without it gets none, and does not burn.
type Buffs struct {
	Active []Buff
}

// Has reports whether a buff of the kind is active.
func (b *Buffs) Has(kind BuffKind) bool {
	return b.Find(kind) != nil
}

// Find returns the oldest active buff of the kind, or nil.
func (b *Buffs) Find(kind BuffKind) *Buff {
	for i := range b.Active {
		if b.Active[i].Kind == kind {
			return &b.Active[i]
		}
	}
	return nil
}

// Strength sums the active buffs of the kind.
func (b *Buffs) Strength(kind BuffKind) float32 {
	var sum float32
	for _, buff := range b.Active {
		if buff.Kind == kind {
			sum += buff.Strength
		}
	}
	return sum
}

// Remove ends every buff of the kind.
func (b *Buffs) Remove(kind BuffKind) {
	b.Active = slices.DeleteFunc(b.Active, func(buff Buff) bool { return buff.Kind == kind })
}
