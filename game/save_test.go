package game

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

// A loaded room does not run Start, so a component that nobody marked for saves would be gone.
func TestSavedKeepHasEverything(t *testing.T) {
	level := mustLoad(t, Keep)
	sim := nettest.New(t, level.Define)
	bot := addBot(sim, nettest.Link{}, 1)
	sim.RunUntil(func() bool { return count[components.Corpse](sim.World()) > count[Treasure](sim.World()) })
	bot.Close()
	sim.Run(2 * time.Second)
	capture, err := sim.Server().Capture()
	if err != nil {
		t.Fatal(err)
	}
	saved, err := capture.Encode()
	if err != nil {
		t.Fatal(err)
	}
	loaded := nettest.NewWith(t, level.Define, netsync.ServerConfig{Saved: saved})
	sim.Run(5 * time.Second)
	loaded.Run(5 * time.Second)
	if want, got := census(sim.World()), census(loaded.World()); !slices.Equal(got, want) {
		t.Fatalf("the loaded keep has\n%s\nand the one that ran on has\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// census lists each entity's component types and position.
func census(w *ecs.World) (lines []string) {
	for _, e := range w.Entities() {
		line := fmt.Sprint(ecs.Get[components.Position](w, e))
		for _, component := range w.Components(e) {
			line += fmt.Sprintf(" %T", component)
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}
