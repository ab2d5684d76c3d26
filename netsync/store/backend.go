package store

import (
	"context"
	"slices"
	"strings"
	"sync"
)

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

// memory is a Backend that ends with the process.
type memory struct {
	mu       sync.Mutex
	entries  map[string]memoryEntry
	revision uint64
}

type memoryEntry struct {
	value    []byte
	revision uint64
}

func newMemory() *memory { return &memory{entries: map[string]memoryEntry{}} }

func (m *memory) Get(_ context.Context, key string) ([]byte, uint64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.entries[key].value), m.entries[key].revision, nil
}

func (m *memory) Put(_ context.Context, key string, value []byte, revision uint64) (uint64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries[key].revision != revision {
		return 0, ErrConflict
	}
	m.revision++
	m.entries[key] = memoryEntry{slices.Clone(value), m.revision}
	return m.revision, nil
}

func (m *memory) Delete(_ context.Context, key string, revision uint64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if revision == 0 || m.entries[key].revision <= revision {
		delete(m.entries, key)
	}
	return nil
}

func (m *memory) Keys(_ context.Context, prefix string) (keys []string, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key := range m.entries {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys, nil
}
