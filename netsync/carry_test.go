package netsync_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/internal/lootgame"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
)

func joinCarrying(sim *nettest.Sim, record []byte) *nettest.Player {
	return sim.JoinWith(nettest.PlayerConfig{Peer: netsync.PeerConfig{Record: record}})
}

func leaveCarrying(t *testing.T, sim *nettest.Sim, p *nettest.Player) []byte {
	t.Helper()
	p.Close()
	sim.RunUntil(p.Peer.Departed)
	record, err := p.Peer.Record()
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func carriedBody(sim *nettest.Sim, p *nettest.Player) (ecs.Entity, *lootgame.Bag) {
	for e, bag := range ecs.Each[lootgame.Bag](sim.World()) {
		if ecs.Get[components.NetGhost](sim.World(), e).Owner == p.Peer.ID() {
			return e, bag
		}
	}
	return ecs.Entity{}, nil
}

func itemsInRecord(t *testing.T, record []byte) []int32 {
	t.Helper()
	sim := nettest.New(t, lootgame.Define(0, 0))
	_, bag := carriedBody(sim, joinCarrying(sim, record))
	return bag.Items
}

func TestCarriedComponentsMissNoChange(t *testing.T) {
	// One gift in the tick of the join and one in that of the leave, in the stages between the
	// body's spawn and its despawn.
	gifts := ecs.NewSystem("gifts", func(s *ecs.Setup) ecs.Run {
		bag, joined, left := ecs.Write[lootgame.Bag](s), ecs.Listen[netsync.Joined](s), ecs.Listen[netsync.Left](s)
		bags := s.Query(bag)
		return func(ecs.Tick) {
			for row := range bags.Rows() {
				for range len(slices.Collect(joined.All())) + len(slices.Collect(left.All())) {
					bag.At(row).Items = append(bag.At(row).Items, int32(len(bag.At(row).Items)))
				}
			}
		}
	}, ecs.In(ecs.Input))
	sim := nettest.New(t, func(g *netsync.Game) { g.Use(lootgame.Define(0, 0)); g.Add(gifts) })
	var record []byte
	for range 3 {
		record = leaveCarrying(t, sim, joinCarrying(sim, record))
	}
	if got := itemsInRecord(t, record); !slices.Equal(got, lootgame.Range(0, 6)) {
		t.Errorf("after three visits the bag has %v", got)
	}
}

func TestBodyKeepsItsNetIDAndWatchersFollow(t *testing.T) {
	sim := nettest.New(t, func(g *netsync.Game) { netsync.Carry[lootgame.Bag](g); g.Use(lootgame.Define(0, 2)) })
	watcher, p := sim.Join(nettest.Link{}), joinCarrying(sim, nil)
	body, bag := carriedBody(sim, p)
	id, _ := sim.Server().IDs().NetID(body)
	bag.Items = []int32{7}
	sim.Run(time.Second)
	watcher.SetLink(nettest.Link{Loss: 1}) // so that it still holds the old body when the new one comes
	p = joinCarrying(sim, leaveCarrying(t, sim, p))
	body, bag = carriedBody(sim, p)
	if again, _ := sim.Server().IDs().NetID(body); again != id || !slices.Equal(bag.Items, []int32{7}) {
		t.Fatalf("came back as %d with %v, want %d with [7]", again, bag.Items, id)
	}
	watcher.SetLink(nettest.Link{})
	sim.RunUntil(func() bool { _, seen := lootgame.BagOf(watcher.World(), p.Peer.ID()); return seen })
	sim.Run(time.Second)
	e, err := watcher.ByNetID(id)
	if err != nil || ecs.Get[components.NetGhost](watcher.World(), e).Owner != p.Peer.ID() || watcher.World().Len() != sim.World().Len() {
		t.Errorf("the watcher has %d of %d entities: %v", watcher.World().Len(), sim.World().Len(), err)
	}
}

func TestRecordFollowsTheBody(t *testing.T) {
	for name, c := range map[string]struct {
		change func(w *ecs.World, body ecs.Entity, owner components.PeerID)
		want   []int32
	}{
		"despawned": {func(w *ecs.World, body ecs.Entity, _ components.PeerID) { w.Despawn(body) }, []int32{1}},
		"replaced": {func(w *ecs.World, body ecs.Entity, owner components.PeerID) {
			w.Despawn(body)
			w.Spawn(components.NetGhost{Owner: owner}, lootgame.Bag{Items: []int32{2}})
		}, []int32{2}},
		"despawned while a projectile flies": {func(w *ecs.World, body ecs.Entity, owner components.PeerID) {
			w.Spawn(components.NetGhost{Owner: owner})
			w.Despawn(body)
		}, []int32{1}},
		"given away": {func(w *ecs.World, body ecs.Entity, _ components.PeerID) {
			ecs.Get[components.NetGhost](w, body).Owner = 0
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			sim := nettest.New(t, lootgame.Define(0, 0))
			p := joinCarrying(sim, nil)
			body, bag := carriedBody(sim, p)
			bag.Items = []int32{1}
			if name == "given away" { // as an autosave would
				_, _ = p.Peer.Record()
			}
			c.change(sim.World(), body, p.Peer.ID())
			if got := itemsInRecord(t, leaveCarrying(t, sim, p)); !slices.Equal(got, c.want) {
				t.Errorf("the record has %v, want %v", got, c.want)
			}
		})
	}
}

func TestRecordWaitsForABody(t *testing.T) {
	first := nettest.New(t, lootgame.Define(0, 0))
	p := joinCarrying(first, nil)
	_, bag := carriedBody(first, p)
	bag.Items = []int32{4}
	record := leaveCarrying(t, first, p)

	lobby := nettest.New(t, netsync.Carry[lootgame.Bag])
	record = leaveCarrying(t, lobby, joinCarrying(lobby, record))
	p = joinCarrying(lobby, record)
	lobby.Run(time.Second)
	body := lobby.World().Spawn(components.NetGhost{Owner: p.Peer.ID()})
	lobby.Step()
	if bag := ecs.Get[lootgame.Bag](lobby.World(), body); bag == nil || !slices.Equal(bag.Items, []int32{4}) {
		t.Errorf("the late body has %v", bag)
	}
}

func TestBadPersistenceIsRefusedWithTheGame(t *testing.T) {
	type Callback struct{ Run func() }
	_, err := netsync.NewGame(func(g *netsync.Game) { netsync.Persist[Callback](g); netsync.Carry[int](g) })
	if err == nil || !strings.Contains(err.Error(), "Callback.Run") || !strings.Contains(err.Error(), "Carry[int]") {
		t.Errorf("got %v", err)
	}
}
