package grid

import (
	"math/rand/v2"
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
				inShell := map[uint32]bool{}
				for _, cell := range g.Shell(nil, &kept, centre, 0.9*radius, radius) {
					for _, e := range cell.Entries {
						inShell[e.ID] = true
					}
				}
				for id, at := range model {
					if d := at.SquaredDistance(centre); d >= 0.81*radius*radius && d <= radius*radius && !inShell[id] {
						t.Fatalf("%d at %v was missed in the shell", id, at)
					}
					if at.SquaredDistance(centre) <= radius*radius && !found[id] {
						t.Fatalf("%d at %v was missed", id, at)
					}
				}
			},
		})
	})
}

func TestShellHoldsEveryEntryAtItsDistance(t *testing.T) {
	for _, depth := range []float64{0, 40} {
		g, r := New(5), rand.New(rand.NewPCG(1, 2))
		point := func(depth float64) Point {
			return Point{r.Float64()*40 - 20, r.Float64()*40 - 20, (r.Float64() - 0.5) * depth}
		}
		points := make([]Point, 3000)
		for id := range points {
			points[id] = point(depth)
			g.Set(Entry{Point: points[id], ID: uint32(id)})
		}
		for range 200 {
			centre, found := point(10), map[uint32]bool{}
			for _, cell := range g.Shell(nil, &Neighbourhood{}, centre, 9.9, 10.1) {
				for _, e := range cell.Entries {
					found[e.ID] = true
				}
			}
			for id, at := range points {
				if d := at.SquaredDistance(centre); d >= 9.9*9.9 && d <= 10.1*10.1 && !found[uint32(id)] {
					t.Fatalf("%v was missed from %v", at, centre)
				}
			}
		}
	}
}
