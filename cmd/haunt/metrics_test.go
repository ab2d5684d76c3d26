package main

import (
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

// admin is the admin listener of a demo in another process.
type admin struct {
	t    testing.TB
	addr string
}

func newAdmin(t testing.TB) admin {
	t.Helper()
	probe, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = probe.Close() }()
	return admin{t, probe.Addr().String()}
}

func (a admin) get(path string) string {
	a.t.Helper()
	response, err := http.Get("http://" + a.addr + path) //nolint:noctx // The test's own time-out covers it.
	if err != nil {
		a.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		a.t.Fatalf("%s: %s, %v", path, response.Status, err)
	}
	return string(body)
}

// metrics returns each metric, summed over its labels.
func (a admin) metrics() map[string]float64 {
	a.t.Helper()
	sums := map[string]float64{}
	for line := range strings.Lines(a.get("/metrics")) {
		words := strings.Fields(line)
		if value, err := strconv.ParseFloat(words[len(words)-1], 64); err == nil && words[0] != "#" {
			name, _, _ := strings.Cut(words[0], "{")
			sums[name] += value
		}
	}
	return sums
}
