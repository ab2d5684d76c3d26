package codec

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"github.com/vmihailenco/msgpack/v5"
	"pgregory.net/rapid"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/internal/guard"
)

type leaf struct {
	Flag bool
	Text string
}

type sample struct {
	Small  int8
	Wide   uint64
	Exact  float32
	Pair   [2]int32
	Leaf   leaf
	Leaves []leaf
	Table  map[int16][]byte
}

func mustCompile[T any](t testing.TB) *Plan {
	t.Helper()
	plan, err := Compile(reflect.TypeFor[T](), false)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func noEntity(uint64) ecs.Entity { return ecs.Entity{} }

func TestBothFormsRoundTrip(t *testing.T) {
	plan := mustCompile[sample](t)
	rapid.Check(t, func(t *rapid.T) {
		var e Encoder
		var d Decoder
		var whole, pieced sample
		value, words := rapid.Make[sample]().Draw(t, "value"), make([]uint32, len(plan.Widths))
		plan.Quantise(unsafe.Pointer(&value), words)
		plan.Restore(words, unsafe.Pointer(&pieced))
		err := errors.Join(d.Value(plan, e.Value(plan, unsafe.Pointer(&value)), unsafe.Pointer(&whole), noEntity),
			d.Tail(plan, e.Tail(plan, unsafe.Pointer(&value)), unsafe.Pointer(&pieced), noEntity))
		// Printed, because an empty slice or map comes back as nil.
		if want := fmt.Sprint(value); err != nil || fmt.Sprint(whole) != want || fmt.Sprint(pieced) != want {
			t.Fatalf("got %v and %v, %v", whole, pieced, err)
		}
		if !bytes.Equal(bytes.Clone(e.Value(plan, unsafe.Pointer(&value))), e.Value(plan, unsafe.Pointer(&whole))) {
			t.Fatal("equal values have different bytes")
		}
	})
}

func TestQuantisingErrsByHalfAStepAtMost(t *testing.T) {
	type pose struct {
		X       float64 `net:"step=0.01"`
		Heading float64 `net:"angle"`
	}
	plan := mustCompile[pose](t)
	rapid.Check(t, func(t *rapid.T) {
		var got pose
		value, words := pose{rapid.Float64Range(-2e7, 2e7).Draw(t, "x"), rapid.Float64Range(-1e8, 1e8).Draw(t, "heading")}, make([]uint32, 2)
		plan.Quantise(unsafe.Pointer(&value), words)
		plan.Restore(words, unsafe.Pointer(&got))
		if math.Abs(got.X-value.X) > 0.00501 || math.Abs(math.Remainder(got.Heading-value.Heading, turn)) > 1.001*turn/8192 {
			t.Fatalf("got %v", got)
		}
	})
}

func TestMalformedTagsAreRefusedByField(t *testing.T) {
	for typ, tags := range map[reflect.Type][]reflect.StructTag{
		reflect.TypeFor[float32](): {`net:"stpe=1"`, `net:"step"`, `net:"step=0"`, `net:"step=-1"`, `net:"step=NaN"`, `net:"step=1e-320"`, `net:"step=1,step=2"`,
			`net:"step=1,"`, `net:"min=2,max=1"`, `net:"max=Inf"`, `net:"bits=8"`, `net:"angle,bits=1"`, `net:"angle,bits=25"`, `net:"angle,bits=2.5"`, `net:"angle=1"`,
			`net:"angle,step=1"`, `net:"jump"`, `net:step=1`, `net: "step=1"`, `net="step=1"`, `net:"step=1`, `net:"-,step=1"`, `net:"step=0.01,min=1e9"`},
		reflect.TypeFor[int]():      {`net:"step=1"`, `net:"max=3"`, `net:"angle"`},
		reflect.TypeFor[[]int]():    {`net:"jump"`, `net:"step=1"`},
		reflect.TypeFor[string]():   {`net:"jump"`},
		reflect.TypeFor[[]byte]():   {`net:"step=1"`},
		reflect.TypeFor[struct{}](): {`net:"step=1"`},
	} {
		for _, tag := range tags {
			_, err := Compile(reflect.StructOf([]reflect.StructField{{Name: "Speed", Type: typ, Tag: tag}}), false)
			if err == nil || !strings.Contains(err.Error(), "Speed") {
				t.Errorf("%s on a %v: got %v", tag, typ, err)
			}
		}
	}
}

func TestValuesOfTheWrongShapeAreRefused(t *testing.T) {
	plan := mustCompile[sample](t)
	for field, values := range [][]any{{128, -129, uint64(math.MaxUint64), "1"}, {-1, 1.5}, {math.NaN(), true}, {[]int{1}, []int{1, 2, 3}, nil}, {[]any{}, 1}, {"leaves"}, {map[string]int{"a": 1}}} {
		for _, wrong := range values {
			fields := []any{0, 0, 0, []int{0, 0}, []any{false, ""}, nil, nil}
			fields[field] = wrong
			data, _ := msgpack.Marshal(fields)
			err := new(Decoder).Value(plan, data, unsafe.Pointer(new(sample)), noEntity)
			if name := plan.Type.Fields[field].Name; !errors.Is(err, guard.ErrMalformed) || !strings.Contains(err.Error(), name) {
				t.Errorf("%v as %s: got %v", wrong, name, err)
			}
		}
	}
}

func TestLocalFieldsCannotMultiplyMemory(t *testing.T) {
	type heavy struct {
		Items []struct {
			Cache [1 << 16]byte `net:"-"`
		}
	}
	data := append([]byte{0x91, 0xdc, 3, 0}, bytes.Repeat([]byte{0x90}, 3<<8)...)
	if err := new(Decoder).Value(mustCompile[heavy](t), data, unsafe.Pointer(new(heavy)), noEntity); err == nil || !strings.Contains(err.Error(), "too large in memory") {
		t.Errorf("got %v", err)
	}
}

func TestDeepestTypeIsComparedQuicklyAndDeeperRefused(t *testing.T) {
	nested := func(depth int) reflect.Type {
		typ := reflect.TypeFor[bool]()
		for range depth {
			typ = reflect.StructOf([]reflect.StructField{{Name: "In", Type: typ}})
		}
		return typ
	}
	plan, err := Compile(nested(MaxDepth-2), false)
	if _, deeper := Compile(nested(MaxDepth), false); err != nil || deeper == nil {
		t.Fatalf("got %v, and %v for a deeper type", err, deeper)
	}
	var theirs Type
	data, _ := msgpack.Marshal(plan.Type)
	if err := Unmarshal(data, &theirs); err != nil || Difference("T", plan.Type, &theirs) != "" {
		t.Errorf("the type changed on its way: %v", err)
	}
}
