package pipe

import (
	"slices"
	"testing"
	"time"
)

func TestQueueKeepsTheNewestWithTheirTimes(t *testing.T) {
	q := Queue{Limit: 4}
	dropped := 0
	for i := range 6 {
		dropped += q.Push(make([]byte, i), time.Duration(10*i))
	}
	var got []int
	q.Drain(func(datagram []byte, at time.Duration) { got = append(got, len(datagram), int(at)) })
	if want := []int{4, 40, 5, 50}; dropped != 4 || !slices.Equal(got, want) {
		t.Errorf("dropped %d and kept %v, want 4 and %v", dropped, got, want)
	}
}

func TestWarmQueueDoesNotAllocate(t *testing.T) {
	q, datagram := Queue{Limit: 4}, make([]byte, 100)
	tick := func() {
		q.Push(datagram, 0)
		q.Drain(func([]byte, time.Duration) {})
	}
	tick()
	if n := testing.AllocsPerRun(10, tick); n != 0 {
		t.Errorf("%v allocations a tick", n)
	}
}
