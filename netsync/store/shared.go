package store

import (
	"context"
	"time"

	internal "github.com/haunt/haunt/internal/store"
)

// ErrConflict is what a [Backend] returns for a write that names an old revision.
var ErrConflict = internal.ErrConflict

// Backend is a key-value store with compare-and-swap. A read sees every write that has finished.
// A key is words joined by dots, each of letters, digits, '-' and '_'. A value has at most
// 600 KiB, unless it is the record of a player who carries more. Methods are called from many
// goroutines. An error that may pass wraps [ErrUnavailable].
type Backend interface {
	// Get returns a key's value and revision. An absent key has revision 0.
	Get(ctx context.Context, key string) (value []byte, revision uint64, err error)
	// Put writes a key if it is at the given revision, and otherwise returns [ErrConflict].
	// Each write, of any key, gets a higher revision than the last. After any other error the write
	// may have been made.
	Put(ctx context.Context, key string, value []byte, revision uint64) (uint64, error)
	// Delete removes a key, unless it has been written after the revision. Revision 0 removes it regardless.
	Delete(ctx context.Context, key string, revision uint64) error
	// Keys lists the keys that start with a prefix, which ends in a dot.
	Keys(ctx context.Context, prefix string) ([]string, error)
}

// Shared is the storage that the hosts of a cluster have in common.
type Shared struct {
	// Data keeps saves and records.
	Data Backend
	// Leases forgets each key when Lease has passed since it was last written.
	Leases Backend
	Lease  time.Duration
	// Close, if set, is called when the store has closed.
	Close func() error
}

// Join makes this host one of a cluster. Package cluster calls it for NATS.
func Join(ctx context.Context, shared Shared, config Config) (*Store, error) {
	backends := internal.Shared{Data: shared.Data, Leases: shared.Leases, Lease: shared.Lease, Close: shared.Close}
	s, err := internal.Join(ctx, backends, internal.Config(config))
	return (*Store)(s), err
}
