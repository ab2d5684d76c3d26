package ecs

import (
	"fmt"
	"slices"
)

// Difference is the first place in which two worlds differ.
type Difference struct {
	Place
	// A and B are the two values as text. One is "absent" if its world lacks the place.
	A, B string
}

// String names the place and the two values.
func (d Difference) String() string { return fmt.Sprintf("%v: %s versus %s", d.Place, d.A, d.B) }

// Diff names the first entity, component and field in which two worlds differ, or else the first
// such field of their other state. It returns nil when they are alike.
func Diff(a, b *World) *Difference {
	if a.Hash() == b.Hash() {
		return nil
	}
	return a.Dump().Diff(b.Dump())
}

// Diff is [Diff] for dumps, which can be of one world at two times.
func (d Dump) Diff(other Dump) *Difference {
	const absent = "absent"
	a, b := d.comparableWith(other), other.comparableWith(d)
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case len(a) == 0 && len(b) == 0:
		return nil
	case len(a) > 0 && len(b) > 0 && a[0].Place == b[0].Place:
		return &Difference{a[0].Place, a[0].Text, b[0].Text}
	case len(a) == 0 || len(b) > 0 && (b.holds(a[0].Place) || !a.holds(b[0].Place) && b[0].precedes(a[0])):
		return &Difference{b[0].Place, absent, b[0].Text}
	default:
		return &Difference{a[0].Place, a[0].Text, absent}
	}
}

// comparableWith drops the zero fields of state that the other world never asked for.
func (d Dump) comparableWith(other Dump) Dump {
	parts := map[Part]bool{}
	for _, v := range other {
		parts[v.Part] = true
	}
	return slices.DeleteFunc(slices.Clone(d), func(v Value) bool { return v.Entity.IsZero() && v.zero && !parts[v.Part] })
}

func (d Dump) holds(place Place) bool {
	return slices.ContainsFunc(d, func(v Value) bool { return v.Place == place })
}

// precedes orders values of different entities, or of one entity's components, as a dump does.
func (v Value) precedes(other Value) bool {
	if v.Entity.index == other.Entity.index {
		return v.Part.Name < other.Part.Name
	}
	return !v.Entity.IsZero() && (other.Entity.IsZero() || v.Entity.index < other.Entity.index)
}
