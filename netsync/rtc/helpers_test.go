//go:build !js

package rtc

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pion/transport/v5/vnet"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func listen(t *testing.T, config ListenConfig) *Listener {
	t.Helper()
	l := must(Listen(config))
	t.Cleanup(func() { check(l.Close()) })
	return l
}

// connect returns both ends of a new connection, which the caller closes.
func connect(t *testing.T, l *Listener, config DialConfig) (server, client *Conn) {
	t.Helper()
	return connectEditing(t, l, config, strings.NewReplacer())
}

// connectIgnoringSizeLimit gives a client whose pion will send messages of any size.
func connectIgnoringSizeLimit(t *testing.T, l *Listener) (server, client *Conn) {
	t.Helper()
	return connectEditing(t, l, DialConfig{}, strings.NewReplacer("max-message-size:1150", "max-message-size:100000000"))
}

func connectEditing(t *testing.T, l *Listener, config DialConfig, edit *strings.Replacer) (server, client *Conn) {
	t.Helper()
	var pending *Pending
	client, err := Dial(t.Context(), config, func(ctx context.Context, offer string) (answer string, err error) {
		answer, pending, err = l.Answer(ctx, offer)
		return edit.Replace(answer), err
	})
	if err != nil {
		t.Fatal(err)
	}
	return must(pending.Wait(t.Context())), client
}

func exchange(t *testing.T, a, b *Conn) {
	t.Helper()
	buf := make([]byte, MaxDatagram)
	for _, size := range []int{0, 1, MaxDatagram} {
		for _, pair := range [][2]*Conn{{a, b}, {b, a}} {
			sent := bytes.Repeat([]byte{7}, size)
			check(pair[0].Send(sent))
			clear(sent)
			if n, err := pair[1].Receive(buf); err != nil || !bytes.Equal(buf[:n], bytes.Repeat([]byte{7}, size)) {
				t.Fatalf("sent %d bytes, received %d: %v", size, n, err)
			}
		}
	}
}

// drain receives until the connection ends, and returns why.
func drain(c *Conn) error {
	for buf := make([]byte, MaxDatagram); ; {
		if _, err := c.Receive(buf); err != nil {
			return err
		}
	}
}

const serverIP, clientIP, bystanderIP = "10.0.0.1", "10.0.0.2", "10.0.0.3"

// link is a listener and a client's machine on pion's virtual network. Use it in a synctest bubble.
type link struct {
	*Listener
	dial      DialConfig
	serverNet *vnet.Net

	lossPercent         atomic.Int32
	onlyICE             atomic.Bool
	fromServer, strayed atomic.Int64
}

func newLink(t *testing.T, rtt time.Duration) *link {
	t.Helper()
	k := &link{}
	router := must(vnet.NewRouter(&vnet.RouterConfig{CIDR: "10.0.0.0/24", MinDelay: rtt / 2, LoggerFactory: pionLog{}}))
	machine := func(ip string) *vnet.Net {
		n := must(vnet.NewNet(&vnet.NetConfig{StaticIPs: []string{ip}}))
		check(router.AddNet(n))
		return n
	}
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 2))
	router.AddChunkFilter(func(c vnet.Chunk) bool {
		if addrPortOf(c.SourceAddr()).Addr().String() == serverIP {
			k.fromServer.Add(1)
		}
		if to := addrPortOf(c.DestinationAddr()).Addr().String(); to != serverIP && to != clientIP {
			k.strayed.Add(1)
		}
		mu.Lock()
		defer mu.Unlock()
		isICE := c.UserData()[0] < 2
		return random.Int32N(100) >= k.lossPercent.Load() && (isICE || !k.onlyICE.Load())
	})
	k.serverNet = machine(serverIP)
	k.dial.network = machine(clientIP)
	check(router.Start())
	t.Cleanup(func() {
		time.Sleep(time.Minute) // A bubble's clock stops with its test, so let pion's timers run out.
		check(router.Stop())
	})
	k.Listener = listen(t, ListenConfig{Addr: serverIP + ":7000", network: k.serverNet})
	return k
}

func (k *link) connect(t *testing.T) (server, client *Conn) {
	t.Helper()
	server, client = connect(t, k.Listener, k.dial)
	t.Cleanup(func() { check(client.Close()) })
	return server, client
}
