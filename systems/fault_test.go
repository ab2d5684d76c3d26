package systems_test

import (
	"math"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
	"github.com/haunt/haunt/systems"
)

func TestPhysicsReportsANaNOnce(t *testing.T) {
	var log strings.Builder
	sim := nettest.NewWith(t, systems.Physics, netsync.ServerConfig{Logger: zerolog.New(&log)})
	body := sim.World().Spawn(components.NetGhost{}, start, components.Velocity{})
	for range 3 {
		ecs.Get[components.Position](sim.World(), body).X = float32(math.NaN())
		sim.Step()
	}
	if strings.Count(log.String(), "\n") != 1 || !strings.Contains(log.String(), body.String()) {
		t.Errorf("the log: %s", log.String())
	}
}
