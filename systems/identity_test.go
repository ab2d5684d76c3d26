package systems_test

import (
	"errors"
	"testing"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
	"github.com/haunt/haunt/systems"
)

func TestLootNeverNamesAnotherCorpse(t *testing.T) {
	for name, link := range map[string]nettest.Link{"remote client": slow, "host that plays": direct} {
		t.Run(name, func(t *testing.T) {
			y := newYard(t)
			for range 7 {
				y.World().Spawn(poison{}) // so that entity numbers differ between the worlds
			}
			p := y.join("Ann", link)
			first := y.corpse("Ghoul", start, 0, "sword")
			p.must(first, systems.BeginLoot{})
			y.until("the panel opens", func() bool { return p.panel() != nil })
			shown := p.panel().Corpse
			shownID, err := p.GhostID(shown)
			if err != nil || shown.Index() == first.Index() {
				t.Fatalf("the corpse is %v to the client and %v to the server: %v", shown, first, err)
			}

			y.put(first, components.Position{X: 200})
			y.steps(60)
			second := y.corpse("Wraith", start, 0, "sword")
			if id, _ := p.GhostID(p.awaitGhost(second)); id.Index != shownID.Index {
				t.Fatalf("the newcomer is %v, and did not take the index of %v", id, shownID)
			}

			click := systems.TakeItem{Item: "sword"}
			if err := p.CallOn(shown, click); err == nil {
				t.Error("the client let a click on a departed ghost through")
			}
			var refusal error
			p.OnRefused(func(err *netsync.CallError) { refusal = err })
			if err := p.CallOnGhost(shownID, click); err != nil {
				t.Fatal(err)
			}
			y.steps(30)
			if !errors.Is(refusal, netsync.ErrStaleID) || len(p.inventory().Items) > 0 || p.panel() != nil {
				t.Fatalf("the click gave %v, the inventory %v and the panel %v", refusal, p.inventory(), p.panel())
			}
			p.must(second, click)
			if kept := get[components.Loot](y, first).Items; kept[0] != "sword" {
				t.Fatalf("the first corpse holds %v", kept)
			}
		})
	}
}
