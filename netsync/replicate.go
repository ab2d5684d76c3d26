package netsync

import (
	"math"
	"reflect"
	"slices"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/internal/crew"
	"github.com/haunt/haunt/netsync/internal/delta"
	"github.com/haunt/haunt/netsync/internal/grid"
	"github.com/haunt/haunt/netsync/internal/replica"
)

// ReplicationLabel is the system, in stage Send, that turns changes into snapshots. It takes the
// whole world, so another system of that stage must be ordered against it.
const ReplicationLabel ecs.Label = "netsync.replicate"

const (
	// parallelWork is the number of ghosts from which waking other cores costs less than it saves.
	parallelWork = 1 << 16
	// peerWork is a peer's own cost, in ghosts.
	peerWork = 64
)

// replication is the server's state for the replication system.
type replication struct {
	filter  func(components.PeerID, ecs.Entity) bool
	rules   []func(components.PeerID, ecs.Entity) bool // the parts of filter, by Game.filters
	meter   *meter
	playing []turn
	workers []*replica.Worker
	mail
}

func (s *Server) startReplication() {
	g, coding := s.game, s.game.newCoding()
	types := make([]reflect.Type, len(g.components))
	for i, spec := range g.components {
		types[i] = spec.typ
	}
	rewind := 0
	if s.rewinds {
		rewind = int(math.Ceil(g.rewindTicks()))
	}
	s.plain = delta.PlainBook(coding)
	s.store = replica.NewStore(replica.Config{World: s.world, Schema: coding, Types: types, Located: g.located, Locate: g.locate,
		KeepPrevious: slices.ContainsFunc(g.toClient, func(spec *callSpec) bool { return spec.flags&BeforeState != 0 }),
		Rewind:       rewind, MaxEntityBytes: s.config.Limits.EntityBytes, Report: s.reportOnce, Leaving: s.despawning})
	if g.Radius > 0 {
		s.store.NeedRadius(g.Radius + g.Hysteresis)
	}
}

// despawning is the last moment at which the filters can judge an entity that lived for one tick.
func (s *Server) despawning(e ecs.Entity) {
	s.carrier.despawning(e)
	if s.filter == nil || s.store.NetID(e) != 0 {
		return
	}
	for peer := range s.states.All() {
		if s.filter(peer.ID, e) {
			s.store.Admit(peer.ID, e)
		}
	}
}

func (s *Server) replicationSystem() *ecs.System {
	return ecs.NewSystem(ReplicationLabel, func(setup *ecs.Setup) ecs.Run {
		setup.Exclusive()
		sent, kicks := ecs.Listen[outgoing](setup), ecs.Listen[Kick](setup)
		s.filter, s.rules = nil, nil
		for _, makeRule := range s.game.filters {
			rule, others := makeRule(setup), s.filter
			s.rules = append(s.rules, rule)
			s.filter = func(peer components.PeerID, e ecs.Entity) bool {
				return (others == nil || others(peer, e)) && rule(peer, e)
			}
		}
		followAuthority := func() {}
		if len(s.game.reports) > 0 {
			followAuthority = s.watchAuthority(setup)
		}
		return func(t ecs.Tick) {
			followAuthority()
			s.sort(sent)
			s.store.Scan(s.addressed, s.config.Workers)
			s.replicate(t.Number)
			s.store.EndTick()
			for kick := range kicks.All() {
				if p := s.byID[kick.Peer]; p != nil {
					p.Close(Reason{CodeKicked, kick.Reason})
				}
			}
		}
	}, ecs.In(ecs.Send))
}

func (s *Server) replicate(tick uint64) {
	s.playing = s.playing[:0]
	work := 0
	for _, p := range s.peers {
		if p.phase == playing {
			s.aim(p)
			s.playing, work = append(s.playing, turn{peer: p}), work+p.lastGhosts+peerWork
		}
	}
	if len(s.playing) == 0 {
		return
	}
	sampled := s.playing[tick%uint64(len(s.playing))].peer
	s.group()
	s.serve(crew.Size(s.config.Workers, work >= parallelWork, len(s.playing)))
	s.meter.countSnapshots(s, sampled.table.Sample())
	for _, p := range s.peers {
		if p.phase != playing {
			continue
		}
		p.flush()
		for i := 0; s.tellsScope && i < len(p.table.Entered); i++ {
			s.entries = append(s.entries, entry{kind: scopeEntry, peer: p.id, entity: p.table.Entered[i]})
		}
	}
	clear(s.playing)
}

// aim sets a peer's viewpoint from its state in the world.
func (s *Server) aim(p *Peer) {
	v, state := &p.viewpoint, p.state()
	v.Radius, v.Hysteresis, v.Groups, v.Filter = s.game.Radius, s.game.Hysteresis, state.Groups, s.filter
	if math.IsInf(state.Radius, 1) {
		v.Radius = 0
	} else if state.Radius > 0 {
		v.Radius = state.Radius
		s.store.NeedRadius(v.Radius + v.Hysteresis)
	}
	if v.Centre, v.Placed = s.store.Locate(state.Follow); v.Placed {
		return
	}
	if c := state.Camera; c != nil {
		v.Centre = grid.Point{X: c[0], Y: c[1], Z: c[2]}
		v.Placed = v.Centre.Finite()
	} else {
		v.Centre, v.Placed = s.store.Body(p.id)
	}
}
