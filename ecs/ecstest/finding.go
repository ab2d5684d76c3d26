package ecstest

import (
	"testing"

	"github.com/haunt/haunt/ecs"
)

// Finding is a bug that a check found.
type Finding struct {
	// Systems are the systems at fault. A pair is in the order that goes wrong. It is empty when
	// no system is to blame, as when an invariant fails in every order.
	Systems []ecs.Label
	// Tick is the world's number for the first tick in which the bug shows.
	Tick uint64
	// Difference is the first field that differs, with the expected value as A. It is nil for a
	// broken invariant or a panic.
	Difference *ecs.Difference
	// Err is the invariant's error, or describes a system's panic.
	Err error
	// Order is a whole order in which the bug shows, for [ecs.Schedule.Reorder]. Only
	// [FindOrderDependence] and [FindBrokenInvariant] set it.
	Order []ecs.Label

	message string
}

// String explains the bug and how to mend it.
func (f *Finding) String() string { return f.message }

// Check runs [CheckWrites], [CheckHiddenState] and [CheckOrders]. It stops at the first that
// fails, whose bug would mislead the others.
func Check(t testing.TB, s Scenario) {
	t.Helper()
	for _, find := range []func(Scenario) (*Finding, error){FindUndeclaredWrite, FindHiddenState, FindOrderDependence} {
		if finding, err := find(s); finding != nil || err != nil {
			report(t, finding, err)
			return
		}
	}
}

func report(t testing.TB, finding *Finding, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	} else if finding != nil {
		t.Error(finding)
	}
}
