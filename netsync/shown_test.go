package netsync_test

import (
	"math"
	"testing"
	"time"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

type Facing struct {
	Radians float32 `net:"angle"`
}

type Thud struct{ Tick uint64 }

// watch returns a player who draws one entity at 60 frames a second.
func watch(t *testing.T, link nettest.Link, define func(*netsync.Game)) (sim *nettest.Sim, p *nettest.Player, e, copied ecs.Entity) {
	t.Helper()
	sim = nettest.New(t, func(g *netsync.Game) {
		netsync.Replicate[position](g, netsync.Interpolated)
		netsync.Replicate[Facing](g, netsync.Interpolated)
		netsync.Replicate[Counter](g)
		if define != nil {
			define(g)
		}
	})
	p = sim.JoinWith(nettest.PlayerConfig{Link: link, Frame: frame60})
	e = sim.World().Spawn(ghost{}, position{}, Facing{})
	sim.Run(3 * time.Second)
	return sim, p, e, copyOn(t, sim, p, e)
}

func drift(sim *nettest.Sim, e ecs.Entity, ticks int) {
	for range ticks {
		ecs.Get[position](sim.World(), e).X += 0.167
		sim.Step()
	}
}

func shownX(p *nettest.Player, e ecs.Entity) float32 {
	shown, _ := netsync.Shown[position](p.Client, e)
	return shown.X
}

func TestInterpolationIsSmooth(t *testing.T) {
	sim, p, e, copied := watch(t, farLink, nil)
	drift(sim, e, 30)
	frames, stalls, last := 0, 0, shownX(p, copied)
	p.OnFrame = func() {
		x := shownX(p, copied)
		switch step := x - last; {
		case step < 0 || step > 0.167:
			t.Errorf("frame %d stepped by %v", frames, step)
		case step < 0.02:
			stalls++
		}
		frames, last = frames+1, x
	}
	drift(sim, e, 1800)
	t.Logf("%d stalls in %d frames, %v behind", stalls, frames, p.Stats().InterpolationDelay)
	if stalls*100 >= frames {
		t.Errorf("%d of %d frames stalled", stalls, frames)
	}
}

func TestInterpolationDelayFollowsJitter(t *testing.T) {
	sim, p, _, _ := watch(t, nettest.Link{RTT: 100 * time.Millisecond}, nil)
	behind := func(jitter time.Duration) float64 {
		p.SetLink(nettest.Link{RTT: 100 * time.Millisecond, Jitter: jitter})
		sim.Run(10 * time.Second)
		return float64(sim.World().Tick()) - p.ShownTick()
	}
	if calm, rough, again := behind(0), behind(150*time.Millisecond), behind(0); rough < calm+3 || again > calm+0.5 {
		t.Errorf("ticks behind: %.1f, then %.1f with jitter, then %.1f", calm, rough, again)
	}
}

func TestRestingGhostDoesNotDriftEarly(t *testing.T) {
	sim, p, e, copied := watch(t, nettest.Link{RTT: 200 * time.Millisecond}, nil)
	restedUntil := float64(sim.World().Tick())
	p.OnFrame = func() {
		want := 0.167 * max(p.ShownTick()-restedUntil, 0)
		if x := shownX(p, copied); math.Abs(float64(x)-want) > 0.011 {
			t.Errorf("%.2f ticks into the move it is shown at %v, want %v", p.ShownTick()-restedUntil, x, want)
		}
	}
	drift(sim, e, 20)
	if shownX(p, copied) < 2 {
		t.Error("it never moved")
	}
}

func TestExtrapolationIsBounded(t *testing.T) {
	sim, p, e, copied := watch(t, nettest.Link{}, nil)
	drift(sim, e, 30)
	p.SetLink(nettest.Link{Loss: 1})
	drift(sim, e, 30)
	if past := shownX(p, copied) - ecs.Get[position](p.World(), copied).X; past < 0.167 || past > 0.55 {
		t.Errorf("it carried on for %v m", past)
	}
}

func TestAnglesTurnTheShortWay(t *testing.T) {
	sim, p, e, copied := watch(t, farLink, nil)
	between := 0
	p.OnFrame = func() {
		shown, _ := netsync.Shown[Facing](p.Client, copied)
		sine, cosine := math.Sincos(float64(shown.Radians))
		if cosine < 0.3 {
			t.Errorf("it faced %v", shown.Radians)
		}
		if math.Abs(sine) < 0.15 {
			between++
		}
	}
	for i := range 60 {
		ecs.Get[Facing](sim.World(), e).Radians = float32(i/3%2)*0.4 - 0.2
		sim.Step()
	}
	if between < 30 {
		t.Errorf("only %d frames were between the two angles", between)
	}
}

func TestLostTeleportIsShownAsAJump(t *testing.T) {
	sim, p, e, copied := watch(t, nettest.Link{RTT: 200 * time.Millisecond}, nil)
	p.OnFrame = func() {
		if x := shownX(p, copied); x > 10 && x < 500 || x > 510 {
			t.Errorf("it was shown at %v", x)
		}
	}
	drift(sim, e, 10)
	*ecs.Get[position](sim.World(), e) = position{X: 500, Jumps: 1}
	p.SetLink(nettest.Link{RTT: 200 * time.Millisecond, Loss: 1})
	drift(sim, e, 2)
	p.SetLink(nettest.Link{RTT: 200 * time.Millisecond})
	drift(sim, e, 30)
	if shownX(p, copied) < 500 {
		t.Error("it never arrived")
	}
}

func TestInterpolatedCallPlaysWithItsCause(t *testing.T) {
	var target ecs.Entity
	sim, p, e, _ := watch(t, nettest.Link{RTT: 200 * time.Millisecond}, func(g *netsync.Game) {
		netsync.ToClient[Thud](g, netsync.ReliableOrdered, netsync.Interpolated)
		g.Add(ecs.NewSystem("thud", func(s *ecs.Setup) ecs.Run {
			out := netsync.Send[Thud](s)
			return func(t ecs.Tick) {
				if !target.IsZero() {
					out.On(target, netsync.Everyone(), Thud{t.Number})
					target = ecs.Entity{}
				}
			}
		}))
	})
	var late []float64
	netsync.Handle(p.Client, func(call netsync.Call[Thud]) {
		if late = append(late, p.ShownTick()-float64(call.Args.Tick)); !p.World().Alive(call.Entity) {
			t.Error("the call ran after its entity's departure")
		}
	})
	target = e
	sim.Run(time.Second)
	if len(late) != 1 || late[0] < 0 || late[0] > 0.6 {
		t.Fatalf("it ran %v ticks after its tick was shown", late)
	}
	target = e
	sim.Step()
	sim.World().Despawn(e)
	if sim.Run(time.Second); len(late) != 2 {
		t.Errorf("%d calls ran, want 2", len(late))
	}
}

type Aim struct {
	X, Y float32 `net:"step=0.01"`
	Fire bool
}

func TestLagCompensatedHit(t *testing.T) {
	const reach = 0.25
	var target ecs.Entity
	var shots, rewound, plain int
	hits := func(aim Aim, at position) int {
		if math.Hypot(float64(aim.X-at.X), float64(aim.Y-at.Y)) < reach {
			return 1
		}
		return 0
	}
	sim, p, e, copied := watch(t, farLink, func(g *netsync.Game) {
		netsync.Input[Aim](g)
		g.Add(ecs.NewSystem("attack", func(s *ecs.Setup) ecs.Run {
			aims, past, places := netsync.ReadInput[Aim](s), netsync.Rewind[position](s), ecs.Read[position](s)
			held := ecs.Local[bool](s)
			return func(ecs.Tick) {
				aim := aims.Of(1)
				if aim.Fire && !*held {
					seen, _ := past.Seen(1, target)
					rewound, plain = rewound+hits(aim, seen), plain+hits(aim, *places.Must(target))
				}
				*held = aim.Fire
			}
		}))
	})
	target = e
	frames, aim := 0, Aim{}
	p.OnFrame = func() {
		if frames++; frames%13 == 0 && shots < 1000 {
			shown, _ := netsync.Shown[position](p.Client, copied)
			aim, shots = Aim{shown.X, shown.Y, true}, shots+1
		} else if frames%13 == 2 {
			aim.Fire = false
		}
		p.SetInput(aim)
	}
	for tick := range 6600 {
		sine, cosine := math.Sincos(float64(tick) / 20) // 6 m/s round a circle
		*ecs.Get[position](sim.World(), e) = position{X: 4 * float32(cosine), Y: 4 * float32(sine)}
		switch tick % 9 { // gaining and losing a component must not lose the history
		case 0:
			sim.World().Add(e, Counter{})
		case 4:
			sim.World().Remove(e, Counter{})
		}
		sim.Step()
	}
	t.Logf("of %d shots, %d hit with compensation and %d without", shots, rewound, plain)
	if shots != 1000 || rewound < 990 || plain > 200 {
		t.Errorf("of %d shots, %d hit with compensation and %d without", shots, rewound, plain)
	}
}

func TestCallIsLagCompensatedAtAnyTickRate(t *testing.T) {
	for _, rate := range []int{30, 128} {
		var target ecs.Entity
		var shots, hits int
		sim, p, e, copied := watch(t, farLink, func(g *netsync.Game) {
			g.TickRate, g.MaxRewind = rate, time.Second // a lost call comes a round trip late
			netsync.ToServer[Aim](g, netsync.ReliableUnordered, netsync.Interpolated)
			g.Add(ecs.NewSystem("attack", func(s *ecs.Setup) ecs.Run {
				aims, past := netsync.Receive[Aim](s), netsync.Rewind[position](s)
				return func(ecs.Tick) {
					for aim := range aims.All() {
						seen, _ := past.Ago(aim.ViewLag, aim.From, target)
						if shots++; seen.Within(position{X: aim.Args.X, Y: aim.Args.Y}, 0.25) {
							hits++
						}
					}
				}
			}))
		})
		target = e
		frames := 0
		p.OnFrame = func() {
			if frames++; frames%13 == 0 {
				shown, _ := netsync.Shown[position](p.Client, copied)
				_ = p.Call(Aim{shown.X, shown.Y, true})
			}
		}
		for tick := range 60 * rate {
			sine, cosine := math.Sincos(1.5 * float64(tick) / float64(rate)) // 6 m/s round a circle
			*ecs.Get[position](sim.World(), e) = position{X: 4 * float32(cosine), Y: 4 * float32(sine)}
			sim.Step()
		}
		if t.Logf("at %d Hz, %d of %d hit", rate, hits, shots); shots < 270 || hits < shots*99/100 {
			t.Errorf("too few hit at %d Hz", rate)
		}
	}
}

func TestRewindIsCapped(t *testing.T) {
	var target ecs.Entity
	var behind float32
	sim, _, e, _ := watch(t, nettest.Link{RTT: 700 * time.Millisecond}, func(g *netsync.Game) {
		g.MaxRewind = 200 * time.Millisecond
		netsync.Input[Aim](g)
		g.Add(ecs.NewSystem("look", func(s *ecs.Setup) ecs.Run {
			past, places := netsync.Rewind[position](s), ecs.Read[position](s)
			return func(ecs.Tick) {
				if seen, ok := past.Seen(1, target); ok {
					behind = places.Must(target).X - seen.X
				}
			}
		}))
	})
	target = e
	if drift(sim, e, 60); math.Abs(float64(behind)-6*0.167) > 0.02 {
		t.Errorf("it was seen %v m back, want six ticks' worth", behind)
	}
}
