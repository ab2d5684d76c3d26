package systems_test

import (
	"slices"
	"testing"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/systems"
)

func TestLavaBurnsOnAfterLeaving(t *testing.T) {
	y := newYard(t, systems.Tune(systems.Rules{BurnSeconds: 2, BurnDamage: 10}))
	p := y.join("Ann", direct)
	y.put(p.body, inLava)
	y.Step()
	held := slices.Clone(get[components.Buffs](y, p.body).Active)
	y.steps(89)
	if now := get[components.Buffs](y, p.body).Active; !p.burning() || !slices.Equal(now, held) {
		t.Fatalf("standing in lava changed the buffs from %v to %v, which costs bytes", held, now)
	}
	y.put(p.body, start)
	y.steps(60)
	if !p.burning() {
		t.Fatal("the fire went out early")
	}
	y.Step()
	if points := get[components.Health](y, p.body).Points; p.burning() || !near(points, 50, 0.01) {
		t.Fatalf("after five seconds: burning %v, %v points", p.burning(), points)
	}
}

func TestWaterPutsFireOut(t *testing.T) {
	y := newYard(t)
	p := y.join("Ann", direct)
	y.put(p.body, inLava)
	y.Step()
	if !p.burning() {
		t.Fatal("lava does not burn")
	}
	y.put(p.body, inWater)
	y.Step()
	if p.burning() {
		t.Fatal("water left the fire burning")
	}
}

func TestBuffsStackByTheirRule(t *testing.T) {
	const haste components.BuffKind = "haste"
	for rule, want := range map[systems.Stacking]struct {
		strength    float32
		count, last int
	}{
		systems.Refresh:   {3, 1, 11},
		systems.Extend:    {3, 1, 20},
		systems.Intensify: {5, 1, 11},
		systems.Separate:  {5, 2, 11},
	} {
		y := newYard(t)
		target, source := y.spawn(components.Buffs{}), y.spawn()
		for _, strength := range []float32{3, 2} {
			ecs.Post(y.World(), systems.ApplyBuff{Target: target, Kind: haste, Ticks: 10, Strength: strength, Source: source, Stacking: rule})
			y.Step()
		}
		buffs := get[components.Buffs](y, target)
		if buffs.Strength(haste) != want.strength || len(buffs.Active) != want.count || buffs.Find(haste).Source != source {
			t.Errorf("rule %d gives %+v, want %+v", rule, buffs, want)
		}
		ticks := 1
		for ; buffs.Has(haste); ticks++ {
			y.Step()
		}
		if ticks != want.last {
			t.Errorf("rule %d lasts %d ticks, want %d", rule, ticks, want.last)
		}
	}
}

func TestBuffsAreBounded(t *testing.T) {
	y := newYard(t)
	target := y.spawn(components.Buffs{})
	for i := range uint32(100) {
		ecs.Post(y.World(), systems.ApplyBuff{Target: target, Kind: "poison", Ticks: 10 + i, Strength: float32(i), Stacking: systems.Separate})
	}
	ecs.Post(y.World(), systems.ApplyBuff{Target: target, Kind: "poison", Ticks: 500, Strength: nan})
	y.Step()
	if active := get[components.Buffs](y, target).Active; len(active) != systems.MaxBuffs || active[0].Strength != 100-systems.MaxBuffs {
		t.Fatalf("got %+v", active)
	}
}

func TestDeathComesOnceAndNamesTheKiller(t *testing.T) {
	y := newYard(t)
	w, victim, killer := y.World(), y.spawn(components.Health{Points: 5, Max: 10}), y.spawn()
	ecs.Post(w, systems.Heal{Target: victim, Amount: 50})
	for _, amount := range []float32{nan, -5, 4} {
		ecs.Post(w, systems.Damage{Target: victim, Amount: amount})
	}
	y.Step()
	if health := *get[components.Health](y, victim); health != (components.Health{Points: 6, Max: 10}) {
		t.Fatalf("got %+v", health)
	}
	ecs.Post(w, systems.Damage{Target: victim, Source: killer, Amount: 7})
	ecs.Post(w, systems.Damage{Target: victim, Amount: 7})
	y.Step()
	if deaths := ecs.Events[systems.Died](w); !slices.Equal(deaths, []systems.Died{{Entity: victim, Killer: killer}}) {
		t.Fatalf("got %v", deaths)
	}
	ecs.Post(w, systems.Heal{Target: victim, Amount: 50})
	y.Step()
	if health := *get[components.Health](y, victim); health != (components.Health{Max: 10, Dead: true}) || len(ecs.Events[systems.Died](w)) > 0 {
		t.Fatalf("the dead changed: %+v", health)
	}
}
