package systems_test

import (
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/systems"
)

func yardLegend() systems.Legend {
	return systems.Legend{'S': components.FloorTile, 'D': components.FloorTile, 'R': components.LavaTile, '🔥': components.FloorTile}
}

func yardText(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("../testdata/maps/yard.txt")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r", "")
}

func mustParse(t testing.TB, text string) *systems.Map {
	t.Helper()
	m, err := systems.ParseMap(strings.NewReader(text), yardLegend())
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestMapGivesTilesAndMarkers(t *testing.T) {
	m := mustParse(t, "#~^.\n🔥R.S\n")
	want := &systems.Map{
		Tiles:   components.TileMap{Width: 4, Height: 2, Tiles: "#~^..^.."},
		Markers: []systems.Marker{{'🔥', 0.5, 1.5}, {'R', 1.5, 1.5}, {'S', 3.5, 1.5}},
	}
	if !reflect.DeepEqual(m, want) {
		t.Fatalf("got %+v, want %+v", m, want)
	}
	for _, at := range [][2]float32{{-0.1, 0}, {4, 0}, {0, 2}, {nan, 1}, {1, inf}} {
		if got := m.Tiles.Under(at[0], at[1]); got != components.WallTile {
			t.Errorf("%v is outside the map, but is %q", at, got)
		}
	}
}

func TestMapIsTheSameHoweverItWasSaved(t *testing.T) {
	clean := yardText(t)
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"byte-order mark": "\ufeff" + clean,
		"trailing spaces": strings.ReplaceAll(clean, "\n", " \t\u00a0\n"),
		"blank lines":     "\n \n" + strings.ReplaceAll(clean, "\n", "\n\n"),
		"no last newline": strings.TrimSpace(clean),
		"all of them":     "\ufeff\r\n" + strings.ReplaceAll(clean, "\n", "  \r\n \r\n"),
	} {
		if !reflect.DeepEqual(mustParse(t, text), mustParse(t, clean)) {
			t.Errorf("%s changes the map", name)
		}
	}
}

func TestWrongMapIsRefusedWithItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"###\n#x#\n":                "line 2, column 2: 'x' is neither",
		"\ufeff\r\n###\r\n\r\n#🔥?":  "line 4, column 3: '?' is neither",
		"###\n# #\n":                "line 2, column 2: ' ' is neither",
		"###\n##\n":                 "line 2, column 3: the row has 2 tiles, but the first row has 3",
		"###\n#####\n":              "line 2, column 4: the row has 5 tiles",
		"#\xe9#":                    "line 1, column 2: byte 0xe9 is not UTF-8",
		"\xff\xfe#\x00":             "line 1, column 1: the file is UTF-16",
		" \n\n":                     "no rows",
		strings.Repeat("#", 513):    "line 1, column 513: the row has more than the limit",
		strings.Repeat("#\n", 513):  "line 513, column 1: the map has more than the limit",
		strings.Repeat("\n", 3<<20): "larger than the limit",
	} {
		_, err := systems.ParseMap(strings.NewReader(text), yardLegend())
		if wrong := (*systems.MapError)(nil); !errors.As(err, &wrong) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
	if _, err := systems.ParseMap(strings.NewReader("x"), systems.Legend{'x': 'y'}); err == nil {
		t.Error("a legend that names no tile was accepted")
	}
	if _, err := systems.ParseMap(iotest.ErrReader(os.ErrClosed), nil); !errors.Is(err, os.ErrClosed) {
		t.Errorf("a failed read gave %v", err)
	}
}

func FuzzParseMap(f *testing.F) {
	for _, seed := range []string{yardText(f), "", "\ufeff#\r\n", "🔥.\n.R", "#\n##", "\xff\xfe", "#\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := systems.ParseMap(strings.NewReader(text), yardLegend())
		if err != nil {
			if wrong := (*systems.MapError)(nil); !errors.As(err, &wrong) || wrong.Line < 1 || wrong.Column < 1 {
				t.Fatalf("an error without a place: %v", err)
			}
			return
		}
		tiles := m.Tiles
		if len(tiles.Tiles) != int(tiles.Width*tiles.Height) || strings.Trim(tiles.Tiles, ".#~^") != "" {
			t.Fatalf("a malformed map: %+v", tiles)
		}
		for _, marker := range m.Markers {
			if tiles.Under(marker.X, marker.Y) != yardLegend()[marker.Char] {
				t.Fatalf("%+v is on the wrong tile", marker)
			}
		}
		if !reflect.DeepEqual(mustParse(t, strings.ReplaceAll(text, "\n", " \r\n\n")), m) {
			t.Fatal("line endings changed the map")
		}
	})
}
