package main

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/haunt/haunt/game"
	"github.com/haunt/haunt/netsync/client"
)

var soakFor = flag.Duration("soak", 0, "how long TestSoak runs")

// TestSoak has 100 bots join the demo over WebRTC, play for 5 to 25 seconds, leave, and come
// back as new players.
func TestSoak(t *testing.T) {
	if *soakFor == 0 {
		t.Skip("it takes minutes: run it with -soak 15m -timeout 30m")
	}
	admin := newAdmin(t)
	url, stop := startDemo(t, "--bots", "0", "--admin", admin.addr)
	defer stop(syscall.SIGTERM)
	level, err := game.BuiltIn(game.Keep)
	if err != nil {
		t.Fatal(err)
	}
	sample := func() (megabytes, goroutines float64) {
		admin.get("/debug/pprof/heap?gc=1")
		m := admin.metrics()
		return m["go_memstats_heap_alloc_bytes"] / 1e6, m["go_goroutines"]
	}
	_, idle := sample()

	ctx, cancel := context.WithTimeout(t.Context(), *soakFor)
	defer cancel()
	var bots sync.WaitGroup
	var visits, failures atomic.Int64
	for n := range uint64(100) {
		bots.Go(func() {
			for random := rand.New(rand.NewPCG(n, 0)); ctx.Err() == nil && failures.Load() < 100; visits.Add(1) {
				var bot *game.Bot
				conn, err := client.Dial(t.Context(), level.Define, client.Config{URL: url, Transport: client.WebRTC,
					OnRoom: func(c *client.Conn) { bot = game.NewBot(c.Client, n) }})
				if err == nil {
					visit, leave := context.WithTimeout(ctx, time.Duration(5+random.IntN(21))*time.Second)
					err = conn.Run(visit, func() { bot.Think() })
					leave()
				}
				if err != nil {
					failures.Add(1)
					t.Errorf("bot %d: %v", n, err)
				}
			}
		})
	}
	var heaps, goroutines []float64
	for range 29 {
		time.Sleep(*soakFor / 30)
		h, g := sample()
		heaps, goroutines = append(heaps, h), append(goroutines, g)
	}
	bots.Wait()

	// The first third is left out, while the world fills with corpses and buffers find their sizes.
	for name, series := range map[string][]float64{"heap in MB": heaps, "goroutines": goroutines} {
		middle, last := slices.Sorted(slices.Values(series[9:19]))[5], slices.Sorted(slices.Values(series[19:]))[5]
		t.Logf("%s: median %.1f in the second third and %.1f in the last; all: %.0f", name, middle, last, series)
		if last > 1.1*middle {
			t.Errorf("%s grew by more than a tenth", name)
		}
	}
	heap, left := sample()
	for deadline := time.Now().Add(time.Minute); left > idle+5 && time.Now().Before(deadline); heap, left = sample() {
		time.Sleep(time.Second)
	}
	t.Logf("%d visits; afterwards %.1f MB and %.0f goroutines, against %.0f before", visits.Load(), heap, left, idle)
	if left > idle+5 {
		t.Error("goroutines were left behind")
	}
}
