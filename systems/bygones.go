package systems

import (
	"iter"
	"slices"

	"github.com/haunt/haunt/ecs"
)

// bygone names an event that was waiting when its target respawned. A game's system that runs
// between the event's handler and the respawn is heard a tick later, and meant the dead body.
type bygone[T any] struct{ Event T }

// forgetting is the part of the respawn reset that voids such events.
func forgetting[T any](target func(T) ecs.Entity) func(*ecs.Setup) func(ecs.Entity) {
	return func(s *ecs.Setup) func(ecs.Entity) {
		waiting, bygones := ecs.Listen[T](s), ecs.Emit[bygone[T]](s)
		return func(e ecs.Entity) {
			for event := range waiting.All() {
				if target(event) == e {
					bygones.Send(bygone[T]{event})
				}
			}
		}
	}
}

// listenToCurrent is ecs.Listen without the bygones. Events have no identity, so it also passes
// over an equal one that is sent in the next tick.
func listenToCurrent[T comparable](s *ecs.Setup) iter.Seq[T] {
	events, bygones := ecs.Listen[T](s), ecs.Listen[bygone[T]](s)
	return func(yield func(T) bool) {
		void := slices.Collect(bygones.All())
		for event := range events.All() {
			if !slices.Contains(void, bygone[T]{event}) && !yield(event) {
				return
			}
		}
	}
}
