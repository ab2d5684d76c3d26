package ecstest

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

// This package is initialised before the tests that import it, so if it defined -update, a test's
// own flag of that name would panic as a duplicate. It puts a flag of its own in front of -update
// instead. That one is parsed when all are defined, and defines -update if nobody has.
func init() {
	const lateFlag = "ecstest.flags"
	at := slices.IndexFunc(os.Args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return name == "-update" || name == "--update"
	})
	if at < 1 || !testing.Testing() {
		return
	}
	flag.BoolFunc(lateFlag, "define -update, unless the tests do (added by ecstest)", func(string) error {
		if flag.Lookup("update") == nil {
			flag.Bool("update", false, "write golden files instead of comparing with them")
		}
		return nil
	})
	os.Args = slices.Concat(os.Args[:1], []string{"-" + lateFlag}, os.Args[1:])
}

func updating() bool {
	update := flag.Lookup("update")
	return update != nil && update.Value.String() == "true"
}
