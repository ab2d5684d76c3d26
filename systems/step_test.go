package systems_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/systems"
)

var nan, inf = float32(math.NaN()), float32(math.Inf(1))

func near(a, b, tolerance float32) bool { return a >= b-tolerance && a <= b+tolerance }

func wallsOf(m *systems.Map) func(x, y int) bool {
	return func(x, y int) bool { return m.Tiles.At(x, y) == components.WallTile }
}

func TestBodySlidesAlongWall(t *testing.T) {
	walls := wallsOf(mustParse(t, yardText(t)))
	at := components.Position{X: 1.5, Y: 1.5}
	for range 30 {
		velocity := components.Velocity{X: 3, Y: -3}
		systems.StepBody(&at, &velocity, 0.3, 1.0/30, walls)
		if at.X > 2 && velocity != (components.Velocity{X: 3}) {
			t.Fatalf("against the wall, the velocity is %v", velocity)
		}
	}
	if !near(at.X, 4.5, 0.001) || !near(at.Y, 1.31, 0.01) {
		t.Fatalf("the body ended at %v", at)
	}
}

// The rooms touch only at corners and across walls one tile thick.
func TestBodyNeverTunnels(t *testing.T) {
	m := mustParse(t, "....#..\n....#..\n...#...\n###....\n.......\n")
	inFirstRoom := func(x, y float32) bool { return x >= 0 && y >= 0 && y <= 3 && x <= 4 && (x <= 3 || y <= 2) }
	random := rand.New(rand.NewPCG(1, 2))
	for _, radius := range []float32{0, 0.3, 0.5, 0.9, -1, nan} {
		at, extent := components.Position{X: 1, Y: 1}, float32(0)
		if radius > 0 {
			extent = radius
		}
		for range 5000 {
			speed := float32(math.Pow(10, random.Float64()*float64(2+36*random.IntN(2))))
			velocity := components.Velocity{X: speed * (random.Float32()*2 - 1), Y: speed * float32(random.IntN(3)-1)}
			systems.StepBody(&at, &velocity, radius, 1.0/30, wallsOf(m))
			if !inFirstRoom(at.X-extent, at.Y-extent) || !inFirstRoom(at.X+extent, at.Y+extent) {
				t.Fatalf("a body of radius %v got to %v at speed %v", radius, at, speed)
			}
		}
	}
}

func TestFastBodyKeepsToItsLine(t *testing.T) {
	// Moving along X and then along Y would pass the pillar by.
	walls := wallsOf(mustParse(t, ".....\n.....\n..#..\n.....\n.....\n"))
	at, velocity := components.Position{X: 0.5, Y: 0.5}, components.Velocity{X: 4, Y: 4}
	systems.StepBody(&at, &velocity, 0.3, 1, walls)
	if at.X > 2 && at.Y > 2 {
		t.Fatalf("the body passed the pillar and is at %v", at)
	}
}

func TestBodyWalksOutOfWall(t *testing.T) {
	at, velocity := components.Position{X: 0.5, Y: 0.5}, components.Velocity{X: 2}
	systems.StepBody(&at, &velocity, 0.3, 1, wallsOf(mustParse(t, "#...")))
	if at.X != 2.5 {
		t.Fatalf("the body is at %v", at)
	}
}

func TestStepIgnoresVelocityThatIsNotFinite(t *testing.T) {
	for _, velocity := range []components.Velocity{{X: nan}, {X: 1, Y: inf}, {X: -inf, Y: nan}} {
		at := components.Position{X: 1, Y: 2}
		systems.StepBody(&at, &velocity, 0.3, 1.0/30, func(_, _ int) bool { return false })
		if at != (components.Position{X: 1, Y: 2}) || velocity != (components.Velocity{}) {
			t.Errorf("the body is at %v with velocity %v", at, velocity)
		}
	}
}

func TestSteeringIsNoFasterThanItsSpeed(t *testing.T) {
	for steer, want := range map[components.Steer]components.Velocity{
		{X: 0.5}:       {X: 2.5},
		{X: 30, Y: 40}: {X: 3, Y: 4},
		{X: inf}:       {},
		{X: 1, Y: nan}: {},
	} {
		if got := systems.SteerVelocity(steer, 5); !near(got.X, want.X, 1e-5) || !near(got.Y, want.Y, 1e-5) {
			t.Errorf("%v gives %v, want %v", steer, got, want)
		}
	}
}
