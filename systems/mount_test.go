package systems_test

import (
	"testing"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/systems"
)

func (y *yard) raft() ecs.Entity {
	return y.spawn(components.Position{X: 10.5, Y: 3.5}, components.Mount{Speed: 2})
}

func TestMountTakesOneRider(t *testing.T) {
	y := newYard(t)
	ann, bob, raft, other := y.join("Ann", direct), y.join("Bob", direct), y.raft(), y.raft()
	ann.refused(raft, systems.Ride{}, "too far")
	ann.refused(nothing, systems.Dismount{}, "not riding")
	y.put(ann.body, byLava)
	y.put(bob.body, byLava)
	ann.send(raft, systems.Ride{})
	ann.refused(other, systems.Ride{}, "already")
	bob.refused(raft, systems.Ride{}, "somebody else")
	ann.Close()
	y.steps(5)
	bob.must(raft, systems.Ride{})
}

func TestRideEnds(t *testing.T) {
	for name, end := range map[string]func(*player, ecs.Entity){
		"by the game":     func(p *player, _ ecs.Entity) { ecs.Post(p.yard.World(), systems.Unseat{Rider: p.body}) },
		"with the mount":  func(p *player, raft ecs.Entity) { p.yard.World().Remove(raft, components.Mount{}) },
		"by death":        func(p *player, _ ecs.Entity) { p.kill() },
		"by quick return": func(p *player, _ ecs.Entity) { ecs.Post(p.yard.World(), systems.Revive{Entity: p.body}); p.kill() },
	} {
		y := newYard(t)
		p, raft := y.join("Ann", direct), y.raft()
		y.put(p.body, byLava)
		p.must(raft, systems.Ride{})
		end(p, raft)
		y.steps(2)
		mount := get[components.Mount](y, raft)
		if get[components.Riding](y, p.body) != nil || (mount != nil && !mount.Rider.IsZero()) || get[components.Position](y, raft).X != 10.5 {
			t.Errorf("the ride did not end %s, or the raft moved", name)
		}
	}
}
