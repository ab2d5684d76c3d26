package systems

import (
	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

// Movement lets players walk: a body with Steering follows its owner's Steer input. It is
// predicted, and includes Physics.
func Movement(g *netsync.Game) {
	netsync.Input[components.Steer](g)
	g.Use(Physics, useSpeed)
	g.Predict(steeringSystem)
}

var steeringSystem = stock(ecs.Input, SteeringLabel, func(s *ecs.Setup) ecs.Run {
	input, speeds := netsync.ReadInput[components.Steer](s), readSpeeds(s)
	ghosts, velocities := ecs.Read[components.NetGhost](s), ecs.Write[components.Velocity](s)
	bodies := s.Query(ghosts, velocities, speeds.steerings)
	return func(ecs.Tick) {
		for row := range bodies.Rows() {
			*velocities.At(row) = SteerVelocity(input.Of(ghosts.At(row).Owner), speeds.of(row.Entity()))
		}
	}
})

// speeds is the one rule for how fast a body may go, for steering and for checking reports.
type speeds struct {
	steerings ecs.Reader[components.Steering]
	ridings   ecs.Reader[components.Riding]
	healths   ecs.Reader[components.Health]
}

func useSpeed(g *netsync.Game) {
	g.Use(private[components.Steering], shared[components.Health])
	netsync.Replicate[components.Riding](g)
}

func readSpeeds(s *ecs.Setup) speeds {
	return speeds{ecs.Read[components.Steering](s), ecs.Read[components.Riding](s), ecs.Read[components.Health](s)}
}

func (s speeds) of(body ecs.Entity) float32 {
	if isDead(s.healths.Get(body)) {
		return 0
	}
	if riding := s.ridings.Get(body); riding != nil {
		return orDefault(riding.Speed, 0)
	}
	if steering := s.steerings.Get(body); steering != nil {
		return orDefault(steering.Speed, 0)
	}
	return 0
}
