package crew

import (
	"slices"
	"testing"
)

func TestEachJobIsDoneOnceAndNoWorkerDoesTwoAtOnce(t *testing.T) {
	byWorker := make([][]int, 3)
	Run(len(byWorker), 1000, func(worker, job int) { byWorker[worker] = append(byWorker[worker], job) })
	done := slices.Sorted(slices.Values(slices.Concat(byWorker...)))
	if len(done) != 1000 || len(slices.Compact(done)) != 1000 || done[999] != 999 {
		t.Errorf("the jobs done were %v", done)
	}
}

func TestPanicOfAnotherGoroutineReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "a game's fault" {
			t.Errorf("recovered %v", cause)
		}
	}()
	begun := make(chan struct{})
	Run(2, 2, func(worker, _ int) {
		if worker == 0 {
			<-begun
			return
		}
		close(begun)
		panic("a game's fault")
	})
}
