package ecstest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/haunt/haunt/ecs"
)

// Golden fails the test unless the file holds the text. Under `go test -update` it writes the
// file instead. Tests that define a boolean -update flag of their own keep it, and it serves both.
func Golden(t testing.TB, path, text string) {
	t.Helper()
	if updating() {
		report(t, nil, writeGolden(path, text))
	} else {
		report(t, nil, CompareGolden(path, text))
	}
}

// GoldenOrder is [Golden] for the order of a schedule, with what each system reads and writes.
func GoldenOrder(t testing.TB, path string, schedule *ecs.Schedule) {
	t.Helper()
	Golden(t, path, schedule.String())
}

// GoldenTrace is [Golden] for a [Trace].
func GoldenTrace(t testing.TB, path string, s Scenario, config TraceConfig) {
	t.Helper()
	trace, err := Trace(s, config)
	if err != nil {
		t.Error(err)
		return
	}
	Golden(t, path, trace)
}

// CompareGolden returns an error that shows the first line in which the file differs from the
// text, or nil. It never writes.
func CompareGolden(path, text string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("ecstest: run the test with -update to write its golden file: %w", err)
	} else if err != nil {
		return fmt.Errorf("ecstest: %w", err)
	}
	want, got := linesOf(string(data)), linesOf(text)
	if slices.Equal(want, got) {
		return nil
	}
	line := 0
	for line < min(len(want), len(got)) && want[line] == got[line] {
		line++
	}
	return fmt.Errorf("ecstest: %s:%d differs. If that is intended, run the test with -update.\n%s%s%s", path, line+1,
		excerpt("  ", want[max(0, line-excerptLines):line]), excerpt("- ", want[line:]), excerpt("+ ", got[line:]))
}

// linesOf allows for the line endings that git may check out on Windows.
func linesOf(text string) []string {
	return slices.Collect(strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")))
}

const excerptLines = 4

func excerpt(prefix string, lines []string) string {
	var b strings.Builder
	for _, line := range lines[:min(len(lines), excerptLines)] {
		b.WriteString(prefix + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}

func writeGolden(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}
