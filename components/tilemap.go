package components

// Tile is the ground of one square metre. Its value is its character in a map file.
type Tile byte

// The tiles.
const (
	FloorTile Tile = '.'
	WallTile  Tile = '#'
	WaterTile Tile = '~'
	LavaTile  Tile = '^'
)

// Liquid returns what a body on the tile stands in.
func (t Tile) Liquid() Liquid {
	switch t {
	case WaterTile:
		return Water
	case LavaTile:
		return Lava
	default:
		return Dry
	}
}

// TileMap is the ground of a room. It lives on one entity with NetGhost{Always: true,
// Static: true}, so that clients, prediction, saves and replays get it like any other state.
// Tile (x, y) covers the square from (x, y) to (x+1, y+1).
type TileMap struct {
	Width, Height int32
	// Tiles holds one Tile for each square, row by row.
	Tiles string
}

// At returns a tile. Everything outside the map is wall.
func (m *TileMap) At(x, y int) Tile {
	if x < 0 || y < 0 || x >= int(m.Width) || y >= int(m.Height) {
		return WallTile
	}
	i := y*int(m.Width) + x
	if i >= len(m.Tiles) {
		return WallTile
	}
	return Tile(m.Tiles[i])
}

// Under returns the tile that holds a point.
func (m *TileMap) Under(x, y float32) Tile {
	// Checked as floats: converting NaN or a huge value to an integer differs by platform.
	if x >= 0 && y >= 0 && x < float32(m.Width) && y < float32(m.Height) {
		return m.At(int(x), int(y))
	}
	return WallTile
}
