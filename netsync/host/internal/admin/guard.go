package admin

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// guard keeps other sites' pages from using an operator's browser as a way in.
func guard(hostNames []string, next http.Handler) http.Handler {
	known := []string{"localhost"}
	for _, name := range hostNames {
		if name != "" {
			known = append(known, bareName(name))
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		// A page whose DNS name has been rebound to this address is of the same origin, as far as
		// the browser knows. Only the name gives it away.
		name := bareName(r.Host)
		_, notAnAddress := netip.ParseAddr(name)
		switch isPage := r.Method == http.MethodGet && r.URL.Path == "/"; {
		case notAnAddress != nil && !slices.Contains(known, name):
			http.Error(w, fmt.Sprintf("the admin handler does not answer to the name %q: give it with --admin-host, or to Host.Admin", name), http.StatusForbidden)
		case !isPage && mayBeFromAnotherSite(r): // Any site may link to the page, whose loading changes nothing.
			http.Error(w, "a browser may ask for this only from the inspector page", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func bareName(host string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
}

// mayBeFromAnotherSite is stricter than http.CrossOriginProtection, which lets every GET through:
// here a GET can start a profile or hold up a tick.
func mayBeFromAnotherSite(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	// Over plain HTTP to another machine, browsers leave that header out. A page can withhold the
	// next two but not forge them, so a browser that shows neither is refused as well.
	for _, name := range []string{"Origin", "Referer"} {
		if value := r.Header.Get(name); value != "" {
			from, err := url.Parse(value)
			return err != nil || !strings.EqualFold(from.Host, r.Host)
		}
	}
	return strings.HasPrefix(r.UserAgent(), "Mozilla/")
}
