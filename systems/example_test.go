package systems_test

import (
	"errors"
	"fmt"
	"strings"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/systems"
)

func Example() {
	level, err := systems.ParseMap(strings.NewReader("#####\n#S.^#\n#####\n"), systems.Legend{'S': components.FloorTile})
	if err != nil {
		panic(err)
	}
	home := level.Markers[0]

	_, err = netsync.NewGame(func(g *netsync.Game) {
		g.Start(func(w *ecs.World) { level.Spawn(w) })
		g.Use(systems.Standard, systems.Players(func(netsync.Joined) []any {
			return []any{
				components.Position{X: home.X, Y: home.Y}, components.Waypoint{X: home.X, Y: home.Y},
				components.Velocity{}, components.Steering{Speed: 5}, components.Collider{Radius: 0.3},
				components.Health{Points: 100, Max: 100}, components.InLiquid{}, components.Buffs{},
			}
		}))
	})
	fmt.Println(err)
	// Output: <nil>
}

func ExampleSpawner() {
	type PlaceCampfire struct{ X, Y float32 }

	campfires := systems.Spawner[PlaceCampfire]{
		Kind:  "campfire",
		Quota: 3,
		Build: func(*ecs.Setup) func(systems.SpawnRequest[PlaceCampfire]) ([]any, error) {
			return func(request systems.SpawnRequest[PlaceCampfire]) ([]any, error) {
				at := components.Position{X: request.Args.X, Y: request.Args.Y}
				if !request.At.Within(at, 3) {
					return nil, errors.New("that is out of reach")
				}
				return []any{at}, nil
			}
		},
	}
	_, err := netsync.NewGame(campfires.Use)
	fmt.Println(err)
	// Output: <nil>
}

func ExampleResetOnRespawn() {
	type Poison struct{ Doses int32 }
	type Mana struct{ Points float32 }

	_, err := netsync.NewGame(func(g *netsync.Game) {
		g.Use(systems.Respawns)
		g.Use(systems.ResetOnRespawn[Poison])
		g.Use(systems.OnRespawn(func(mana *Mana) { mana.Points = 100 }))
	})
	fmt.Println(err)
	// Output: <nil>
}
