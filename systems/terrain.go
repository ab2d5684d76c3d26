package systems

import (
	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
)

// Terrain is a system's view of the tile map and the closed doors. It works in predicted systems.
// A world without a TileMap is endless floor.
type Terrain struct {
	maps      ecs.Reader[components.TileMap]
	doors     ecs.Reader[components.Door]
	positions ecs.Reader[components.Position]
	mapQuery  *ecs.Query
	doorQuery *ecs.Query

	tiles  *components.TileMap
	closed map[tileAt]struct{}
}

type tileAt struct{ x, y int32 }

func tileOf(x, y float32) tileAt { return tileAt{int32(floor(x)), int32(floor(y))} }

// ReadTerrain declares that the system reads the tile map, doors and positions.
// Call Refresh in each tick before using the result.
func ReadTerrain(s *ecs.Setup) *Terrain {
	t := &Terrain{
		maps:      ecs.Read[components.TileMap](s),
		doors:     ecs.Read[components.Door](s),
		positions: ecs.Read[components.Position](s),
		closed:    map[tileAt]struct{}{},
	}
	t.mapQuery, t.doorQuery = s.Query(t.maps), s.Query(t.doors, t.positions)
	return t
}

// Refresh finds the map and indexes the closed doors by tile, so that a body's cost does not
// grow with their number.
func (t *Terrain) Refresh() {
	t.tiles = nil
	if row, ok := t.mapQuery.First(); ok {
		t.tiles = t.maps.At(row)
	}
	clear(t.closed)
	for row := range t.doorQuery.Rows() {
		if at := t.positions.At(row); !t.doors.At(row).Passable && inWorld(at.X, at.Y) {
			t.closed[tileOf(at.X, at.Y)] = struct{}{}
		}
	}
}

// Solid reports whether a tile is a wall or holds a closed door.
func (t *Terrain) Solid(x, y int) bool {
	if t.tiles != nil && t.tiles.At(x, y) == components.WallTile {
		return true
	}
	_, closed := t.closed[tileAt{int32(x), int32(y)}]
	return closed
}

// Under returns the tile that holds a point.
func (t *Terrain) Under(x, y float32) components.Tile {
	if t.tiles == nil {
		return components.FloorTile
	}
	return t.tiles.Under(x, y)
}

// Fits reports whether a body at a point would overlap nothing solid. It is false for a point
// that is not finite, so it is the whole check for a position that a peer sent.
func (t *Terrain) Fits(x, y, radius float32) bool {
	return inWorld(x, y) && fits(x, y, radius, t.Solid)
}

func fits(x, y, radius float32, solid func(x, y int) bool) bool {
	left, right := covered(x, clampRadius(radius))
	top, bottom := covered(y, clampRadius(radius))
	for row := top; row <= bottom; row++ {
		for column := left; column <= right; column++ {
			if solid(column, row) {
				return false
			}
		}
	}
	return true
}

// Clear reports whether nothing solid lies on the straight line between two points.
func (t *Terrain) Clear(from, to components.Position) bool {
	line := components.Velocity{X: to.X - from.X, Y: to.Y - from.Y}
	left := line
	StepBody(&from, &left, 0, 1, t.Solid)
	return left == line && max(abs(line.X), abs(line.Y)) <= maxTravel
}
