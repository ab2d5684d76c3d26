package ecs_test

import (
	"slices"
	"testing"

	"github.com/haunt/haunt/ecs"
)

func emitting(name ecs.Label, base int, options ...ecs.Option) *ecs.System {
	return ecs.NewSystem(name, func(s *ecs.Setup) ecs.Run {
		ecs.Emit[Hit](s) // asking twice gives the one handle
		hits := ecs.Emit[Hit](s)
		return func(t ecs.Tick) { hits.Send(Hit{base + int(t.Number)}) }
	}, options...)
}

func TestListenersSeeEachEventOnceInTheOrderOfEmitterNames(t *testing.T) {
	var early, late [][]Hit
	listening := func(name ecs.Label, seen *[][]Hit, stage ecs.Stage) *ecs.System {
		return ecs.NewSystem(name, func(s *ecs.Setup) ecs.Run {
			hits := ecs.Listen[Hit](s)
			return func(ecs.Tick) { *seen = append(*seen, slices.Collect(hits.All())) }
		}, ecs.In(stage))
	}
	w := newWorld()
	s := schedule(t, w, emitting("a", 10, ecs.After("b")), emitting("b", 20),
		listening("early", &early, ecs.Input), listening("late", &late, ecs.React))
	ecs.Post(w, Hit{1})
	s.Step()
	s.Step()
	wantPrinted(t, early, "[[{1}] [{11} {21}]]")
	wantPrinted(t, late, "[[{1} {11} {21}] [{12} {22}]]")
	wantPrinted(t, ecs.Events[Hit](w), "[{12} {22}]")
}

func TestEventsFlowAfterARefusedSchedule(t *testing.T) {
	w := newWorld()
	if _, err := ecs.NewSchedule(w, emitting("a", 0, ecs.After("a"))); err == nil {
		t.Fatal("a cycle was accepted")
	}
	schedule(t, w, emitting("a", 0)).Step()
	wantPrinted(t, ecs.Events[Hit](w), "[{1}]")
}
