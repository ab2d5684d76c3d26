package guard

import (
	"bytes"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
)

func TestCheckTakesWholeValuesWithinTheDepth(t *testing.T) {
	data, _ := msgpack.Marshal([]any{nil, true, -200, 70000, uint64(1 << 40), 1.5, float32(2), strings.Repeat("x", 300), []byte{1}, map[int][]int{1: make([]int, 20)}})
	if err := Check(data, 3); err != nil || Check(data, 2) == nil {
		t.Errorf("at its depth of 3 got %v, and at 2 %v", err, Check(data, 2))
	}
	for size := 1; size < len(data); size++ {
		if Check(data[:size], 3) == nil {
			t.Fatalf("%d of %d bytes passed", size, len(data))
		}
	}
	if Check(append(bytes.Repeat([]byte{0x91}, 1<<20), 0), 32) == nil {
		t.Error("a mebibyte of nested arrays passed")
	}
}
