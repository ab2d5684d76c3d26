package systems

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
)

// Limits of a map file.
const (
	// MaxMapSide is the most rows, and the most tiles in a row.
	MaxMapSide = 512
	// MaxMapBytes is the largest file.
	MaxMapBytes = 2 << 20
)

// Legend gives a game's own map characters, each with the tile that lies under it.
type Legend map[rune]components.Tile

// Marker is one place where a character of the Legend stands.
type Marker struct {
	Char rune
	// X and Y are the centre of its tile.
	X, Y float32
}

// Map is a parsed map file.
type Map struct {
	Tiles components.TileMap
	// Markers are in reading order. Clients are not sent them.
	Markers []Marker
}

// Spawn puts the tiles into a world, on an entity that every peer sees.
func (m *Map) Spawn(w *ecs.World) ecs.Entity {
	return w.Spawn(m.Tiles, components.NetGhost{Always: true, Static: true})
}

// MapError says where a map file is wrong. Line and Column count from 1, Column in characters.
type MapError struct {
	Line, Column int
	Problem      string
}

// Error gives the place and the problem.
func (e *MapError) Error() string {
	return fmt.Sprintf("map: line %d, column %d: %s", e.Line, e.Column, e.Problem)
}

// ParseMap reads a rectangle of tile characters and those of the legend, one row a line.
// A byte-order mark, any kind of line ending, trailing spaces and blank lines change nothing.
// A wrong map gives a *MapError.
func ParseMap(r io.Reader, legend Legend) (*Map, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxMapBytes+1))
	if err != nil {
		return nil, fmt.Errorf("map: %w", err)
	}
	if len(data) > MaxMapBytes {
		return nil, &MapError{1, 1, fmt.Sprintf("the file is larger than the limit of %d bytes", MaxMapBytes)}
	}
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return nil, &MapError{1, 1, "the file is UTF-16; save it as UTF-8"}
	}
	text := strings.TrimPrefix(string(data), "\ufeff")
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)

	p := mapParser{legend: legend}
	for line := range strings.Lines(text) {
		p.line++
		if row := strings.TrimRightFunc(line, unicode.IsSpace); row != "" {
			if err := p.addRow(row); err != nil {
				return nil, err
			}
		}
	}
	if p.height == 0 {
		return nil, &MapError{1, 1, "the map has no rows"}
	}
	tiles := components.TileMap{Width: int32(p.width), Height: int32(p.height), Tiles: string(p.tiles)}
	return &Map{Tiles: tiles, Markers: p.markers}, nil
}

type mapParser struct {
	legend              Legend
	line, width, height int
	tiles               []byte
	markers             []Marker
}

func (p *mapParser) addRow(row string) error {
	if p.height == MaxMapSide {
		return p.errorAt(0, "the map has more than the limit of %d rows", MaxMapSide)
	}
	x := 0
	for i, char := range row {
		tile, marked := p.legend[char]
		switch {
		case char == utf8.RuneError && !strings.HasPrefix(row[i:], "\ufffd"):
			return p.errorAt(x, "byte %#x is not UTF-8; save the file as UTF-8", row[i])
		case x == MaxMapSide:
			return p.errorAt(x, "the row has more than the limit of %d tiles", MaxMapSide)
		case marked && !isTile(rune(tile)):
			return p.errorAt(x, "the legend puts %q on %q, which is not a tile", char, rune(tile))
		case marked:
			p.markers = append(p.markers, Marker{char, float32(x) + 0.5, float32(p.height) + 0.5})
		case isTile(char):
			tile = components.Tile(char)
		default:
			return p.errorAt(x, "%q is neither a tile (. # ~ ^) nor in the game's legend", char)
		}
		p.tiles = append(p.tiles, byte(tile))
		x++
	}
	if p.height > 0 && x != p.width {
		return p.errorAt(min(x, p.width), "the row has %d tiles, but the first row has %d", x, p.width)
	}
	p.width = x
	p.height++
	return nil
}

func (p *mapParser) errorAt(x int, format string, args ...any) error {
	return &MapError{p.line, x + 1, fmt.Sprintf(format, args...)}
}

func isTile(char rune) bool {
	switch char {
	case rune(components.FloorTile), rune(components.WallTile), rune(components.WaterTile), rune(components.LavaTile):
		return true
	default:
		return false
	}
}
