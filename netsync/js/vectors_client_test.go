package js_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/input"
	"github.com/haunt/haunt/netsync/internal/link"
	"github.com/haunt/haunt/netsync/internal/wire"
	"github.com/haunt/haunt/netsync/packet"
)

type record = map[string]any

// compile returns a type's plan, and a first record that describes it as a schema would.
func compile[T any](t *testing.T) (*codec.Plan, []record) {
	t.Helper()
	plan, err := codec.Compile(reflect.TypeFor[T](), false)
	if err != nil {
		t.Fatal(err)
	}
	described, err := msgpack.Marshal(plan.Type)
	if err != nil {
		t.Fatal(err)
	}
	return plan, []record{{"type": described}}
}

func TestValueVectors(t *testing.T) {
	plan, records := compile[Kinds](t)
	r := rand.New(rand.NewPCG(3, 4))
	var encoder codec.Encoder
	var decoder codec.Decoder
	for i := range 24 {
		value := randomKinds(r, func() ecs.Entity { return ecs.EntityFromBits(uint64(r.IntN(2)) * (1<<32 | 1<<20 | uint64(r.IntN(9)))) })
		if i == 0 {
			value.Text, value.Bytes = strings.Repeat("a", 256), make([]byte, 256)
		}
		data := codec.Translate(nil, encoder.Value(plan, unsafe.Pointer(&value)), ecs.Entity.Bits)
		var decoded Kinds
		if err := decoder.Value(plan, data, unsafe.Pointer(&decoded), ecs.EntityFromBits); err != nil {
			t.Fatal(err)
		}
		words := make([]uint32, len(plan.Widths))
		plan.Quantise(unsafe.Pointer(&value), words)
		records = append(records, record{"value": plain(reflect.ValueOf(value), ecs.Entity.Bits), "bytes": data, "words": words,
			"decoded": plain(reflect.ValueOf(decoded), ecs.Entity.Bits)})
	}
	checkVector(t, "values.jsonl", records)
}

func TestInputVectors(t *testing.T) {
	type Controls struct {
		Pad    Pad
		Aim    float32 `net:"angle"`
		Weapon int8
		Wheel  int32
		Exact  float32
	}
	plan, records := compile[Controls](t)
	r := rand.New(rand.NewPCG(5, 6))
	sender := input.NewSender(append(plan.Widths[:len(plan.Widths):len(plan.Widths)], input.LagBits))
	var value Controls
	for i := range uint64(150) {
		if r.IntN(3) == 0 || i > 60 {
			value.Pad = Pad{float32(r.IntN(481)-240) / 200, float32(r.IntN(3) - 1), r.IntN(2) == 0}
			value.Aim, value.Weapon, value.Wheel, value.Exact = r.Float32()*20, int8(r.Uint32()), int32(r.Uint32())>>r.IntN(32), r.Float32()
		}
		tick, lag, stamp := 65536-20+i, r.IntN(3), 65000+33*i
		words := make([]uint32, len(plan.Widths), len(plan.Widths)+1)
		plan.Quantise(unsafe.Pointer(&value), words)
		sender.Put(tick, append(words, uint32(lag*input.LagUnits)))
		entry := record{"tick": tick, "lag": lag, "value": plain(reflect.ValueOf(value), nil)}
		// The last ninety go unacknowledged, and outgrow a message.
		if i < 60 || i%30 == 29 {
			entry["now"], entry["message"] = stamp, sender.AppendMessage(nil, tick, uint16(stamp))
		}
		if i < 60 && r.IntN(4) == 0 {
			entry["delivered"], sender.Acked = true, tick
		}
		records = append(records, entry)
	}
	checkVector(t, "inputs.jsonl", records)
}

// A client's end of a link, through loss, a long blackout, and a gap too old for a header to list.
func TestLinkVectors(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	end := func(server bool) *link.Link {
		return link.New(link.Config{Server: server, MaxIncoming: 1 << 20, Rate: 1 << 20, FixedRate: true, FirstSequence: firstSequence}, 0)
	}
	client, server := end(false), end(true)
	var records []record
	for step := range 160 {
		now := time.Duration(step*33+r.IntN(20)) * time.Millisecond
		entry := record{"now": now.Milliseconds()}
		if r.IntN(4) > 0 {
			lane, size := link.Lane(r.IntN(3)), []int{0, 3, 9, 20, 5, 1, 7, 2, 253, 254, 700}[r.IntN(11)]
			client.Queue(lane, wire.AppendMessage(nil, packet.FirstUser, bytes.Repeat([]byte{byte(step)}, size)), 0, nil, now)
			entry["queue"] = record{"lane": lane, "size": size, "fill": step}
		}
		allowance := []int{0, 100, wire.MaxDatagram}[r.IntN(3)]
		if step > 40 && step < 55 { // unreliable messages expire
			allowance = 0
		}
		datagram := client.Fill(client.Begin(nil, 0, now), allowance, now)
		client.Finish(datagram, 0, link.Note{})
		entry["allowance"], entry["sends"] = allowance, datagram
		if r.IntN(4) > 0 {
			if _, _, err := server.Receive(datagram, now); err != nil {
				t.Fatal(err)
			}
		}
		answers, arrived := 1, [][]byte{}
		if step == 100 || step == 130 {
			answers = 300
		}
		for i := range answers {
			datagram = server.Begin(nil, uint64(step), now)
			server.Finish(datagram, 0, link.Note{})
			if answers == 1 && r.IntN(4) == 0 || step == 100 && i < answers-1 || step == 130 && i == 0 {
				continue
			}
			if _, _, err := client.Receive(datagram, now); err != nil {
				t.Fatal(err)
			}
			arrived = append(arrived, datagram)
		}
		entry["receives"] = arrived
		records = append(records, entry)
	}
	checkVector(t, "link.jsonl", records)
}

func TestPacketVectors(t *testing.T) {
	var records []record
	var w packet.Writer
	add := func(kind string, values ...any) {
		for _, value := range values {
			w.Reset()
			put := reflect.ValueOf(&w).MethodByName("Put" + kind)
			argument := reflect.ValueOf(value).Convert(put.Type().In(0))
			put.Call([]reflect.Value{argument})
			records = append(records, record{"kind": kind, "value": plain(argument, nil), "bytes": bytes.Clone(w.Bytes())})
		}
	}
	add("Bool", true, false)
	add("Byte", 0, 255)
	add("Int8", -128, 127)
	add("Uint16", 1, 65535)
	add("Int16", -32768, 258)
	add("Uint32", 1, uint32(math.MaxUint32))
	add("Int32", math.MinInt32, 66051)
	add("Float32", 0.1, -3e38)
	add("Float64", 0.1, 5e-324)
	add("ShortString", "", "é🔥", strings.Repeat("a", 255))
	add("LongString", "", strings.Repeat("é", 150))
	for _, kind := range []string{"Uint64", "Uvarint"} {
		add(kind, 0, 127, 128, uint64(1<<53-1), uint64(1<<53+1), uint64(math.MaxUint64))
	}
	for _, kind := range []string{"Int64", "Varint"} {
		add(kind, -64, 63, 64, int64(-1<<53-1), int64(math.MinInt64), int64(math.MaxInt64))
	}
	checkVector(t, "packets.jsonl", records)
}
