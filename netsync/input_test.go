package netsync_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/internal/input"
	"github.com/haunt/haunt/netsync/nettest"
)

// recordInput appends the first peer's input to a list in each tick.
func recordInput[T any](into *[]T) func(*netsync.Game) {
	return func(g *netsync.Game) {
		netsync.Input[T](g)
		g.Add(ecs.NewSystem("record.input", func(s *ecs.Setup) ecs.Run {
			input := netsync.ReadInput[T](s)
			return func(ecs.Tick) { *into = append(*into, input.Of(1)) }
		}))
	}
}

func presses(applied []Keys) (count int) {
	for i := 1; i < len(applied); i++ {
		if applied[i].Fire && !applied[i-1].Fire {
			count++
		}
	}
	return count
}

func TestFastClockGainsNoInputs(t *testing.T) {
	for _, drift := range []float64{0, 0.01, 1} {
		var applied []Keys
		sim := nettest.New(t, recordInput(&applied))
		p := sim.JoinWith(nettest.PlayerConfig{Link: wan(), Drift: drift, Frame: 5 * time.Millisecond})
		p.SetInput(Keys{X: 5})
		sim.Run(time.Second)
		applied = nil
		sim.Run(10 * time.Second)
		var distance float32
		for _, keys := range applied {
			distance += keys.X
		}
		if distance > 300 || drift < 1 && distance != 300 {
			t.Errorf("with a drift of %v it went %v steps in 300 ticks", drift, distance)
		}
	}
}

func TestReleaseSurvivesTheLossOfItsDatagram(t *testing.T) {
	var applied []Keys
	sim := nettest.New(t, recordInput(&applied))
	p := sim.Join(wan())
	p.SetInput(Keys{X: 1, Fire: true})
	sim.Run(time.Second)
	p.SetInput(Keys{X: 1})
	p.SetLinks(blackout(), wan())
	sim.Step()
	releasedAt := p.InputTick()
	p.SetLink(wan())
	sim.Run(time.Second)
	same(t, "the input in the tick before", applied[releasedAt-2], Keys{X: 1, Fire: true})
	same(t, "the input in the tick after", applied[releasedAt], Keys{X: 1})
}

func TestMissingInputRepeatsThenGoesNeutral(t *testing.T) {
	var applied []Keys
	sim := nettest.New(t, recordInput(&applied))
	p := sim.Join(wan())
	held := Keys{X: -1, Fire: true}
	p.SetInput(held)
	sim.Run(time.Second)
	p.SetLink(blackout())
	last := p.InputTick()
	sim.Run(time.Second)
	same(t, "the inputs after the last", applied[last:last+9], append(slices.Repeat([]Keys{held}, 6), Keys{}, Keys{}, Keys{}))
	p.SetLink(wan())
	sim.Run(time.Second)
	same(t, "the input once it is back", applied[len(applied)-1], held)
}

func TestNoPressIsMissed(t *testing.T) {
	for seed := range uint64(5) {
		var applied []Keys
		sim := nettest.NewWith(t, recordInput(&applied), netsync.ServerConfig{Seed: seed})
		p := sim.Join(hostileWeather())
		const count = 60
		for n := range count {
			if n%10 == 5 {
				p.SetLink(blackout())
			}
			p.SetInput(Keys{Fire: true}) // down and up again between two ticks
			p.SetInput(Keys{})
			sim.Run(300 * time.Millisecond)
			p.SetLink(hostileWeather())
			sim.Run(300 * time.Millisecond)
		}
		sim.Run(time.Second)
		same(t, "presses", presses(applied), count)
	}
}

func TestClientCannotGiveInputThatIsNotFinite(t *testing.T) {
	type Aim struct{ Pitch float32 }
	var applied []Aim
	var logged bytes.Buffer
	sim := nettest.NewWith(t, recordInput(&applied), netsync.ServerConfig{Logger: zerolog.New(&logged)})
	raw, _ := joinRaw(sim)
	sender := input.NewSender([]uint8{32, input.LagBits})
	for _, pitch := range []float64{2, math.NaN(), math.Inf(1), 3} {
		tick := sim.World().Tick() + 1
		sender.Put(tick, []uint32{math.Float32bits(float32(pitch)), 0})
		raw.send(sender.AppendMessage(nil, tick, 0))
		sim.Step()
	}
	same(t, "the inputs", applied[len(applied)-4:], []Aim{{2}, {0}, {0}, {3}})
	same(t, "reports", strings.Count(logged.String(), "input Aim was not finite"), 1)
}
