package systems_test

import (
	"math/rand/v2"
	"testing"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/systems"
)

func TestNeighboursMatchBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	anywhere := func() components.Position {
		return components.Position{X: random.Float32()*60 - 30, Y: random.Float32()*60 - 30}
	}
	w, index := ecs.NewWorld(ecs.Config{}), systems.NewNeighbours(4)
	index.Add(w.Spawn(), anywhere())
	index.Reset()
	places := map[ecs.Entity]components.Position{w.Spawn(): {X: nan}, w.Spawn(): {Y: inf}}
	for range 500 {
		places[w.Spawn()] = anywhere()
	}
	for e, at := range places {
		index.Add(e, at)
	}
	for _, radius := range []float32{0, 1, 4, 9, 1e30, nan} {
		for range 30 {
			centre, found := anywhere(), map[ecs.Entity]int{}
			for other := range index.Near(centre, radius) {
				found[other.Entity]++
			}
			nearest, ok := index.Nearest(centre, radius, nil)
			if ok != (len(found) > 0) {
				t.Fatalf("Nearest says %v among %d", ok, len(found))
			}
			for e, at := range places {
				if (found[e] == 1) != centre.Within(at, radius) || found[e] > 1 {
					t.Fatalf("%v was found %d times within %v of %v", at, found[e], radius, centre)
				}
				if ok && squared(centre, at) < squared(centre, nearest.Position)*0.9999 {
					t.Fatalf("%v is nearer to %v than %v", at, centre, nearest)
				}
			}
		}
	}
	if other, ok := index.Nearest(anywhere(), 100, func(ecs.Entity) bool { return false }); ok {
		t.Fatalf("%v was not accepted, but was returned", other)
	}
}

func squared(a, b components.Position) float32 { return (a.X-b.X)*(a.X-b.X) + (a.Y-b.Y)*(a.Y-b.Y) }
