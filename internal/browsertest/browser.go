package browsertest

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// patience bounds each step. It is long because a loaded machine is not a failure.
const patience = 60 * time.Second

// Browser is a headless Chromium that ends with its test.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// Start launches Chromium, or skips the test. It reaches nothing by name but localhost. Further
// options, such as chromedp.Flag, override the defaults.
func Start(t testing.TB, options ...chromedp.ExecAllocatorOption) *Browser {
	t.Helper()
	options = slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(Chromium(t)),
		chromedp.WindowSize(1280, 800),
		chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Its sandbox refuses to run as root.
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1"),
		// WebRTC and Cast would otherwise multicast on every interface.
		chromedp.Flag("disable-features", "WebRtcHideLocalIpsWithMdns,MediaRouter,Translate"),
		// Without it, WebRTC cannot connect on a machine that has only loopback.
		chromedp.Flag("allow-loopback-in-peer-connection", true),
	}, options)
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopAllocator)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	// The first call owns the process, so it cannot be given a context with a deadline.
	watchdog := time.AfterFunc(patience, stopAllocator)
	defer watchdog.Stop()
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting Chromium: %v", err)
	}
	return &Browser{t, ctx}
}
