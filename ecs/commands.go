package ecs

import "reflect"

// Commands queues a system's spawns, despawns, adds and removes. They take effect at the end
// of its stage: all spawns, then the rest, each in the order of the systems' names.
// A command whose entity has died by then does nothing.
type Commands struct {
	world       *World
	rank, ranks int // this system's place among those of its stage that have Commands
	spawns      []command
	changes     []command
	values      []any
}

type commandKind uint8

const (
	despawnCommand commandKind = iota
	addCommand
	removeCommand
)

type command struct {
	kind     commandKind
	entity   Entity
	from, to int // its part of values
}

// Commands returns the system's command queue.
func (s *Setup) Commands() *Commands {
	s.checkOpen()
	if s.system.commands == nil {
		s.system.commands = &Commands{world: s.world}
	}
	return s.system.commands
}

// Spawn queues a new entity. The result can be stored, sent and given further commands at
// once, but is not alive until the stage ends.
func (c *Commands) Spawn(components ...any) Entity {
	e := c.world.candidate(len(c.spawns)*c.ranks + c.rank)
	c.spawns = append(c.spawns, c.command(addCommand, e, components))
	return e
}

// Despawn queues the destruction of an entity.
func (c *Commands) Despawn(e Entity) {
	c.changes = append(c.changes, command{kind: despawnCommand, entity: e})
}

// Add queues giving an entity the component values, replacing those that it has.
func (c *Commands) Add(e Entity, components ...any) {
	c.changes = append(c.changes, c.command(addCommand, e, components))
}

// Remove queues taking from an entity the components with the types of the given values.
func (c *Commands) Remove(e Entity, components ...any) {
	c.changes = append(c.changes, c.command(removeCommand, e, components))
}

func (c *Commands) command(kind commandKind, e Entity, components []any) command {
	for _, value := range components {
		c.world.componentOf(reflect.TypeOf(value)) // a bad type is reported while its system runs
	}
	from := len(c.values)
	c.values = append(c.values, components...)
	return command{kind, e, from, len(c.values)}
}

// applyCommands carries out the queues of one stage, given in the order of their ranks.
func (w *World) applyCommands(queues []*Commands) {
	candidates := 0
	for _, c := range queues {
		if len(c.spawns) > 0 {
			candidates = max(candidates, (len(c.spawns)-1)*c.ranks+c.rank+1)
		}
	}
	w.claim(candidates, func(n int) bool { return n/len(queues) < len(queues[n%len(queues)].spawns) })
	for _, c := range queues {
		for _, spawn := range c.spawns {
			values := c.values[spawn.from:spawn.to]
			w.place(spawn.entity, w.tableWith(w.empty, values), values)
		}
	}
	for _, c := range queues {
		for _, change := range c.changes {
			if !w.Alive(change.entity) {
				continue
			}
			switch values := c.values[change.from:change.to]; change.kind {
			case despawnCommand:
				w.Despawn(change.entity)
			case addCommand:
				w.Add(change.entity, values...)
			case removeCommand:
				w.Remove(change.entity, values...)
			}
		}
		clear(c.values)
		c.spawns, c.changes, c.values = c.spawns[:0], c.changes[:0], c.values[:0]
	}
}
