package game

import (
	"slices"

	"github.com/haunt/haunt/components"
)

// router finds ways across a map for a bot. It keeps its buffers between searches.
type router struct {
	// cameFrom holds, for each tile that the search has reached, the tile before it plus one.
	cameFrom []int32
	reached  []int32
}

// explore spreads from a point, nearest tiles first, until it has reached `limit` tiles or one for
// which stop is true. It enters neither walls nor lava, and cuts no corners.
func (r *router) explore(tiles *components.TileMap, from components.Position, limit int, stop func(components.Tile) bool) {
	width := tiles.Width
	r.cameFrom = slices.Grow(r.cameFrom[:0], len(tiles.Tiles))[:len(tiles.Tiles)]
	clear(r.cameFrom)
	r.reached = r.reached[:0]
	if tiles.Under(from.X, from.Y) == components.WallTile {
		return
	}
	start := int32(from.Y)*width + int32(from.X)
	r.reached, r.cameFrom[start] = append(r.reached, start), start+1
	for next := 0; next < len(r.reached) && len(r.reached) < limit; next++ {
		here := r.reached[next]
		x, y := here%width, here/width
		wading := tiles.At(int(x), int(y)) == components.LavaTile
		open := func(dx, dy int32) bool {
			tile := tiles.At(int(x+dx), int(y+dy))
			return tile != components.WallTile && (wading || tile != components.LavaTile)
		}
		for _, step := range [...][2]int32{{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {1, -1}, {-1, 1}, {-1, -1}} {
			dx, dy := step[0], step[1]
			there := here + dy*width + dx
			if !open(dx, dy) || !open(dx, 0) || !open(0, dy) || r.cameFrom[there] != 0 {
				continue
			}
			r.reached, r.cameFrom[there] = append(r.reached, there), here+1
			if stop != nil && stop(components.Tile(tiles.Tiles[there])) {
				return
			}
		}
	}
}

// way appends the centres of the tiles that lead to the nth tile reached, the last step first.
func (r *router) way(path []components.Position, tiles *components.TileMap, nth int) []components.Position {
	for at := r.reached[nth]; ; at = r.cameFrom[at] - 1 {
		path = append(path, components.Position{X: float32(at%tiles.Width) + 0.5, Y: float32(at/tiles.Width) + 0.5})
		if at == r.reached[0] {
			return path
		}
	}
}
