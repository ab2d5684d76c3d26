package systems_test

import (
	"slices"
	"testing"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
	"github.com/haunt/haunt/systems"
)

func TestSaveKeepsWorldButNoBody(t *testing.T) {
	y := newYard(t, fires)
	p, raft := y.join("Ann", direct), y.raft()
	y.spawn(doorway, components.Door{Open: true})
	y.corpse("Ghoul", start, 5, "sword")
	p.must(nothing, placeFire{3, 3})
	y.put(p.body, byLava)
	p.must(raft, systems.Ride{})
	capture, err := y.Server().Capture()
	if err != nil {
		t.Fatal(err)
	}
	saved, err := capture.Encode()
	if err != nil {
		t.Fatal(err)
	}

	y = &yard{t: t, Sim: nettest.NewWith(t, func(g *netsync.Game) {
		g.Use(systems.Standard, systems.Players(adventurer), fires)
	}, netsync.ServerConfig{Saved: saved})}
	y.Step()
	w := y.World()
	counts := []int{count[components.TileMap](w), count[components.Door](w), count[components.Loot](w), count[components.Mount](w), w.Len()}
	if !slices.Equal(counts, []int{1, 1, 1, 1, 4}) {
		t.Fatalf("maps, doors, corpses, rafts and all entities number %v", counts)
	}
	p = y.join("Bob", direct)
	y.put(p.body, byLava)
	for raft := range ecs.Each[components.Mount](w) {
		p.must(raft, systems.Ride{})
	}
}

func TestRecordCarriesInventoryAndWaypointOfSameLevel(t *testing.T) {
	for level, want := range map[string]components.Waypoint{"": {X: 9, Y: 2}, "crypt": {X: start.X, Y: start.Y}} {
		y := newYard(t)
		p := y.join("Ann", direct)
		*p.inventory() = components.Inventory{Credits: 5, Items: []components.Item{"sword"}}
		*get[components.Waypoint](y, p.body) = components.Waypoint{X: 9, Y: 2, Level: level}
		p.Close()
		y.until("she has left", p.Peer.Departed)
		record, err := p.Peer.Record()
		if err != nil {
			t.Fatal(err)
		}
		y = newYard(t)
		p = y.joinWith(nettest.PlayerConfig{Peer: netsync.PeerConfig{Record: record}})
		if got := *get[components.Waypoint](y, p.body); got != want || p.inventory().Credits != 5 || len(p.inventory().Items) != 1 {
			t.Errorf("from level %q she has %+v and %+v", level, got, p.inventory())
		}
	}
}
