package persist

import (
	"fmt"
	"reflect"

	"github.com/haunt/haunt/ecs"
)

// World is a parsed save.
type World struct {
	schema *Schema
	file   worldFile
}

// ParseWorld reads a save, as far as that can be done without a world.
func (s *Schema) ParseWorld(data []byte) (*World, error) {
	saved := &World{schema: s}
	if err := Unmarshal(data, &saved.file); err != nil {
		return nil, err
	}
	if err := checkVersion("the game's data", saved.file.Version, s.version); err != nil {
		return nil, err
	}
	return saved, nil
}

// Counters returns the server's counters at the time of the save.
func (saved *World) Counters() Counters { return saved.file.Counters }

// Load fills a world whose systems are set up. A component or a resource that does not fit is
// an error. Locals and events come and go with systems and last no time, so those that have no
// place are returned as notes.
func (saved *World) Load(w *ecs.World) (notes []string, err error) {
	a := newAssigner()
	entities, values, err := saved.entities(a)
	if err != nil {
		return nil, err
	}
	resource := func(name string) any {
		if typ := saved.schema.types[name]; typ != nil {
			return w.Resource(typ)
		}
		return nil
	}
	if err := saved.loadValues(a, saved.file.Resources, resource); err != nil {
		return nil, err
	}
	if err := a.err(); err != nil {
		return nil, err
	}
	if err := saved.loadValues(a, saved.file.Locals, stateFinder(w, ecs.LocalState)); err != nil {
		return nil, err
	}
	if err := saved.loadEvents(a, stateFinder(w, ecs.EventState)); err != nil {
		return nil, err
	}
	if err := w.Restore(saved.file.Layout, entities, values); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	w.SetTick(saved.file.Tick)
	return a.report(), nil
}

func (saved *World) entities(a *assigner) (entities []ecs.Entity, values [][]any, err error) {
	for _, table := range saved.file.Tables {
		first := len(entities)
		for _, bits := range table.Entities {
			entities, values = append(entities, ecs.EntityFromBits(bits)), append(values, nil)
		}
		for _, column := range table.Columns {
			row := first
			err := decodeEach(column.Value, func(fields map[string]any) error {
				migrated, err := saved.schema.migrate(saved.file.Version, column.Name, fields)
				if value := saved.schema.component(a, migrated); value != nil && row < len(values) {
					values[row] = append(values[row], value)
				} else if migrated.Name != "" {
					a.unknown(migrated.Name)
				}
				row++
				return err
			})
			if err != nil {
				return nil, nil, err
			}
			if row != len(values) {
				return nil, nil, fmt.Errorf("%w: %d entities have %d values of %q", ErrDamaged, len(table.Entities), row-first, column.Name)
			}
		}
	}
	return entities, values, nil
}

// finder returns a pointer to the state of that name, or nil.
type finder func(name string) any

func stateFinder(w *ecs.World, kind ecs.StateKind) finder {
	pointers := map[string]any{}
	for _, state := range w.State() {
		if state.Kind == kind && belongsToGame(state) && Check(reflect.TypeOf(state.Pointer)) == nil {
			pointers[state.Name] = state.Pointer
		}
	}
	return func(name string) any { return pointers[name] }
}

func (saved *World) loadValues(a *assigner, from []namedValue, find finder) error {
	for _, stored := range from {
		fields, err := decodeFields(stored.Value)
		if err != nil {
			return err
		}
		value, err := saved.schema.migrate(saved.file.Version, stored.Name, fields)
		if err != nil {
			return err
		}
		if pointer := find(value.Name); pointer != nil {
			a.top(reflect.ValueOf(pointer).Elem(), value.Name, value.Fields)
		} else if value.Name != "" {
			a.unknown(value.Name)
		}
	}
	return nil
}

func (saved *World) loadEvents(a *assigner, find finder) error {
	for _, stored := range saved.file.Events {
		pointer := find(stored.Name)
		if pointer == nil {
			a.unknown(stored.Name)
			continue
		}
		list := reflect.ValueOf(pointer).Elem()
		err := decodeEach(stored.Value, func(fields map[string]any) error {
			event := reflect.New(list.Type().Elem()).Elem()
			a.top(event, stored.Name, fields)
			list.Set(reflect.Append(list, event))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
