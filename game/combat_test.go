package game

import (
	"testing"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

func TestMonsterChasesDiesAndReturns(t *testing.T) {
	v := enter(t, "@.......k.", nettest.Link{})
	skeleton, _ := first[Monster](v.World())
	of[components.Position](v).Force(3.5, 0.5)
	v.RunUntil(func() bool { return of[components.Health](v).Points < heroHealth })

	v.player.SetInput(Fight{AimX: -1, Sword: true})
	v.Run(time.Second)
	if health := ecs.Get[components.Health](v.World(), skeleton); health.Points < health.Max {
		t.Fatal("a sword hit what was behind the hero")
	}
	v.player.SetInput(Fight{AimX: 1, Sword: true})
	v.RunUntil(func() bool { return count[components.Corpse](v.World()) == 1 })
	v.Run(10 * time.Second)
	if count[Monster](v.World()) != 0 {
		t.Fatal("the lair was refilled too soon")
	}
	v.RunUntil(func() bool { return count[Monster](v.World()) == 1 })
}

func TestMonstersLeaveSomeHeroesAlone(t *testing.T) {
	for name, c := range map[string]struct {
		plan string
		x    float32
		hurt bool
	}{
		"in the open":     {"@.....k", 3.5, true},
		"on the waypoint": {"@...k..", 0.5, false},
		"behind a wall":   {"@...#.k", 3.5, false},
		"behind a door":   {"@...D.k", 3.5, false},
		"across lava":     {"@...^.k", 3.5, false},
		"from an imp":     {"@...^.i", 3.5, true},
	} {
		v := enter(t, c.plan, nettest.Link{})
		of[components.Position](v).Force(c.x, 0.5)
		v.Run(4 * time.Second)
		if hurt := of[components.Health](v).Points < heroHealth; hurt != c.hurt {
			t.Errorf("%s: hurt is %v", name, hurt)
		}
	}
}

func TestBoltIsShownAtOnceAndBurnsItsTarget(t *testing.T) {
	v := enter(t, "@.......k", nettest.Link{RTT: 200 * time.Millisecond})
	v.Run(2 * time.Second)
	v.player.SetInput(Fight{AimX: 1, Fire: true})
	v.Step()
	v.player.SetInput(Fight{AimX: 1})
	if mine, theirs := count[Bolt](v.player.World()), count[Bolt](v.World()); mine != 1 || theirs != 0 {
		t.Fatalf("a tick after the key, the client has %d bolts and the server %d", mine, theirs)
	}
	skeleton, _ := first[Monster](v.World())
	v.RunUntil(func() bool {
		if n := count[Bolt](v.player.World()); n > 1 {
			t.Fatalf("the client shows %d bolts", n)
		}
		return ecs.Get[components.Buffs](v.World(), skeleton).Has(components.Burning)
	})
	v.RunUntil(func() bool { return count[Bolt](v.player.World()) == 0 })
}

func TestBoltStopsAtAWall(t *testing.T) {
	v := enter(t, "@..#.k", nettest.Link{})
	v.player.SetInput(Fight{AimX: 1, Fire: true})
	v.RunUntil(func() bool { return count[Bolt](v.World()) == 1 })
	v.Run(3 * time.Second)
	skeleton, _ := first[Monster](v.World())
	if health := ecs.Get[components.Health](v.World(), skeleton); health == nil || health.Points < health.Max {
		t.Fatal("a bolt went through a wall")
	}
}

func TestSwordHitsWhereThePlayerSawTheMonster(t *testing.T) {
	v := enter(t, "..........@..........k", nettest.Link{RTT: 200 * time.Millisecond})
	skeleton, _ := first[Monster](v.World())
	v.World().Remove(skeleton, Hunt{})
	v.World().Add(skeleton, components.Velocity{})
	v.Run(3 * time.Second)
	v.World().Add(skeleton, components.Velocity{X: -7})
	ghost, _ := first[Monster](v.player.World())
	hero := *of[components.Position](v)

	v.RunUntil(func() bool {
		shown, _ := netsync.Shown[components.Position](v.player.Client, ghost)
		return shown.X < hero.X+1.3
	})
	v.player.SetInput(Fight{AimX: 1, Sword: true})
	v.RunUntil(func() bool { return of[Pose](v).Blows == 1 })
	if x := ecs.Get[components.Position](v.World(), skeleton).X; x > hero.X-2*heroRadius {
		t.Fatalf("the monster is at %v, so the blow would hit without compensation too", x)
	}
	if health := ecs.Get[components.Health](v.World(), skeleton); health.Points != health.Max-swordDamage {
		t.Fatalf("the monster has %v of %v points", health.Points, health.Max)
	}
}

func TestWalkingAndFightingNeedNoRollback(t *testing.T) {
	v := enter(t, "..#.....\n.@...#..\n........", nettest.Link{RTT: 200 * time.Millisecond})
	v.Run(2 * time.Second)
	before := v.player.Stats().Rollbacks
	for _, way := range []vector{{1, 0}, {0.7, -0.4}, {-1, 0.1}, {1, -1}, {-0.3, 0}} {
		v.player.SetInput(components.Steer{X: way.x, Y: way.y})
		v.player.SetInput(Fight{AimX: way.x, AimY: way.y, Sword: true, Fire: true})
		v.Run(time.Second)
	}
	if n := v.player.Stats().Rollbacks - before; n != 0 || of[Pose](v).Blows == 0 {
		t.Fatalf("%d rollbacks in %d blows", n, of[Pose](v).Blows)
	}
}
