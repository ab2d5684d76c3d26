package ecs_test

import (
	"slices"
	"testing"

	"github.com/haunt/haunt/ecs"
)

func TestDeferredSpawnsIgnoreRunOrder(t *testing.T) {
	run := func(order ...ecs.Label) *ecs.World {
		w := newWorld()
		spawner := func(name ecs.Label, n int) *ecs.System {
			return commanding(name, func(c *ecs.Commands) {
				for i := range n {
					if e := c.Spawn(Name{string(name)}); i%2 == 1 {
						c.Despawn(e)
					}
				}
			})
		}
		s := schedule(t, w, spawner("a", 1), spawner("b", 5), spawner("c", 2))
		if err := s.Reorder(order); err != nil {
			t.Fatal(err)
		}
		for range 10 {
			s.Step()
		}
		return w
	}
	a, b := run("a", "b", "c"), run("c", "a", "b")
	if d := ecs.Diff(a, b); d != nil || a.Len() != 50 || !slices.Equal(a.Entities(), b.Entities()) {
		t.Errorf("%v and %v differ: %v", a.Entities(), b.Entities(), d)
	}
}

func TestCommandsApplyAtTheEndOfTheStageByName(t *testing.T) {
	w := newWorld()
	e := w.Spawn(Health{0})
	var seen []Health
	look := func(*ecs.Commands) { seen = append(seen, *ecs.Get[Health](w, e)) }
	schedule(t, w,
		commanding("b", func(c *ecs.Commands) { c.Add(e, Health{2}) }),
		commanding("a", func(c *ecs.Commands) { c.Add(e, Health{1}) }, ecs.After("b")),
		commanding("same stage", look, ecs.After("a")),
		commanding("next stage", look, ecs.In(ecs.Simulate)),
	).Step()
	wantPrinted(t, seen, "[{0} {2}]")
}

func TestCommandsOnDeadEntitiesDoNothing(t *testing.T) {
	w := newWorld()
	dead := w.Spawn()
	w.Despawn(dead)
	heir, doomed := w.Spawn(Health{1}), w.Spawn()
	schedule(t, w, commanding("late", func(c *ecs.Commands) {
		c.Despawn(doomed)
		for _, e := range []ecs.Entity{dead, doomed, {}} {
			c.Add(e, Tag{})
			c.Remove(e, Health{})
			c.Despawn(e)
		}
	})).Step()
	wantPrinted(t, []any{w.Len(), ecs.Has[Health](w, heir), ecs.Has[Tag](w, heir)}, "[1 true false]")
}

func TestExclusiveSystemSpawnsWhileSpawnsAreQueued(t *testing.T) {
	w := newWorld()
	old := w.Spawn()
	var ids []ecs.Entity
	schedule(t, w,
		commanding("a", func(c *ecs.Commands) { ids = append(ids, c.Spawn(Health{0})) }),
		ecs.NewSystem("b", func(s *ecs.Setup) ecs.Run {
			w, c := s.Exclusive(), s.Commands()
			return func(ecs.Tick) {
				w.Despawn(old)
				ids = append(ids, c.Spawn(Health{1}), w.Spawn(Health{2}), c.Spawn(Health{3}))
			}
		}, ecs.After("a")),
	).Step()
	for i, e := range ids {
		if health := ecs.Get[Health](w, e); health == nil || int(health.Points) != i {
			t.Errorf("spawn %d, %v, has %v", i, e, health)
		}
	}
}
