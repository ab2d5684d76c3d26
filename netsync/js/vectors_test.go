package js_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/haunt/haunt/ecs"
)

var update = flag.Bool("update", false, "write the vectors in testdata/wire instead of checking them")

// firstSequence is near enough to the wrap that every test passes it.
const firstSequence = 65536 - 40

func vectorPath(name string) string { return filepath.Join("..", "..", "testdata", "wire", name) }

// checkVector compares a file with the given records, one a line, or with -update writes it.
func checkVector[T any](t *testing.T, name string, records []T) {
	t.Helper()
	var text bytes.Buffer
	for _, record := range records {
		if err := json.NewEncoder(&text).Encode(record); err != nil {
			t.Fatal(err)
		}
	}
	if *update {
		if err := os.WriteFile(vectorPath(name), text.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	stored, err := os.ReadFile(vectorPath(name))
	if err != nil {
		t.Fatal(err)
	}
	want, got := strings.Split(strings.ReplaceAll(string(stored), "\r\n", "\n"), "\n"), strings.Split(text.String(), "\n")
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			t.Fatalf("%s, line %d: Go gives\n%.600s\nand the file has\n%.600s\nIf the protocol was meant to change, run with -update.", name, i+1, got[i], want[i])
		}
	}
}

// plain returns a value as the vectors give it: an entity as a number, a float32 widened, an
// integer that a float64 cannot hold as a string, and nothing as null.
func plain(v reflect.Value, number func(ecs.Entity) uint64) any {
	const safe = 1<<53 - 1
	switch value := v.Interface().(type) {
	case ecs.Entity:
		return number(value)
	case []byte:
		return append([]byte{}, value...)
	}
	switch {
	case v.CanFloat():
		return v.Float()
	case v.CanInt() && (v.Int() > safe || v.Int() < -safe), v.CanUint() && v.Uint() > safe:
		return fmt.Sprint(v)
	case v.Kind() == reflect.Struct:
		fields := map[string]any{}
		for i := range v.NumField() {
			fields[v.Type().Field(i).Name] = plain(v.Field(i), number)
		}
		return fields
	case v.Kind() == reflect.Map:
		entries := map[string]any{}
		for key, element := range v.Seq2() {
			entries[fmt.Sprint(key)] = plain(element, number)
		}
		return entries
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		elements := []any{}
		for _, element := range v.Seq2() {
			elements = append(elements, plain(element, number))
		}
		return elements
	default:
		return v.Interface()
	}
}

// randomKinds gives values of every size, the extremes included.
func randomKinds(r *rand.Rand, entity func() ecs.Entity) Kinds {
	integer := func() uint64 {
		edges := []uint64{0, math.MaxUint64, math.MaxInt64, 1 << 63, 1 << 53, 1<<53 - 1, 1 << 31, 1 << 15, 1 << 7}
		if r.IntN(3) == 0 {
			return edges[r.IntN(len(edges))]
		}
		return uint64(int64(r.Uint64()) >> r.IntN(64))
	}
	float := func() float64 { return float64(r.IntN(2_000_001)-1_000_000) / 77_777 }
	k := Kinds{
		Flag: r.IntN(2) == 0, Int8: int8(integer()), Int16: int16(integer()), Int32: int32(integer()), Int64: int64(integer()),
		Uint8: uint8(integer()), Uint32: uint32(integer()), Uint64: integer(), Float32: float32(float()), Float64: float() * 1e200,
		Fixed: float32(float()), Fine: float(), Angle: float32(float()), Coarse: float(), Jumps: uint16(integer()),
		Pair: [2]Item{{float32(float()), entity()}}, Text: strings.Repeat("\uFEFFé🔥<", r.IntN(5)), Link: entity(),
		Scores: map[string]int64{}, Names: map[int16]string{},
	}
	for i := range r.IntN(3) * r.IntN(10) {
		k.Bytes, k.Items = append(k.Bytes, byte(integer())), append(k.Items, Item{float32(float()), entity()})
		k.Scores[[]string{"__proto__", "b", "aa", "constructor"}[i%4]], k.Names[int16(integer())] = int64(integer()), "x"
	}
	return k
}
