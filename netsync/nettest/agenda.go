package nettest

import "time"

// event is something that happens at a virtual time.
type event struct {
	at    time.Duration
	order uint64
	run   func()
}

// agenda is a heap of events, by time and then by the order in which they were added.
type agenda []event

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].order < a[j].order
}

func (a *agenda) Push(e any) { *a = append(*a, e.(event)) }

func (a *agenda) Pop() any {
	last := len(*a) - 1
	e := (*a)[last]
	(*a)[last], *a = event{}, (*a)[:last]
	return e
}
