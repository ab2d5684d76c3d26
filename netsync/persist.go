package netsync

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/internal/persist"
)

// Saved is a stored component, resource or local on its way into the game, for [Migrate].
type Saved struct {
	// Name is the type's bare name, or "system/package.Type" for a local. Changing it renames
	// the value, and clearing it drops the value.
	Name string
	// Fields holds the value by field name, or under "Value" if it is not a struct. Each is nil,
	// a bool, an int64 (a uint64 if it is too large), a float64, a string, a []byte, an
	// ecs.Entity, an []any, or a map[string]any for a struct or a map with string keys. Any other
	// map is an []any of pairs. A migration may also put in a value of the field's new type.
	Fields map[string]any
}

// Migrate converts what was saved under a name before a version of the game's data, in worlds and
// in players' records. Versions count from 1, and the game's is that of its last migration.
// Migrations run in the order of their versions, each on the result of the one before.
//
// Adding and reordering fields needs none, and nor does a change of numeric type that keeps
// every saved value.
func Migrate(g *Game, version int, name string, migrate func(*Saved) error) {
	g.checkOpen()
	if version < 1 || name == "" || migrate == nil {
		g.fail("Migrate(%d, %q) needs a version from 1, a name and a function", version, name)
		return
	}
	if !slices.ContainsFunc(g.migrations, func(m persist.Migration) bool { return m.Version == version && m.Name == name }) {
		g.migrations = append(g.migrations, persist.Migration{Version: version, Name: name,
			Apply: func(saved *persist.Saved) error { return migrate((*Saved)(saved)) }})
	}
}

// persistence is a game's part in saving.
type persistence struct {
	migrations                []persist.Migration
	worldSchema, recordSchema *persist.Schema
}

func (g *Game) compilePersistence() {
	var err error
	if g.worldSchema, err = persist.NewSchema(persist.WorldTypes(slices.Concat(g.persistent, g.along)), g.migrations); err != nil {
		g.fail("Persist: %w", err)
	}
	if g.recordSchema, err = persist.NewSchema(g.carried, g.migrations); err != nil {
		g.fail("Carry: %w", err)
	}
	for _, typ := range g.carried {
		if !carriable(typ) {
			g.fail("Carry[%v]: it must be a component, and not NetGhost", typ)
		}
	}
}

// Capture is a copy of a world at one tick.
type Capture struct{ world *persist.Capture }

// Capture copies what a save holds, between steps: the entities that [Persist] describes,
// the Persist resources, the systems' locals and pending events, the tick, the
// seed and the counters of ids. It leaves most of the work to [Capture.Encode].
func (s *Server) Capture() (*Capture, error) {
	counters := persist.Counters{Seed: s.world.Config().Seed, NetID: s.store.HighWater, PeerID: s.lastID}
	world, err := s.game.worldSchema.Capture(s.world, s.choice(), counters)
	if err != nil {
		return nil, fmt.Errorf("netsync: %w", err)
	}
	for _, problem := range persist.Unsaveable(s.world) {
		s.reportOnce(ecs.Entity{}, "saves leave out a system's state: "+problem.Error(), "")
	}
	if len(s.unsaved) > 0 && s.game.Persists() {
		s.log.Warn().Strs("unsaved", s.unsaved).Msg("a loaded world does not run Start, and will lack these that Start made: mark them with Persist")
		s.unsaved = nil
	}
	return &Capture{world}, nil
}

func (s *Server) choice() persist.Choice {
	return persist.Choice{Types: s.game.persistent, Lent: s.lent}
}

// lent reports whether an entity that a peer owns is the room's: it was the server's once, and is not in the peer's record.
func (s *Server) lent(e ecs.Entity) bool {
	c := s.carrier
	return s.store.WasUnowned(e) && (c == nil || len(c.carried(e)) == 0 || c.findBody(c.owner(e)) != e)
}

// Encode returns the save, for [ServerConfig].Saved. It may run on any goroutine.
func (c *Capture) Encode() ([]byte, error) { return c.world.Encode() }

// useSave turns a config's Saved into its Seed and Load. It returns the high-water mark to start from.
func (s *Server) useSave(config *ServerConfig) (components.NetID, error) {
	if len(config.Saved) == 0 {
		return config.NetIDsAfter, nil
	}
	if config.Load != nil {
		return 0, errors.New("netsync: a server takes Saved or Load, not both")
	}
	saved, err := s.game.worldSchema.ParseWorld(config.Saved)
	if err != nil {
		return 0, err
	}
	// Peer ids go on from the save, so one that was left in a component names nobody new.
	config.Seed, s.lastID = saved.Counters().Seed, saved.Counters().PeerID
	config.Load = func(w *ecs.World) error {
		notes, err := saved.Load(w)
		for _, note := range notes {
			s.log.Warn().Str("state", note).Msg("a system's saved state has no place in the game, and is dropped")
		}
		return err
	}
	return cmp.Or(config.NetIDsAfter, saved.Counters().NetID), nil
}
