package layout_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The core is netsync, its internal packages and all of ours that it links. Simulations and
// replays are exact only because time and datagrams are handed to it.
func TestCoreReadsNoClockAndOpensNoSocket(t *testing.T) {
	core := slices.Collect(maps.Keys(list(t, "Imports", "netsync/internal/...")))
	core = slices.Concat(core, []string{module + "netsync"}, list(t, "Deps", "netsync")[module+"netsync"])
	slices.Sort(core)
	checked := 0
	for _, path := range slices.Compact(core) {
		folder, ours := strings.CutPrefix(path, module)
		if !ours {
			continue
		}
		// A glob, unlike go list, also finds the files of other platforms.
		files, err := filepath.Glob(filepath.Join("..", "..", folder, "*.go"))
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range files {
			if !strings.HasSuffix(file, "_test.go") {
				checkCoreFile(t, file)
				checked++
			}
		}
	}
	if checked < 50 {
		t.Fatalf("only %d files were checked", checked)
	}
}

func checkCoreFile(t *testing.T, name string) {
	t.Helper()
	clockReaders := []string{"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker"}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.ImportSpec:
			if path := node.Path.Value; path == `"net"` || strings.HasPrefix(path, `"net/`) {
				t.Errorf("%s imports %s", positions.Position(node.Pos()), path)
			}
		case *ast.SelectorExpr:
			if from, ok := node.X.(*ast.Ident); ok && from.Name == "time" && slices.Contains(clockReaders, node.Sel.Name) {
				t.Errorf("%s uses time.%s", positions.Position(node.Pos()), node.Sel.Name)
			}
		}
	}
}
