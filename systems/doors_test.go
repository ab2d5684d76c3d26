package systems_test

import (
	"math"
	"testing"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/systems"
)

var (
	westOfDoor = components.Position{X: 6.5, Y: 3.5}
	eastOfDoor = components.Position{X: 8.5, Y: 3.5}
)

func doorYard(t *testing.T, door components.Door) (*yard, *player, ecs.Entity) {
	t.Helper()
	y := newYard(t)
	p := y.join("Ann", direct)
	y.put(p.body, westOfDoor)
	door.AlongY = true
	return y, p, y.spawn(doorway, door, components.NetGhost{Static: true})
}

func TestLateJoinerSeesOpenDoor(t *testing.T) {
	y, p, door := doorYard(t, components.Door{Speed: 0.5})
	p.must(door, systems.UseDoor{Action: systems.OpenDoor})
	y.steps(15)
	midway := y.join("Bob", slow)
	if got, real := seen[components.Door](midway, door), get[components.Door](y, door); !got.Open || got.Offset < 0.2 || !near(got.Offset, real.Offset, 0.15) || real.Rate == 0 {
		t.Fatalf("in mid-swing the joiner sees %+v, and the server has %+v", got, real)
	}
	y.steps(120)
	late := y.join("Eve", bad)
	if got := seen[components.Door](late, door); !got.Open || !got.Passable || !near(got.Offset, math.Pi/2, 0.01) {
		t.Fatalf("the late joiner sees %+v", got)
	}
	y.steps(30)
	y.AssertConverged()
}

func TestClosedDoorBlocksAndOpenDoorDoesNot(t *testing.T) {
	y, p, door := doorYard(t, components.Door{Kind: components.Sliding})
	p.walk(1, 0, 20)
	if at := p.at(); at.X > 6.7 {
		t.Fatalf("the player is at %v, in the closed door", at)
	}
	p.must(door, systems.UseDoor{})
	p.walk(1, 0, 20)
	if at := p.at(); at.X < 8 || get[components.Door](y, door).Offset != 1 {
		t.Fatalf("the player is at %v, and the door is %+v", at, get[components.Door](y, door))
	}
}

func TestDoorSwingsAwayFromItsUser(t *testing.T) {
	for side, want := range map[components.Position]float32{westOfDoor: 2, eastOfDoor: -2} {
		y, p, door := doorYard(t, components.Door{Range: 2})
		y.put(p.body, side)
		p.must(door, systems.UseDoor{})
		y.steps(60)
		if got := get[components.Door](y, door).Offset; got != want {
			t.Errorf("used from %v it opens to %v, want %v", side, got, want)
		}
	}
}

func TestDoorKeepsToSpeedAndAcceleration(t *testing.T) {
	y, _, door := doorYard(t, components.Door{Kind: components.Sliding, Range: 3, Speed: 1, Acceleration: 1, Open: true})
	var before components.Door
	ticks := 0
	for ; before.Offset != 3 && ticks < 300; ticks++ {
		y.Step()
		now := *get[components.Door](y, door)
		if stopped := now.Offset == 3 && before.Rate < 0.4; now.Rate > 1 || now.Offset < before.Offset || (!stopped && !near(now.Rate, before.Rate, 0.034)) {
			t.Fatalf("the door went from %+v to %+v", before, now)
		}
		before = now
	}
	if !near(float32(ticks)/30, 4, 0.3) {
		t.Fatalf("opening took %d ticks, not about four seconds", ticks)
	}
}

func TestDoorRequestsAreChecked(t *testing.T) {
	y, p, door := doorYard(t, components.Door{Locked: true})
	before := *get[components.Door](y, door)
	p.must(door, systems.UseDoor{Action: systems.CloseDoor})
	p.refused(door, systems.UseDoor{Action: systems.OpenDoor}, "locked")
	p.refused(door, systems.UseDoor{Action: 9}, "can only be")
	p.refused(p.body, systems.UseDoor{}, "Door")
	y.put(p.body, start)
	p.refused(door, systems.UseDoor{}, "too far")
	if now := *get[components.Door](y, door); now != before {
		t.Fatalf("the door changed to %+v", now)
	}
}

func TestClosingDoorTrapsNobody(t *testing.T) {
	y, p, door := doorYard(t, components.Door{Open: true})
	y.steps(30)
	y.put(p.body, components.Position{X: 6.8, Y: 3.5}) // only its edge is in the doorway
	p.must(door, systems.UseDoor{Action: systems.CloseDoor})
	for range 60 {
		if y.Step(); !get[components.Door](y, door).Passable {
			t.Fatal("the door shut on the player")
		}
	}
	y.put(p.body, westOfDoor)
	p.must(door, systems.UseDoor{})
	y.steps(60)
	if got := get[components.Door](y, door); got.Passable || got.Offset != 0 {
		t.Fatalf("with the doorway clear the door is %+v", got)
	}
}

func TestClosedDoorKeepsMountsAndLootOutOfReach(t *testing.T) {
	y, p, door := doorYard(t, components.Door{})
	mount, corpse := y.spawn(eastOfDoor, components.Mount{Reach: 3}), y.corpse("Chest", eastOfDoor, 5)
	p.refused(corpse, systems.BeginLoot{}, "in the way")
	p.refused(mount, systems.Ride{}, "in the way")
	get[components.Door](y, door).Open = true
	y.until("the door is open", func() bool { return get[components.Door](y, door).Passable })
	p.must(corpse, systems.BeginLoot{})
	p.must(mount, systems.Ride{})
}
