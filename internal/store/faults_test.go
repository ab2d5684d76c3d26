package store

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"
)

// testCluster is shared storage on which hosts can be made to fail.
type testCluster struct {
	t            testing.TB
	data, leases *memory
	lease        time.Duration
	hosts        int
}

func newTestCluster(t testing.TB) *testCluster {
	return &testCluster{t: t, data: newMemory(), leases: newMemory(), lease: time.Hour}
}

type testHost struct {
	*Store
	cluster *testCluster

	mu   sync.Mutex
	down bool
	// onWrite sees each write of data, and says whether it is made and what the host is told.
	onWrite func(key string) (made bool, err error)
}

func (c *testCluster) host() *testHost {
	c.hosts++
	h := &testHost{cluster: c}
	shared := Shared{Data: faulty{c.data, h, true}, Leases: faulty{c.leases, h, false}, Lease: c.lease}
	h.Store = closing(c.t, must(Join(context.Background(), shared, Config{URL: fmt.Sprint("http://host", c.hosts), Autosave: never})))
	return h
}

var errCutOff = fmt.Errorf("%w: cut off by the test", ErrUnavailable)

func (h *testHost) setDown(down bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.down = down
}

func (h *testHost) setOnWrite(onWrite func(key string) (bool, error)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.onWrite = onWrite
}

func (h *testHost) isDown() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.down
}

// expire removes the host's lease, without its knowing.
func (h *testHost) expire() {
	_ = h.cluster.leases.Delete(context.Background(), hostPrefix+h.current().id, 0)
}

func (h *testHost) crash() {
	h.setDown(true)
	h.expire()
}

type faulty struct {
	Backend
	host *testHost
	data bool
}

func (f faulty) Get(ctx context.Context, key string) ([]byte, uint64, error) {
	if f.host.isDown() {
		return nil, 0, errCutOff
	}
	return f.Backend.Get(ctx, key)
}

func (f faulty) Keys(ctx context.Context, prefix string) ([]string, error) {
	if f.host.isDown() {
		return nil, errCutOff
	}
	return f.Backend.Keys(ctx, prefix)
}

func (f faulty) Put(ctx context.Context, key string, value []byte, revision uint64) (next uint64, err error) {
	err = f.write(key, func() (err error) {
		next, err = f.Backend.Put(ctx, key, value, revision)
		return err
	})
	return next, err
}

func (f faulty) Delete(ctx context.Context, key string, revision uint64) error {
	return f.write(key, func() error { return f.Backend.Delete(ctx, key, revision) })
}

func (f faulty) write(key string, write func() error) error {
	f.host.mu.Lock()
	down, onWrite := f.host.down, f.host.onWrite
	f.host.mu.Unlock()
	if down {
		return errCutOff
	}
	if onWrite == nil || !f.data {
		return write()
	}
	made, err := onWrite(key)
	if made {
		if failure := write(); err == nil {
			err = failure
		}
	}
	return err
}
