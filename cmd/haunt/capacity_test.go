package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/webrtc/v4"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/haunt/haunt/netsync/rtc"
)

var capacityBots = flag.Int("bots", 150, "how many bots BenchmarkCapacity runs")

const (
	capacityWindow = 20 * time.Second
	capacityWarmup = 5 * time.Second
	tickInterval   = time.Second / 30
)

// BenchmarkCapacity plays the demo with bots from another process, and then has a bare pion
// server pass messages of the same sizes to as many peers. Run it with -benchtime 1x.
func BenchmarkCapacity(b *testing.B) {
	peers := *capacityBots
	admin := newAdmin(b)
	url, stop := startDemo(b, "--bots", "0", "--admin", admin.addr, "--room-peers", "1024")
	bots, stderr := haunt(b, "bots", "--url", url, "--count", strconv.Itoa(peers), "--transport", "webrtc",
		"--for", (capacityWindow + 2*capacityWarmup).String())
	if err := bots.Start(); err != nil {
		b.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); admin.metrics()["haunt_peers"] < float64(peers); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatal("the bots did not all join")
		}
	}
	demo := admin.growth()
	if err := bots.Wait(); err != nil {
		b.Fatal(err, stderr)
	}
	stop(syscall.SIGTERM)

	peerTicks := float64(peers) * float64(capacityWindow/tickInterval)
	down, up := int(demo["haunt_sent_bytes_total"]/peerTicks), int(demo["haunt_received_bytes_total"]/peerTicks)
	ours, bare := demo["process_cpu_seconds_total"], runBare(b, peers, down, up)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(demo["haunt_late_ticks_total"], "late-ticks")
	b.ReportMetric(float64(down), "B-down")
	b.ReportMetric(float64(up), "B-up")
	b.ReportMetric(ours/peerTicks*1e6, "haunt-µs/peer-tick")
	b.ReportMetric(bare/peerTicks*1e6, "pion-µs/peer-tick")
	b.ReportMetric(ours/bare, "ratio")
}

// growth is how much each metric rises in the window.
func (a admin) growth() map[string]float64 {
	time.Sleep(capacityWarmup)
	before := a.metrics()
	time.Sleep(capacityWindow)
	after := a.metrics()
	for name := range after {
		after[name] -= before[name]
	}
	return after
}

// runBare returns the CPU seconds that the bare server takes in the window.
func runBare(b *testing.B, peers, down, up int) float64 {
	server, _ := haunt(b)
	server.Env = append(server.Env, "HAUNT_TEST_AS_BARE_PION="+strconv.Itoa(down))
	stdout, err := server.StdoutPipe()
	if err != nil || server.Start() != nil {
		b.Fatal("the bare server did not start", err)
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	addr := strings.TrimSpace(line)
	signal := func(_ context.Context, offer string) (string, error) {
		response, err := http.Post("http://"+addr, "text/plain", strings.NewReader(offer)) //nolint:noctx // The time-out covers it.
		if err != nil {
			return "", err
		}
		defer func() { _ = response.Body.Close() }()
		answer, err := io.ReadAll(response.Body)
		return string(answer), err
	}
	for range peers {
		conn, err := rtc.Dial(b.Context(), rtc.DialConfig{LoopbackOnly: true}, signal)
		if err != nil {
			b.Fatal(err)
		}
		defer func() { _ = conn.Close() }()
		go func() {
			for buf, err := make([]byte, rtc.MaxDatagram), error(nil); err == nil; {
				_, err = conn.Receive(buf)
			}
		}()
		go func() {
			ticker, message := time.NewTicker(tickInterval), make([]byte, up)
			defer ticker.Stop()
			for conn.Send(message) == nil {
				<-ticker.C
			}
		}()
	}
	return admin{b, addr}.growth()["process_cpu_seconds_total"]
}

// serveBarePion sends each peer a message of the given size in each tick, and reads and drops
// what comes. It has the settings of package rtc that bear on cost, and nothing else of Haunt's.
func serveBarePion(size int) error {
	udp, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	var settings webrtc.SettingEngine
	settings.SetLite(true)
	settings.SetICEUDPMux(webrtc.NewICEUDPMux(nil, udp))
	settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4})
	settings.SetIncludeLoopbackCandidate(true)
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	settings.SetSCTPMinCwnd(128 << 10)
	settings.DetachDataChannels()
	api := webrtc.NewAPI(webrtc.WithSettingEngine(settings), webrtc.WithMediaEngine(&webrtc.MediaEngine{}), webrtc.WithInterceptorRegistry(&interceptor.Registry{}))

	var channels sync.Map
	go func() {
		message := make([]byte, size)
		for range time.Tick(tickInterval) {
			for channel := range channels.Range {
				_, _ = channel.(io.Writer).Write(message)
			}
		}
	}()
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.Handler())
	mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		offer, _ := io.ReadAll(r.Body)
		answer, err := answerBare(api, string(offer), &channels)
		if err != nil {
			answer = err.Error()
		}
		_, _ = io.WriteString(w, answer)
	})
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintln(os.Stdout, listener.Addr())
	return http.Serve(listener, mux)
}

func answerBare(api *webrtc.API, offer string, channels *sync.Map) (string, error) {
	pc, err := api.NewPeerConnection(webrtc.Configuration{})
	if err != nil {
		return "", err
	}
	channel, err := pc.CreateDataChannel("", &webrtc.DataChannelInit{Negotiated: new(true), ID: new(uint16(0)), Ordered: new(false), MaxRetransmits: new(uint16(1))})
	if err != nil {
		return "", err
	}
	channel.OnOpen(func() {
		detached, err := channel.Detach()
		if err == nil {
			channels.Store(detached, true)
		}
		for buf := make([]byte, rtc.MaxDatagram); err == nil; {
			_, err = detached.Read(buf)
		}
	})
	if err := pc.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeOffer, SDP: offer}); err != nil {
		return "", err
	}
	answer, err := pc.CreateAnswer(nil)
	gathered := webrtc.GatheringCompletePromise(pc)
	if err == nil {
		err = pc.SetLocalDescription(answer)
	}
	if err != nil {
		return "", err
	}
	<-gathered
	return pc.LocalDescription().SDP, nil
}
