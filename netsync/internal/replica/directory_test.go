package replica

import (
	"math/rand/v2"
	"testing"

	"github.com/haunt/haunt/components"
)

func TestDirectoryAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, ids := range []uint64{3, 24, 700} {
		var d directory
		want := map[components.NetID]uint32{}
		for step := range uint32(50000) {
			id := components.NetID(1 + random.Uint64N(ids)*977)
			index, listed := want[id]
			if got, found := d.get(id); got != index || found != listed {
				t.Fatalf("step %d: id %d gave %d, %v, not %d, %v", step, id, got, found, index, listed)
			}
			if listed {
				d.remove(id)
				delete(want, id)
			} else {
				d.add(id, step)
				want[id] = step
			}
		}
	}
}
