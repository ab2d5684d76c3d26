//go:build !js

package rtc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/haunt/haunt/internal/browsertest"
	"github.com/haunt/haunt/netsync/ws"
)

// datagramConn is what a host declares to treat both transports alike.
type datagramConn interface {
	Send(datagram []byte) error
	Receive(buf []byte) (int, error)
	Shutdown(ctx context.Context) error
	Close() error
}

// site serves a page, signalling and a WebSocket.
type site struct {
	*http.ServeMux
	url      string
	accepted chan datagramConn
}

func newSite(t *testing.T) *site {
	l := listen(t, ListenConfig{ConnectTimeout: time.Minute})
	s := &site{ServeMux: http.NewServeMux(), accepted: make(chan datagramConn, 4)}
	s.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><script>
			var signal = async (offer) => (await fetch("/offer", {method: "POST", body: offer})).text();
		</script>`)
	})
	s.HandleFunc("POST /offer", func(w http.ResponseWriter, r *http.Request) {
		answer, pending, err := l.Answer(r.Context(), string(must(io.ReadAll(r.Body))))
		check(err)
		_, _ = io.WriteString(w, answer)
		go func() {
			if c, err := pending.Wait(t.Context()); err == nil {
				s.accepted <- c
			}
		}()
	})
	s.HandleFunc("GET /ws", func(w http.ResponseWriter, r *http.Request) {
		s.accepted <- must(ws.Accept(w, r, ws.AcceptConfig{}))
	})
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// acceptEchoing returns the next connection, once it has echoed datagrams of several sizes.
func (s *site) acceptEchoing(t *testing.T) datagramConn {
	t.Helper()
	select {
	case c := <-s.accepted:
		watchdog := time.AfterFunc(time.Minute, func() { check(c.Close()) })
		t.Cleanup(func() { watchdog.Stop() })
		buf := make([]byte, MaxDatagram)
		for _, size := range []int{1, 100, MaxDatagram} {
			sent := bytes.Repeat([]byte{byte(size)}, size)
			check(c.Send(sent))
			if n, err := c.Receive(buf); err != nil || !bytes.Equal(buf[:n], sent) {
				t.Fatalf("%T: sent %d bytes, and %d came back: %v", c, size, n, err)
			}
		}
		return c
	case <-time.After(time.Minute):
		t.Fatal("the page did not connect")
		return nil
	}
}

func TestChromiumExchangesDatagrams(t *testing.T) {
	s := newSite(t)
	page := browsertest.Start(t).Open(s.url)
	page.Run(`var pc = new RTCPeerConnection(), last;
		var channel = pc.createDataChannel("", {negotiated: true, id: 0, ordered: false, maxRetransmits: 0});
		channel.binaryType = "arraybuffer";
		channel.onmessage = (event) => {
			last = new TextDecoder().decode(event.data);
			if (last !== "bye") channel.send(event.data);
		};
		pc.setLocalDescription()
			.then(() => signal(pc.localDescription.sdp))
			.then((sdp) => pc.setRemoteDescription({type: "answer", sdp}))`)
	c := s.acceptEchoing(t)
	if got := browsertest.Eval[int](page, `pc.sctp.maxMessageSize`); got != MaxDatagram {
		t.Errorf("the browser may send %d bytes", got)
	}
	check(errors.Join(c.Send([]byte("bye")), c.Shutdown(t.Context())))
	page.Wait(`last === "bye" && channel.readyState === "closed"`)
}

func goForWasm(t *testing.T, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestWasmLinksNeitherHTTPNorPion(t *testing.T) {
	for dependency := range strings.Lines(goForWasm(t, "list", "-deps", "./internal/wasmecho")) {
		if dependency == "net/http\n" || strings.Contains(dependency, "pion") {
			t.Errorf("WebAssembly links %s", dependency)
		}
	}
}

func TestWasmDialsBothTransports(t *testing.T) {
	browser, s, dir := browsertest.Start(t), newSite(t), t.TempDir()
	goForWasm(t, "build", "-buildvcs=false", "-o", filepath.Join(dir, "echo.wasm"), "./internal/wasmecho")
	s.Handle("GET /echo.wasm", http.FileServer(http.Dir(dir)))
	page := browser.Open(s.url)
	page.Run(string(must(os.ReadFile(filepath.Join(goForWasm(t, "env", "GOROOT"), "lib", "wasm", "wasm_exec.js")))))
	page.Run(`var endings = [], go = new Go();
		WebAssembly.instantiateStreaming(fetch("/echo.wasm"), go.importObject).then((wasm) => { go.run(wasm.instance); })`)
	for range 2 {
		c := s.acceptEchoing(t)
		check(errors.Join(c.Send([]byte("bye")), c.Shutdown(t.Context())))
	}
	for range 2 {
		c, buf := s.acceptEchoing(t), make([]byte, MaxDatagram)
		check(c.Send([]byte("leave")))
		if n, err := c.Receive(buf); string(buf[:n]) != "leave" {
			t.Errorf("%T: the goodbye was %q, %v", c, buf[:n], err)
		}
		if _, err := c.Receive(buf); !errors.Is(err, io.EOF) {
			t.Errorf("%T: after the goodbye: %v", c, err)
		}
	}
	page.Wait(`endings.length === 4`)
	want := []string{"EOF", "EOF", "use of closed network connection", "use of closed network connection"}
	if got := browsertest.Eval[[]string](page, `endings`); !slices.Equal(got, want) {
		t.Errorf("the connections ended with %q", got)
	}
}
