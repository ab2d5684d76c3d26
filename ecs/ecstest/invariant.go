package ecstest

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/haunt/haunt/ecs"
)

// Invariant is a rule that must hold after every tick. It returns what is wrong, or nil.
type Invariant func(w *ecs.World) error

// CheckInvariant fails the test if [FindBrokenInvariant] finds something.
func CheckInvariant(t testing.TB, s Scenario, invariant Invariant, systems ...ecs.Label) {
	t.Helper()
	finding, err := FindBrokenInvariant(s, invariant, systems...)
	report(t, finding, err)
}

// FindBrokenInvariant plays the scenario in every order of the given systems, ignoring their
// constraints, to find state that is right only by luck. They trade places within their stages,
// and the other systems stay where they are. With none given, all trade places.
//
// A finding names two neighbouring systems whose swap alone breaks the invariant. The error is
// for a scenario that cannot be checked.
func FindBrokenInvariant(s Scenario, invariant Invariant, systems ...ecs.Label) (*Finding, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	if invariant == nil {
		return nil, errors.New("ecstest: the invariant is nil")
	}
	orders, err := unconstrainedOrders(s, systems)
	if err != nil {
		return nil, err
	}
	t := &trials{scenario: s, judge: func(_ int, w *ecs.World) error { return invariant(w) }}
	bad, failed := t.earliest(orders)
	if failed == nil {
		return nil, t.err
	}
	f := &Finding{Tick: failed.world.Tick(), Err: failed.err, Order: bad}
	good := slices.IndexFunc(orders, func(order []ecs.Label) bool { return t.play(order, s.Ticks) == nil })
	if good < 0 {
		f.message = fmt.Sprintf("the invariant fails in all %d orders tried, first at tick %d: %v", len(orders), f.Tick, f.Err)
		return f, nil
	}
	if slices.Equal(orders[good], bad) {
		return nil, errors.Join(t.err, errUnrepeatable)
	}
	found, failed := t.blame(orders[good], bad, s.Ticks)
	if failed == nil {
		return nil, errUnrepeatable
	}
	f = &Finding{Systems: found.pair, Tick: failed.world.Tick(), Err: failed.err, Order: found.bad}
	f.message = fmt.Sprintf("the invariant holds only by luck of order: when %q runs before %q, at tick %d: %v.\nThe whole order: %v",
		f.Systems[0], f.Systems[1], f.Tick, f.Err, f.Order)
	if good > 0 {
		f.message += "\nThe schedule's own order breaks the invariant too."
	}
	return f, t.err
}

// unconstrainedOrders returns whole orders in which the chosen systems have traded places.
func unconstrainedOrders(s Scenario, names []ecs.Label) ([][]ecs.Label, error) {
	all := orderSpace(s.Start().Schedule().Systems())
	usual := all.usual()
	for _, name := range names {
		if !slices.Contains(usual, name) {
			return nil, fmt.Errorf("ecstest: system %q is not in the schedule, which has %v", name, usual)
		}
	}
	var chosen orderSpace
	var places []int
	for i, system := range all {
		if len(names) == 0 || slices.Contains(names, system.Name) {
			system.After = nil
			chosen, places = append(chosen, system), append(places, i)
		}
	}
	orders := chosen.orders(s)
	if len(orders) < 2 {
		return nil, fmt.Errorf("ecstest: no two of %v share a stage, so they have only one order", chosen.usual())
	}
	for i, order := range orders {
		orders[i] = slices.Clone(usual)
		for j, place := range places {
			orders[i][place] = order[j]
		}
	}
	return orders, nil
}
