package systems_test

import (
	"testing"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/systems"
)

func (y *yard) raft() ecs.Entity {
	return y.spawn(components.Position{X: 10.5, Y: 3.5}, components.Mount{Speed: 2})
}

func TestRaftCarriesRiderOverLava(t *testing.T) {
	for name, clientAuthority := range map[string]bool{"server authority": false, "client authority": true} {
		t.Run(name, func(t *testing.T) {
			y := newYard(t)
			p, watcher, raft := y.join("Ann", slow), y.join("Bob", slow), y.raft()
			if clientAuthority {
				y.World().Add(p.body, netsync.ClientAuthority{})
			}
			y.put(p.body, byLava)
			jumps := p.at().Jumps
			p.must(raft, systems.Ride{})
			y.steps(10)
			p.SetInput(components.Steer{X: 1})
			for range 45 {
				y.Step()
				if p.burning() || *get[components.Position](y, raft) != p.at() {
					t.Fatalf("the rider at %v burns, or has left the raft", p.at())
				}
				for _, viewer := range []*player{p, watcher} {
					rider, _ := systems.ShownPosition(viewer.Client, viewer.ghost(p.body))
					if mount, ok := systems.ShownPosition(viewer.Client, viewer.ghost(raft)); !ok || mount != rider {
						t.Fatalf("the raft is shown at %v and its rider at %v", mount, rider)
					}
				}
			}
			p.walk(0, 0, 15)
			p.must(nothing, systems.Dismount{})
			p.walk(0, 1, 15)
			if at := get[components.Position](y, raft); !near(at.X, 13.5, 0.1) || at.Y != 3.5 || p.at().Y == 3.5 || p.at().Jumps < jumps+2 || p.burning() {
				t.Fatalf("the raft ended at %v and the rider at %v", at, p.at())
			}
		})
	}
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

func TestRideAndDismountInOneTickRunInOrder(t *testing.T) {
	y := newYard(t)
	p, raft := y.join("Ann", direct), y.spawn(start, components.Mount{Speed: 2})
	for _, calls := range []string{"rd", "rdr", "dr", "drd"} {
		var requests []*netsync.Request
		for _, call := range calls {
			if call == 'r' {
				requests = append(requests, p.RequestOn(p.awaitGhost(raft), systems.Ride{}))
			} else {
				requests = append(requests, p.Request(systems.Dismount{}))
			}
		}
		y.steps(3)
		for i, request := range requests {
			if !request.Done() || failure(request) != nil {
				t.Fatalf("%s: call %d gave %v", calls, i, failure(request))
			}
		}
		want := calls[len(calls)-1] == 'r'
		if ecs.Has[components.Riding](y.World(), p.body) != want || (get[components.Mount](y, raft).Rider == p.body) != want {
			t.Fatalf("%s: riding is not %v", calls, want)
		}
	}
}
