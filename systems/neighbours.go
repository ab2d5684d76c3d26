package systems

import (
	"iter"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
)

// Neighbour is an entity in a Neighbours index, with where it was when it was added.
type Neighbour struct {
	Entity   ecs.Entity
	Position components.Position
}

// Neighbours finds the entities near a point, at a cost that follows how many are near and not
// how many there are. A system keeps one in its closure and fills it anew each tick, so it is no
// hidden state. It stops allocating once it has grown.
type Neighbours struct {
	cell    float32
	heads   map[tileAt]int32 // of each cell's list, as an index into entries plus one
	entries []neighbourEntry
}

type neighbourEntry struct {
	Neighbour
	next int32
}

// NewNeighbours returns an empty index. It is fastest with cells about as wide, in metres, as the
// usual search radius.
func NewNeighbours(cell float32) *Neighbours {
	if !finite(cell) || cell < 1 {
		cell = 1
	}
	return &Neighbours{cell: cell, heads: map[tileAt]int32{}}
}

// Reset empties the index.
func (n *Neighbours) Reset() {
	clear(n.heads)
	n.entries = n.entries[:0]
}

// Add puts an entity in the index, unless its position is not finite or is outside the world.
func (n *Neighbours) Add(e ecs.Entity, at components.Position) {
	if !inWorld(at.X, at.Y) {
		return
	}
	cell := n.cellOf(at.X, at.Y)
	n.entries = append(n.entries, neighbourEntry{Neighbour{e, at}, n.heads[cell]})
	n.heads[cell] = int32(len(n.entries))
}

// Fill replaces the contents with the entities of a query that requires a position.
func (n *Neighbours) Fill(query *ecs.Query, positions ecs.Reader[components.Position]) {
	n.Reset()
	for row := range query.Rows() {
		n.Add(row.Entity(), *positions.At(row))
	}
}

// Near yields the entities within a radius of a point, in an order that depends only on what
// was added.
func (n *Neighbours) Near(centre components.Position, radius float32) iter.Seq[Neighbour] {
	return func(yield func(Neighbour) bool) { n.visit(centre, radius, yield) }
}

// Nearest returns the closest entity within a radius for which accept is true. A nil accept
// takes any.
func (n *Neighbours) Nearest(centre components.Position, radius float32, accept func(ecs.Entity) bool) (Neighbour, bool) {
	var best Neighbour
	var least float32
	found := false
	for other := range n.Near(centre, radius) {
		d := distance(centre, other.Position)
		if (!found || d < least) && (accept == nil || accept(other.Entity)) {
			best, least, found = other, d, true
		}
	}
	return best, found
}

func (n *Neighbours) visit(centre components.Position, radius float32, yield func(Neighbour) bool) {
	if searchable := radius >= 0 && inWorld(centre.X, centre.Y); !searchable {
		return
	}
	span := min(radius, 2*worldEdge) + skin
	low, high := n.cellOf(centre.X-span, centre.Y-span), n.cellOf(centre.X+span, centre.Y+span)
	if cells := int64(high.x-low.x+1) * int64(high.y-low.y+1); cells > int64(len(n.entries)) {
		for i := range n.entries {
			if other := n.entries[i].Neighbour; centre.Within(other.Position, radius) && !yield(other) {
				return
			}
		}
		return
	}
	for y := low.y; y <= high.y; y++ {
		for x := low.x; x <= high.x; x++ {
			for i := n.heads[tileAt{x, y}]; i != 0; i = n.entries[i-1].next {
				if other := n.entries[i-1].Neighbour; centre.Within(other.Position, radius) && !yield(other) {
					return
				}
			}
		}
	}
}

func (n *Neighbours) cellOf(x, y float32) tileAt { return tileOf(x/n.cell, y/n.cell) }
