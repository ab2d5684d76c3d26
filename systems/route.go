package systems

import (
	"math"

	"github.com/haunt/haunt/components"
)

// maxRouteSteps bounds the search for one report.
const maxRouteSteps = 64

// router judges whether a body can have walked between two points. A straight line would not do:
// when reports are lost, an honest player turns a corner between two of them.
type router struct {
	terrain    *Terrain
	seen       map[tileAt]struct{}
	edge, next []tileAt
}

// length returns a lower bound for the walk, and whether there is a way within the limit.
func (r *router) length(from, to components.Position, collider *components.Collider, limit float32) (float32, bool) {
	if !inWorld(from.X, from.Y) || !inWorld(to.X, to.Y) {
		return 0, false
	}
	length := distance(from, to)
	if length > limit {
		return 0, false
	}
	if collider == nil {
		return length, true
	}
	if r.entersSolid(from, to, collider.Radius) {
		return 0, false
	}
	// A walk that crosses n tile borders covers at least n-2 metres along the axes.
	steps, ok := r.steps(tileOf(from.X, from.Y), tileOf(to.X, to.Y), floor(min(limit*math.Sqrt2, maxRouteSteps))+2)
	if !ok {
		return length, r.terrain.Clear(from, to)
	}
	return max(length, float32(steps-2)/math.Sqrt2), true
}

// entersSolid reports whether a body overlaps something solid that it did not overlap before.
// Physics lets a body walk out of a wall that it was forced into, and so must this.
func (r *router) entersSolid(from, to components.Position, radius float32) bool {
	radius = clampRadius(radius - reportRounding)
	left, right := covered(from.X, radius)
	top, bottom := covered(from.Y, radius)
	return !fits(to.X, to.Y, radius, func(x, y int) bool {
		return r.terrain.Solid(x, y) && (x < left || x > right || y < top || y > bottom)
	})
}

// steps searches breadth first for the fewest tile borders between two tiles.
func (r *router) steps(from, to tileAt, most int) (int, bool) {
	if from == to {
		return 0, true
	}
	clear(r.seen)
	r.seen[from], r.edge = struct{}{}, append(r.edge[:0], from)
	for steps := 1; steps <= most && len(r.edge) > 0; steps++ {
		r.next = r.next[:0]
		for _, at := range r.edge {
			for _, tile := range [...]tileAt{{at.x + 1, at.y}, {at.x - 1, at.y}, {at.x, at.y + 1}, {at.x, at.y - 1}} {
				if _, seen := r.seen[tile]; seen || r.terrain.Solid(int(tile.x), int(tile.y)) {
					continue
				}
				if tile == to {
					return steps, true
				}
				r.seen[tile], r.next = struct{}{}, append(r.next, tile)
			}
		}
		r.edge, r.next = r.next, r.edge
	}
	return 0, false
}
