package admin

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"time"
)

// These handlers stand in for net/http/pprof. Importing that registers it on
// http.DefaultServeMux, which is the public listener of many a program that mounts a host.

const longestRecording = 600 // seconds

func serveProfileIndex(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, `<!doctype html><title>Profiles</title><link rel="stylesheet" href="../../style.css"><link rel="icon" href="../../icon.svg">
<main class="card"><h2>Profiles</h2><ul><li><a href="profile?seconds=10">CPU, for 10 seconds</a><li><a href="trace?seconds=1">execution trace, for 1 second</a>`)
	for _, profile := range pprof.Profiles() {
		_, _ = fmt.Fprintf(w, `<li><a href="./%s?debug=1">%s</a> (%d)`, html.EscapeString(url.PathEscape(profile.Name())), html.EscapeString(profile.Name()), profile.Count())
	}
	_, _ = io.WriteString(w, "</ul></main>")
}

func serveProfile(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/octet-stream")
	if err := writeProfile(w, r); err != nil {
		w.Header().Set("X-Go-Pprof", "1") // has go tool pprof show the text
		respond(w, nil, err)
	}
}

func writeProfile(w http.ResponseWriter, r *http.Request) error {
	name, query := r.PathValue("name"), r.URL.Query()
	seconds, badSeconds := whole(query, "seconds")
	debug, badDebug := whole(query, "debug")
	switch profile := pprof.Lookup(name); {
	case badSeconds != nil || badDebug != nil:
		return cmp.Or(badSeconds, badDebug)
	case seconds > longestRecording:
		return badRequest("a recording lasts %d seconds at most", longestRecording)
	case name == "profile":
		return record(w, r, cmp.Or(seconds, 30), pprof.StartCPUProfile, pprof.StopCPUProfile)
	case name == "trace":
		return record(w, r, cmp.Or(seconds, 1), trace.Start, trace.Stop)
	case profile == nil:
		return &failure{http.StatusNotFound, fmt.Sprintf("there is no profile named %q", name)}
	case seconds > 0:
		return badRequest("the %s profile takes no seconds: fetch it twice, and compare with go tool pprof -base", name)
	default:
		if query.Has("gc") {
			runtime.GC()
		}
		if debug > 0 {
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		}
		_ = profile.WriteTo(w, debug) // It fails only if the client has gone.
		return nil
	}
}

func record(w http.ResponseWriter, r *http.Request, seconds int, start func(io.Writer) error, stop func()) error {
	length := time.Duration(seconds) * time.Second
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(length + time.Minute)) // past the server's own, if it has one
	if err := start(w); err != nil {
		return &failure{http.StatusConflict, err.Error()}
	}
	defer stop()
	select {
	case <-time.After(length):
	case <-r.Context().Done():
	}
	return nil
}
