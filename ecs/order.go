package ecs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Errors of [NewSchedule].
var (
	// ErrCycle means that the constraints contradict each other or the stages.
	ErrCycle = errors.New("ecs: the systems' constraints form a cycle")
	// ErrAmbiguous means that the result of a tick would depend on the systems' names.
	ErrAmbiguous = errors.New("ecs: the order of two systems is ambiguous")
)

// resolveOrder sorts systems, given by name, into the order in which they run.
func resolveOrder(systems []*scheduled) ([]*scheduled, error) {
	if err := linkConstraints(systems); err != nil {
		return nil, err
	}
	waiting := slices.Clone(systems)
	slices.SortStableFunc(waiting, func(a, b *scheduled) int { return int(a.Stage) - int(b.Stage) })
	order := make([]*scheduled, 0, len(systems))
	ancestors := map[Label]map[Label]bool{}
	for len(waiting) > 0 {
		i := slices.IndexFunc(waiting, func(s *scheduled) bool {
			return s.Stage == waiting[0].Stage && !slices.ContainsFunc(s.After, func(l Label) bool { return ancestors[l] == nil })
		})
		if i < 0 {
			return nil, cycleError(waiting)
		}
		next := waiting[i]
		all := map[Label]bool{}
		for _, parent := range next.After {
			all[parent] = true
			for ancestor := range ancestors[parent] {
				all[ancestor] = true
			}
		}
		ancestors[next.Name] = all
		order, waiting = append(order, next), slices.Delete(waiting, i, i+1)
	}
	var ambiguities []error
	for i, late := range order {
		for _, early := range order[:i] {
			if early.Stage != late.Stage || ancestors[late.Name][early.Name] || slices.Contains(late.Commutes, early.Name) {
				continue
			}
			if conflict := conflictOf(early, late); conflict != "" {
				ambiguities = append(ambiguities, fmt.Errorf(
					"%w: in stage %v, %s. Give %q ecs.After(%q) or ecs.Before(%[5]q), or ecs.Commutes(%[5]q) if either order gives the same result",
					ErrAmbiguous, late.Stage, conflict, late.Name, early.Name))
			}
		}
	}
	return order, errors.Join(ambiguities...)
}

// linkConstraints fills in After and Commutes from the constraints of both sides.
func linkConstraints(systems []*scheduled) error {
	for _, late := range systems {
		for _, early := range systems {
			if slices.Contains(late.definition.commutes, early.Name) || slices.Contains(early.definition.commutes, late.Name) {
				late.Commutes = append(late.Commutes, early.Name)
			}
			if !slices.Contains(late.definition.after, early.Name) && !slices.Contains(early.definition.before, late.Name) {
				continue
			}
			if early.Stage > late.Stage {
				return fmt.Errorf("%w: %q must run before %q, but stage %v comes after %v. Remove %s, or give %[2]q ecs.In(ecs.%[5]v)",
					ErrCycle, early.Name, late.Name, early.Stage, late.Stage, constraintLine(early, late))
			}
			if early.Stage == late.Stage {
				late.After = append(late.After, early.Name)
			}
		}
	}
	return nil
}

func constraintLine(early, late *scheduled) string {
	if slices.Contains(late.definition.after, early.Name) {
		return fmt.Sprintf("ecs.After(%q) from %q", early.Name, late.Name)
	}
	return fmt.Sprintf("ecs.Before(%q) from %q", late.Name, early.Name)
}

// cycleError follows unmet constraints from the first waiting system until one repeats.
func cycleError(waiting []*scheduled) error {
	var path []*scheduled
	at := waiting[0]
	for !slices.Contains(path, at) {
		path = append(path, at)
		parents := at.After
		at = waiting[slices.IndexFunc(waiting, func(s *scheduled) bool { return slices.Contains(parents, s.Name) })]
	}
	path = append(path[slices.Index(path, at):], at)
	var names, lines []string
	for i, system := range path {
		names = append(names, fmt.Sprintf("%q", system.Name))
		if i > 0 {
			lines = append(lines, constraintLine(system, path[i-1]))
		}
	}
	return fmt.Errorf("%w: %s. Remove %s", ErrCycle, strings.Join(names, " runs after "), strings.Join(lines, ", or "))
}

// conflictOf says why two systems need an order, or returns "".
func conflictOf(a, b *scheduled) string {
	for _, pair := range [][2]*scheduled{{a, b}, {b, a}} {
		writer, other := pair[0], pair[1]
		if writer.Exclusive {
			return fmt.Sprintf("%q takes the whole world, which %q uses", writer.Name, other.Name)
		}
		for _, written := range writer.Access {
			for _, touched := range other.Access {
				if !written.Write || written.Kind != touched.Kind || written.Type != touched.Type {
					continue
				}
				if !touched.Write {
					return fmt.Sprintf("%q writes %v, which %q reads", writer.Name, written, other.Name)
				}
				if written.Kind != EventState { // emitters are merged by name
					return fmt.Sprintf("%q and %q both write %v", writer.Name, other.Name, written)
				}
			}
		}
	}
	return ""
}
