package ecstest_test

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/haunt/haunt/ecs/ecstest"
)

func TestGoldenFiles(t *testing.T) {
	s := soundGame()
	ecstest.GoldenOrder(t, "testdata/order.txt", s.Start().Schedule())
	ecstest.GoldenTrace(t, "testdata/trace.txt", s, ecstest.TraceConfig{Every: 2, Show: []any{Gold{}, Bag{}, Spark{}, Paid{}}})
}

func TestCompareGoldenShowsTheFirstDifferentLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "golden.txt")
	wantWords(t, ecstest.CompareGolden(path, "a\n"), "-update", "golden.txt")
	if err := os.WriteFile(path, []byte("a\r\nb\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantWords(t, ecstest.CompareGolden(path, "a\nb\n"), "<nil>")
	wantWords(t, ecstest.CompareGolden(path, "a\nc\n"), "golden.txt:2", "  a\n- b\n+ c\n")
	wantWords(t, ecstest.CompareGolden(path, "a\n"), "golden.txt:2", "- b\n")
	wantWords(t, ecstest.CompareGolden(path, "a\nb\nc\n"), "golden.txt:3", "+ c\n")
}

// ownUpdate is defined as a user's tests would, in the child processes that ask for it.
var ownUpdate = func() *bool {
	if os.Getenv("ECSTEST_OWN_FLAG") == "" {
		return nil
	}
	return flag.Bool("update", false, "a test's own flag")
}()

func TestUpdateFlagWorksBesideAUsersOwn(t *testing.T) {
	if path := os.Getenv("ECSTEST_GOLDEN"); path != "" {
		if ecstest.Golden(t, path, "new\n"); ownUpdate != nil && !*ownUpdate {
			t.Error("the test's own flag was not set")
		}
		return
	}
	if runtime.GOARCH == "wasm" {
		t.Skip("WebAssembly cannot start processes")
	}
	for _, c := range []struct {
		own, flag string
		writes    bool
	}{{"", "-update", true}, {"yes", "-update", true}, {"", "--update=true", true}, {"", "-update=false", false}, {"", "-test.v", false}} {
		path := filepath.Join(t.TempDir(), "testdata", "golden.txt")
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", c.flag)
		child.Env = append(os.Environ(), "ECSTEST_GOLDEN="+path, "ECSTEST_OWN_FLAG="+c.own, "GORACE=atexit_sleep_ms=0")
		output, err := child.CombinedOutput()
		if errors.Is(err, syscall.ENOEXEC) {
			t.Skip("an emulated test binary cannot start itself")
		}
		if written := ecstest.CompareGolden(path, "new\n") == nil; written != c.writes || (err == nil) != c.writes {
			t.Errorf("%+v: written %v, exit %v:\n%s", c, written, err, output)
		}
	}
}
