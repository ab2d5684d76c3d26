package systems_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/systems"
)

type placeFire struct{ X, Y float32 }

func fires(g *netsync.Game) {
	g.Use(systems.Spawner[placeFire]{
		Kind: "campfire", Quota: 3,
		Build: func(*ecs.Setup) func(systems.SpawnRequest[placeFire]) ([]any, error) {
			return func(request systems.SpawnRequest[placeFire]) ([]any, error) {
				at := components.Position{X: request.Args.X, Y: request.Args.Y}
				if !request.At.Within(at, 3) {
					return nil, errors.New("that is out of reach")
				}
				return []any{at}, nil
			}
		},
	}.Use)
}

func TestSpawnFloodIsRefused(t *testing.T) {
	y := newYard(t, fires)
	p := y.join("Ann", bad)
	var requests []*netsync.Request
	for range 10 {
		for range 5 {
			requests = append(requests, p.Request(placeFire{3, 3}))
		}
		y.Run(500 * time.Millisecond)
	}
	granted, reasons := map[ecs.Entity]bool{}, map[string]int{}
	for _, request := range requests {
		y.until("the answer comes", request.Done)
		reply, err := request.Result()
		if err != nil {
			reasons[err.Error()]++
			continue
		}
		spawned := reply.(systems.Spawned)
		if placed := ecs.Get[components.Placed](p.World(), spawned.Entity); placed == nil || placed.By != p.PeerID() {
			t.Fatalf("the reply names %v, which is %+v", spawned.Entity, placed)
		}
		granted[spawned.Entity] = true
	}
	if len(granted) != 3 || count[components.Placed](y.World()) != 3 {
		t.Fatalf("%d were granted and %d exist", len(granted), count[components.Placed](y.World()))
	}
	said := strings.Join(slices.Sorted(maps.Keys(reasons)), "; ")
	if len(reasons) != 2 || !strings.Contains(said, "campfire limit of 3") || !strings.Contains(said, netsync.ErrRateLimited.Error()) {
		t.Fatalf("the reasons are %v", reasons)
	}
}

func TestSpawnQuotaIsEachPeersOwn(t *testing.T) {
	y := newYard(t, fires)
	ann, bob := y.join("Ann", direct), y.join("Bob", direct)
	ann.refused(nothing, placeFire{9, 9}, "out of reach")
	for range 3 {
		ann.must(nothing, placeFire{3, 3})
	}
	ann.refused(nothing, placeFire{3, 3}, "limit")
	for e := range ecs.Each[components.Placed](y.World()) {
		y.World().Despawn(e)
		break
	}
	y.steps(30)
	ann.must(nothing, placeFire{3, 3})
	bob.must(nothing, placeFire{3, 3})
	ann.Close()
	y.until("only Bob's is left", func() bool { return count[components.Placed](y.World()) == 1 })
}
