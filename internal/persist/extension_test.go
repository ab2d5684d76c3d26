package persist

import (
	"errors"
	"runtime"
	"testing"
)

func TestExtensionCannotClaimAMapLength(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := decodeFields([]byte{0xd7, entityExtension, 0xdf, 0, 0x10, 0, 0, 0, 0, 0})
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrDamaged) || allocated > 1<<20 {
		t.Errorf("%v, after allocating %d bytes", err, allocated)
	}
}
