// Package grid finds the points within a distance of another. It is sparse and is updated
// point by point, so neither empty space nor points that stay put cost anything.
package grid

import "math"

// Point is a place in up to three dimensions.
type Point struct{ X, Y, Z float64 }

// SquaredDistance is the square of the distance between two points.
func (p Point) SquaredDistance(q Point) float64 {
	x, y, z := p.X-q.X, p.Y-q.Y, p.Z-q.Z
	return float64(x*x) + float64(y*y) + float64(z*z)
}

// Finite reports whether no coordinate is infinite or NaN.
func (p Point) Finite() bool { return math.Abs(p.X)+math.Abs(p.Y)+math.Abs(p.Z) <= math.MaxFloat64 }

// Entry is a point in the grid.
type Entry struct {
	Point
	ID    uint32
	Group uint32
}

// Cell holds the entries of one cube.
type Cell struct {
	Entries []Entry
	middle  Point
}

type place struct {
	cell *Cell
	key  uint64
	at   int
	// point repeats the entry's. Places are visited in order and entries are not, so reading it here spares a cache miss.
	point Point
}

const (
	axisBits = 21
	axisMax  = 1<<axisBits - 1
)

// Grid indexes points by small ids. Any number of goroutines may read it while none writes.
type Grid struct {
	perUnit float64
	cells   map[uint64]*Cell
	version uint64 // counts the cells made and dropped
	spare   []*Cell
	places  []place
	// deep says that some point has left the plane Z = 0, and clamped that one was beyond the last cell.
	deep, clamped bool
	minZ, maxZ    uint64 // of every cell ever used, so that a flat world is searched as one
}

// New returns an empty grid with cells of the given size.
func New(cellSize float64) *Grid {
	return &Grid{perUnit: 1 / cellSize, cells: map[uint64]*Cell{}, minZ: axisMax}
}

// axis is a coordinate's cell. Those beyond the last cell share it.
func (g *Grid) axis(v float64) uint64 {
	v = float64(v*g.perUnit) + axisMax/2
	if v >= axisMax {
		return axisMax
	}
	if v > 0 {
		return uint64(int64(v))
	}
	return 0
}

func keyOf(x, y, z uint64) uint64 { return x | y<<axisBits | z<<(2*axisBits) }

// Set adds an entry, or replaces the one with its id.
func (g *Grid) Set(e Entry) {
	if missing := int(e.ID) + 1 - len(g.places); missing > 0 {
		g.places = append(g.places, make([]place, missing)...)
	}
	x, y, z := g.axis(e.X), g.axis(e.Y), g.axis(e.Z)
	key := keyOf(x, y, z)
	g.deep = g.deep || e.Z != 0
	p := &g.places[e.ID]
	if p.cell != nil && p.key == key {
		p.cell.Entries[p.at], p.point = e, e.Point
		return
	}
	g.Delete(e.ID)
	cell := g.cells[key]
	if cell == nil {
		if n := len(g.spare); n > 0 {
			cell, g.spare = g.spare[n-1], g.spare[:n-1]
		} else {
			cell = &Cell{}
		}
		middle := func(i uint64) float64 { return (float64(i) - axisMax/2 + 0.5) / g.perUnit }
		cell.middle, g.cells[key] = Point{middle(x), middle(y), middle(z)}, cell
		g.clamped = g.clamped || min(x, y, z) == 0 || max(x, y, z) == axisMax
		g.version++
		g.minZ, g.maxZ = min(g.minZ, z), max(g.maxZ, z)
	}
	*p = place{cell, key, len(cell.Entries), e.Point}
	cell.Entries = append(cell.Entries, e)
}

// Delete removes the entry with the id, if there is one.
func (g *Grid) Delete(id uint32) {
	if int(id) >= len(g.places) || g.places[id].cell == nil {
		return
	}
	p := g.places[id]
	last := len(p.cell.Entries) - 1
	moved := p.cell.Entries[last]
	p.cell.Entries[p.at], g.places[moved.ID].at = moved, p.at
	p.cell.Entries, g.places[id] = p.cell.Entries[:last], place{}
	if last == 0 {
		delete(g.cells, p.key)
		g.version++
		g.spare = append(g.spare, p.cell)
	}
}

// Get returns the point with the id.
func (g *Grid) Get(id uint32) (Point, bool) {
	if int(id) >= len(g.places) || g.places[id].cell == nil {
		return Point{}, false
	}
	return g.places[id].point, true
}

// Neighbourhood remembers the cells around a centre that seldom leaves its own. The zero value works.
type Neighbourhood struct {
	cells     []*Cell
	low, high uint64
	version   uint64
}

// Near returns, in no fixed order, cells that are not empty and between them hold every entry within the radius.
func (g *Grid) Near(n *Neighbourhood, centre Point, radius float64) []*Cell {
	radius *= 1 + 1e-9 // rounding must not lose a point on the boundary
	x0, x1 := g.axis(centre.X-radius), g.axis(centre.X+radius)
	y0, y1 := g.axis(centre.Y-radius), g.axis(centre.Y+radius)
	z0, z1 := max(g.axis(centre.Z-radius), g.minZ), min(g.axis(centre.Z+radius), g.maxZ)
	if z0 > z1 {
		return nil
	}
	low, high := keyOf(x0, y0, z0), keyOf(x1, y1, z1)
	if n.version == g.version && n.low == low && n.high == high {
		return n.cells
	}
	*n = Neighbourhood{n.cells[:0], low, high, g.version}
	if (x1-x0+1)*(y1-y0+1)*(z1-z0+1) > 2*uint64(len(g.cells)) {
		n.cells = g.All(n.cells)
		return n.cells
	}
	for z := z0; z <= z1; z++ {
		for y := y0; y <= y1; y++ {
			for x := x0; x <= x1; x++ {
				if cell := g.cells[keyOf(x, y, z)]; cell != nil {
					n.cells = append(n.cells, cell)
				}
			}
		}
	}
	return n.cells
}

// All appends every cell, in no fixed order.
func (g *Grid) All(cells []*Cell) []*Cell {
	for _, cell := range g.cells {
		cells = append(cells, cell)
	}
	return cells
}

// Move gives the entry with the id, if there is one, a new point, and returns the square of the distance.
func (g *Grid) Move(id uint32, to Point) (squaredDistance float64) {
	if int(id) >= len(g.places) || g.places[id].cell == nil {
		return 0
	}
	p := &g.places[id]
	entry := &p.cell.Entries[p.at]
	g.deep = g.deep || to.Z != 0
	if squaredDistance = p.point.SquaredDistance(to); p.key == keyOf(g.axis(to.X), g.axis(to.Y), g.axis(to.Z)) {
		entry.Point, p.point = to, to
	} else {
		g.Set(Entry{to, id, entry.Group})
	}
	return squaredDistance
}

// Region is the place, along a Z-order curve, of the square of four by four cells that holds a
// point. It has under 48 bits.
func (g *Grid) Region(p Point) uint64 {
	spread := func(v uint64) uint64 {
		v = (v | v<<16) & 0x0000ffff0000ffff
		v = (v | v<<8) & 0x00ff00ff00ff00ff
		v = (v | v<<4) & 0x0f0f0f0f0f0f0f0f
		v = (v | v<<2) & 0x3333333333333333
		return (v | v<<1) & 0x5555555555555555
	}
	return spread(g.axis(p.X)/4) | spread(g.axis(p.Y)/4)<<1
}

// Shell appends those of Near's cells that may hold an entry between two distances from the centre.
func (g *Grid) Shell(cells []*Cell, n *Neighbourhood, centre Point, inner, outer float64) []*Cell {
	near := g.Near(n, centre, outer)
	if g.clamped {
		return append(cells, near...)
	}
	// No entry is further from its cell's middle than half of the diagonal. Both figures are rounded up.
	spread := 0.8661 / g.perUnit
	if !g.deep {
		spread, centre.Z = 0.7072/g.perUnit, centre.Z+0.5/g.perUnit // the plane is half a cell below the middles
	}
	from, to := max(inner-spread, 0), outer+spread
	for _, cell := range near {
		if distance := cell.middle.SquaredDistance(centre); distance >= from*from && distance <= to*to {
			cells = append(cells, cell)
		}
	}
	return cells
}
