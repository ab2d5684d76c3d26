package netsync

import (
	"errors"
	"fmt"
)

// Why a call did not run, or may not have. A [CallError] wraps one of them.
var (
	// ErrRefused means that the game refused the call.
	ErrRefused = errors.New("refused")
	// ErrStaleID means that an id names nothing now: its entity is gone, or is out of the peer's scope.
	ErrStaleID = errors.New("the entity is gone or out of scope")
	// ErrWrongEntity means that the call needs an entity, or one with a component that this one lacks.
	ErrWrongEntity = errors.New("not addressed to an entity that takes it")
	// ErrNotOwner means that only the entity's owner may make the call.
	ErrNotOwner = errors.New("only the entity's owner may make it")
	// ErrRateLimited means that the peer made the call too often.
	ErrRateLimited = errors.New("made too often")
	// ErrMalformed means that the arguments were not of the call's type.
	ErrMalformed = errors.New("malformed arguments")
	// ErrTooLarge means that the arguments or the reply are past [Limits].CallBytes.
	ErrTooLarge = errors.New("too large")
	// ErrTimeout means that no reply came in time. The call may have run.
	ErrTimeout = errors.New("no reply in time")
	// ErrOutcomeUnknown means that the connection ended before a reply. The call may have run.
	ErrOutcomeUnknown = errors.New("outcome unknown")
)

// CallError says why a call failed.
type CallError struct {
	// Call is the call's name.
	Call string
	// Err is one of this package's errors, such as [ErrRefused].
	Err error
	// Reason is the game's own, or further detail.
	Reason string
}

// Error names the call and the cause.
func (e *CallError) Error() string {
	if e.Reason == "" {
		return fmt.Sprintf("call %s: %v", e.Call, e.Err)
	}
	return fmt.Sprintf("call %s: %v: %s", e.Call, e.Err, e.Reason)
}

// Unwrap returns Err.
func (e *CallError) Unwrap() error { return e.Err }

// verdict is the outcome of a call, as an answer carries it.
type verdict byte

const (
	replied verdict = iota
	refused
	staleID
	wrongEntity
	notOwner
	rateLimited
	malformed
	tooLarge
)

func (v verdict) err() error {
	errs := [...]error{nil, ErrRefused, ErrStaleID, ErrWrongEntity, ErrNotOwner, ErrRateLimited, ErrMalformed, ErrTooLarge}
	if int(v) >= len(errs) {
		return ErrRefused
	}
	return errs[v]
}
