package store

import (
	"errors"

	"github.com/haunt/haunt/netsync/internal/persist"
)

var (
	// ErrUnavailable means that the same request may succeed later: the cluster cannot be
	// reached, the host is stopping, or a room or a player is still held elsewhere.
	ErrUnavailable = errors.New("the store is unavailable")
	// ErrLeaseLost means that another host may be running the room. End it, and let its
	// clients join again.
	ErrLeaseLost = errors.New("this host has lost its lease on the room")
	// ErrConflict is what a [Backend] returns for a write that names an old revision.
	ErrConflict = errors.New("the key has been written since it was read")
	// ErrDamaged refuses stored data that fails its checksum or is malformed. It is left as it is.
	ErrDamaged = persist.ErrDamaged
	// ErrNewer refuses data that a later version of Haunt or of the game wrote. It is left as it is.
	ErrNewer = persist.ErrNewer
	// ErrMismatch refuses data with a component, a resource or a field for which the game has
	// no place. It is left as it is. The message lists what needs a [netsync.Migrate].
	ErrMismatch = persist.ErrMismatch
)

// ElsewhereError says that another host runs the room, or has been chosen to.
type ElsewhereError struct {
	// URL is that host's [Config.URL].
	URL string
}

// Error names the host.
func (e *ElsewhereError) Error() string { return "the room is at " + e.URL }
