package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
)

const (
	hauntModule = "github.com/haunt/haunt"
	unpublished = "Haunt is not published yet, so "
)

// source is the copy of Haunt that a new game imports: a checkout, a version, or neither.
type source struct {
	checkout, version string
	note              string // tells the user which

	// The game starts with Haunt's own requirements and sums, so it builds without "go mod tidy".
	module goModFile
	sums   []byte
}

// goModFile is what "go mod edit -json" prints.
type goModFile struct {
	Module  struct{ Path string }
	Go      string
	Require []struct{ Path, Version string }
}

// findSource takes the checkout that the user named, or else what this program was built from.
func findSource(ctx context.Context, local string) (source, error) {
	if local != "" {
		from, err := fromCheckout(ctx, local)
		if err != nil {
			return from, fmt.Errorf("--local %s: %w", local, err)
		}
		return from, nil
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Sum != "" {
		if from, err := fromModuleCache(ctx, build.Main); err == nil {
			return from, nil
		}
	} else if _, file, _, ok := runtime.Caller(0); ok && filepath.IsAbs(file) {
		if from, err := fromCheckout(ctx, filepath.Join(file, "..", "..", "..")); err == nil {
			from.note = unpublished + "it imports the checkout that this program was built from, " + from.checkout +
				". Use --local PATH to name another."
			return from, nil
		}
	}
	return source{note: unpublished + "it needs a clone of Haunt, and none was found. " +
		"Give the clone's path as below, or next time with --local PATH."}, nil
}

func fromCheckout(ctx context.Context, path string) (from source, err error) {
	if from.checkout, err = filepath.Abs(path); err != nil {
		return from, err
	}
	from.note = "It imports Haunt from " + from.checkout + "."
	err = from.read(ctx, from.checkout)
	return from, err
}

// fromModuleCache finds what "go install" fetched, and asks no server.
func fromModuleCache(ctx context.Context, built debug.Module) (from source, err error) {
	var cached struct{ Dir, Sum, GoModSum string }
	if err := goJSON(ctx, &cached, "mod", "download", "-json", hauntModule+"@"+built.Version); err != nil {
		return from, err
	}
	if cached.Sum != built.Sum {
		return from, fmt.Errorf("%s is not what this program was built from", cached.Dir)
	}
	from.version = built.Version
	from.note = "It imports Haunt " + from.version + ", from this machine's module cache.\n" + unpublished +
		"another machine needs the GOPRIVATE and git settings that installed this program. To import a clone instead, use --local PATH."
	err = from.read(ctx, cached.Dir)
	from.sums = fmt.Appendf(from.sums, "%[1]s %[2]s %[3]s\n%[1]s %[2]s/go.mod %[4]s\n", hauntModule, from.version, cached.Sum, cached.GoModSum)
	return from, err
}

func (s *source) read(ctx context.Context, dir string) (err error) {
	path := filepath.Join(dir, "go.mod")
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("not a checkout of Haunt: %w", err)
	}
	if err := goJSON(ctx, &s.module, "mod", "edit", "-json", path); err != nil {
		return err
	}
	if s.module.Module.Path != hauntModule {
		return fmt.Errorf("not a checkout of Haunt: its module is %q", s.module.Module.Path)
	}
	s.sums, err = os.ReadFile(filepath.Join(dir, "go.sum"))
	return err
}

// goJSON runs the go command offline, and away from whatever module the user is in.
func goJSON(ctx context.Context, result any, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = os.TempDir(), &stderr
	cmd.Env = append(cmd.Environ(), "GOPROXY=off", "GONOPROXY=none", "GOSUMDB=off", "GOWORK=off")
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("go %s: %w %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return json.Unmarshal(output, result)
}

func (s source) goMod(module string) []byte {
	text := fmt.Appendf(nil, "module %s\n\ngo %s\n\nrequire %s %s\n", module, cmp.Or(s.module.Go, "1.26.0"), hauntModule, cmp.Or(s.version, "v0.0.0"))
	if s.checkout != "" {
		text = fmt.Appendf(text, "\nreplace %s => %q\n", hauntModule, filepath.ToSlash(s.checkout))
	}
	if len(s.module.Require) == 0 {
		return text
	}
	text = append(text, "\nrequire (\n"...)
	for _, required := range s.module.Require {
		text = fmt.Appendf(text, "\t%s %s // indirect\n", required.Path, required.Version)
	}
	return append(text, ")\n"...)
}

// firstSteps are the commands that the game needs before it builds.
func (s source) firstSteps() string {
	if s.checkout != "" || s.version != "" {
		return ""
	}
	return "\tgo mod edit -replace " + hauntModule + "=PATH\n\tgo mod tidy\n"
}
