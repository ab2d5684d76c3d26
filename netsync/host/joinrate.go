package host

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// maxBuckets bounds the memory that many addresses can take. Those beyond it share one bucket.
const maxBuckets = 1 << 16

// joinRate is a token bucket for each address.
type joinRate struct {
	perSecond float64
	burst     int

	mu      sync.Mutex
	buckets map[netip.Prefix]*rate.Limiter
	swept   time.Time
}

// take spends a token, or says how long until there is one.
func (j *joinRate) take(addr netip.Addr, now time.Time) (wait time.Duration) {
	bits := 32
	if addr.Is6() {
		bits = 64 // One subscriber has all the addresses of such a prefix.
	}
	key, _ := addr.Prefix(bits)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.sweep(now)
	if j.buckets[key] == nil && len(j.buckets) >= maxBuckets {
		key = netip.Prefix{}
	}
	bucket := j.buckets[key]
	if bucket == nil {
		bucket = rate.NewLimiter(rate.Limit(j.perSecond), j.burst)
		j.buckets[key] = bucket
	}
	if bucket.AllowN(now, 1) {
		return 0
	}
	return time.Duration((1-bucket.TokensAt(now))/j.perSecond*float64(time.Second)) + 1
}

func (j *joinRate) sweep(now time.Time) {
	if now.Sub(j.swept) < 10*time.Second {
		return
	}
	kept := map[netip.Prefix]*rate.Limiter{}
	for key, bucket := range j.buckets {
		if bucket.TokensAt(now) < float64(j.burst) {
			kept[key] = bucket
		}
	}
	j.buckets, j.swept = kept, now
}

// clientAddr is the nearest address that is not a trusted proxy. Anything further left in
// X-Forwarded-For is the client's own claim.
func clientAddr(r *http.Request, proxies []netip.Prefix) netip.Addr {
	addr := parseAddr(r.RemoteAddr)
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		next := parseAddr(strings.TrimSpace(hop))
		if !next.IsValid() || !slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return p.Contains(addr) }) {
			break
		}
		addr = next
	}
	return addr
}

func parseAddr(text string) netip.Addr {
	addr, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone("")
}

func isThisMachine(addr netip.Addr, r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return addr.IsLoopback() || ok && parseAddr(local.String()) == addr
}

func addrText(addr netip.Addr) string {
	if !addr.IsValid() {
		return "local"
	}
	return addr.String()
}
