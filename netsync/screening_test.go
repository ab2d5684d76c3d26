package netsync_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

func screenFair(t *testing.T, changes ...func(*netsync.Game)) (screening *netsync.Screening, sim, recorded *nettest.Sim, spectator *nettest.Player) {
	t.Helper()
	file, recorded := recordFair(t, fairAnd(whim(0, nil)), netsync.ServerConfig{NetIDsAfter: 1 << 40}, func(sim *nettest.Sim) {
		ada := visitFair(sim, nil, 1)
		visitFair(sim, nil, 2)
		sim.Run(4 * time.Second)
		ada.Close()
		sim.Run(8 * time.Second)
	})
	if len(changes) == 0 {
		changes = append(changes, whim(0, nil))
	}
	screening, err := netsync.NewScreening(mustOpen(t, file), fairWith(t, changes...))
	if err != nil {
		t.Fatal(err)
	}
	screening.SetPaused(true)
	sim = nettest.New(t, fairAnd(screening.Convert))
	spectator = sim.JoinWith(nettest.PlayerConfig{Define: defineFair, Frame: time.Second / 60, Link: nettest.Link{RTT: 20 * time.Millisecond}})
	return screening, sim, recorded, spectator
}

func TestSpectatorSeesTheRunAndCannotTouchIt(t *testing.T) {
	screening, sim, recorded, spectator := screenFair(t)
	w, cheers := spectator.World(), 0
	netsync.Handle(spectator.Client, func(call netsync.Call[Cheer]) {
		if by := call.Args.By; ecs.Has[Carousel](w, call.Entity) && (ecs.Has[Kite](w, by) || by.IsZero() && w.Len() == 2) { // One has left by then.
			cheers++
		}
	})
	meddler := visitFair(sim, nil, 9)
	sim.Run(time.Second)
	request := meddler.Request(Admire{})
	sim.RunUntil(request.Done)
	if _, err := request.Result(); err == nil || !strings.Contains(err.Error(), "this is a replay") {
		t.Errorf("a spectator's request: %v", err)
	}
	_ = screening.SetSpeed(3)
	screening.SetPaused(false)
	sim.RunUntil(func() bool { return screening.State().Paused })
	sim.Run(time.Second)
	if state := screening.State(); state.Err != nil || state.Tick != recorded.World().Tick() || cheers != int(ecs.Resource[Tally](recorded.World()).Calls) {
		t.Errorf("%+v, with %d cheers of %+v", state, cheers, ecs.Resource[Tally](recorded.World()))
	}
	if w.Len() != recorded.World().Len() || !firstWith[Tickets](w).IsZero() {
		t.Errorf("the spectator has:\n%s", w.Dump())
	}
	for e, ghost := range ecs.Each[components.NetGhost](recorded.World()) {
		seen, err := spectator.ByNetID(ghost.ID)
		if err != nil || math.Abs(float64(ecs.Get[Pony](w, seen).X-ecs.Get[Pony](recorded.World(), e).X)) > 0.001 {
			t.Fatalf("entity %v: %v\n%s", e, err, w.Dump())
		}
		if admirer := ecs.Get[Admirer](w, seen); admirer != nil && !ecs.Has[Carousel](w, admirer.Of) {
			t.Errorf("entity %v admires %v", e, admirer.Of)
		}
	}
}

func TestScreeningIsSmoothAtAnySpeed(t *testing.T) {
	screening, sim, _, spectator := screenFair(t)
	screening.SetPaused(false)
	for _, speed := range []float64{1, 0.125, 0.5, 1.5, 4} {
		if err := screening.SetSpeed(speed); err != nil {
			t.Fatal(err)
		}
		sim.Run(500 * time.Millisecond)
		var shown []float64
		spectator.OnFrame = func() {
			pony, _ := netsync.Shown[Pony](spectator.Client, firstWith[Carousel](spectator.World()))
			shown = append(shown, float64(pony.X))
		}
		sim.RunUntil(func() bool { return len(shown) >= 30 })
		for i := 1; i < len(shown); i++ { // The carousel goes 1 in a tick, and there are two frames in one.
			if step := shown[i] - shown[i-1]; math.Abs(step/(speed/2)-1) > 0.2 {
				t.Fatalf("at speed %v, frame %d moved by %v", speed, i, step)
			}
		}
	}
	for _, speed := range []float64{0, -1, 17, math.NaN()} {
		if screening.SetSpeed(speed) == nil {
			t.Errorf("a speed of %v was taken", speed)
		}
	}
}

func TestScreeningSeeksBothWays(t *testing.T) {
	screening, sim, recorded, spectator := screenFair(t)
	end, w := recorded.World().Tick(), spectator.World()
	for _, want := range []struct {
		asked, tick uint64
		entities    int
	}{{300, 300, 2}, {60, 60, 3}, {61, 61, 3}, {1 << 50, end, 2}, {200, 200, 2}, {0, 0, 1}} {
		screening.Seek(want.asked)
		sim.Run(500 * time.Millisecond)
		state, x := screening.State(), ecs.Get[Pony](w, firstWith[Carousel](w)).X
		if state.Tick != want.tick || state.Err != nil || x != float32(want.tick) || w.Len() != want.entities {
			t.Errorf("after seeking %d: %+v, with the carousel at %v among %d", want.asked, state, x, w.Len())
		}
	}
}

func TestScreeningGoesOnPastADivergenceAndSaysSo(t *testing.T) {
	screening, sim, _, _ := screenFair(t, whim(40, func(tally *Tally) { tally.Sum++ }))
	screening.SetPaused(false)
	sim.RunUntil(func() bool { return screening.State().Tick > 50 })
	wantDivergence(t, screening.State().Err, 39, 40)
}
