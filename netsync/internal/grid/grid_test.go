package grid

import (
	"testing"

	"pgregory.net/rapid"
)

func TestNearFindsWhatASearchOfAllFinds(t *testing.T) {
	coordinate := rapid.OneOf(rapid.Float64Range(-30, 30), rapid.SampledFrom([]float64{0, 5, -5, 1e12, -1e300}))
	point := rapid.Custom(func(t *rapid.T) Point {
		return Point{coordinate.Draw(t, "x"), coordinate.Draw(t, "y"), coordinate.Draw(t, "z")}
	})
	rapid.Check(t, func(t *rapid.T) {
		g, model := New(5), map[uint32]Point{}
		for id := range uint32(200) { // far-off cells, so that searching is cheaper than taking all
			model[100+id] = Point{X: 1000 + 10*float64(id)}
			g.Set(Entry{Point: model[100+id], ID: 100 + id})
		}
		ids := rapid.Uint32Max(20)
		var kept Neighbourhood
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				e := Entry{Point: point.Draw(t, "at"), ID: ids.Draw(t, "id")}
				g.Set(e)
				model[e.ID] = e.Point
			},
			"move": func(t *rapid.T) {
				id, to := ids.Draw(t, "id"), point.Draw(t, "to")
				g.Move(id, to)
				if _, ok := model[id]; ok {
					model[id] = to
				}
			},
			"delete": func(t *rapid.T) {
				id := ids.Draw(t, "id")
				g.Delete(id)
				delete(model, id)
			},
			"search": func(t *rapid.T) {
				centre, radius := point.Draw(t, "centre"), rapid.SampledFrom([]float64{0, 5, 10, 1e20}).Draw(t, "radius")
				found := map[uint32]bool{}
				for _, cell := range g.Near(&kept, centre, radius) {
					for _, e := range cell.Entries {
						if at, ok := model[e.ID]; !ok || at != e.Point || found[e.ID] {
							t.Fatalf("%+v is stale, or is listed twice", e)
						}
						found[e.ID] = true
					}
				}
				for id, at := range model {
					if at.SquaredDistance(centre) <= radius*radius && !found[id] {
						t.Fatalf("%d at %v was missed", id, at)
					}
				}
			},
		})
	})
}
