package netsync

import (
	"cmp"
	"math"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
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
	// sharingSlack is how much older a peer's baselines may be made for the sake of sharing, which
	// costs some bytes, and worthSharing the records in a snapshot from which that pays.
	sharingSlack = 150 * time.Millisecond
	worthSharing = 64
	// batch is how many peers a worker takes at a time.
	batch = 16
)

// replication is the server's state for the replication system.
type replication struct {
	filter  func(components.PeerID, ecs.Entity) bool
	rules   []func(components.PeerID, ecs.Entity) bool // the parts of filter, by Game.filters
	meter   *meter
	playing []*Peer // this tick's peers, by baseline
	workers []*replica.Worker
	mail
}

func (s *Server) startReplication() {
	g, coding := s.game, s.game.newCoding()
	types := make([]reflect.Type, len(g.components))
	for i, spec := range g.components {
		types[i] = spec.typ
	}
	s.plain = delta.PlainBook(coding)
	s.store = replica.NewStore(replica.Config{World: s.world, Schema: coding, Types: types, Located: g.located, Locate: g.locate,
		KeepPrevious: slices.ContainsFunc(g.toClient, func(spec *callSpec) bool { return spec.flags&BeforeState != 0 }),
		KeepHistory:  s.rewinds, MaxEntityBytes: s.config.Limits.EntityBytes, Report: s.reportOnce, Leaving: s.despawning})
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
			s.store.Scan(s.addressed)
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
			s.playing, work = append(s.playing, p), work+p.table.Len()+peerWork
		}
	}
	if len(s.playing) == 0 {
		return
	}
	sampled := s.playing[tick%uint64(len(s.playing))]
	s.group()
	workers := s.config.Workers
	if workers <= 0 {
		if workers = 1; work >= parallelWork {
			workers = runtime.GOMAXPROCS(0)
		}
	}
	s.serve(min(workers, len(s.playing)))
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

// group picks the peers' baselines, and orders the peers by region and then by baselines, so that
// those served in a row find the same entities in the cache, and share their records.
//
// Peers without a radius see much the same entities. Those whose acknowledgements are about
// equally old all take the oldest one's baselines, so that each record is encoded once for them.
func (s *Server) group() {
	slack := uint64(sharingSlack / s.Interval())
	for _, p := range s.playing {
		p.order = p.table.Settled()
	}
	byOrder := func(a, b *Peer) int { return cmp.Compare(a.order, b.order) }
	if slices.ContainsFunc(s.playing, func(p *Peer) bool { return p.viewpoint.Radius == 0 }) {
		slices.SortFunc(s.playing, byOrder)
	}
	var shared uint64
	for _, p := range s.playing {
		limit := p.order
		if p.viewpoint.Radius == 0 && p.table.Records >= worthSharing {
			if shared == 0 || limit > shared+slack {
				shared = limit
			}
			limit = shared
		}
		newer, older := p.table.Baselines(limit)
		p.order = s.store.Region(&p.viewpoint)<<16 | newer%256<<8 | older%256
	}
	slices.SortFunc(s.playing, byOrder)
	for i, p := range s.playing {
		p.alone = (i == 0 || s.playing[i-1].order != p.order) && (i+1 == len(s.playing) || s.playing[i+1].order != p.order)
	}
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

// serve builds every playing peer's datagrams.
func (s *Server) serve(workers int) {
	for len(s.workers) < workers {
		s.workers = append(s.workers, &replica.Worker{})
	}
	if workers == 1 {
		s.workers[0].Reset()
		for _, p := range s.playing {
			p.prepare(s.workers[0])
		}
		return
	}
	var shared struct {
		sync.WaitGroup
		next    atomic.Int64
		failure atomic.Pointer[any]
	}
	size := int64(min(batch, len(s.playing)/workers))
	work := func(w *replica.Worker) {
		defer shared.Done()
		defer func() { // a game's filter may panic, and that belongs to the caller of Step
			if cause := recover(); cause != nil {
				failure := cause
				shared.failure.Store(&failure)
			}
		}()
		w.Reset()
		for from := int64(0); ; {
			if from = shared.next.Add(size) - size; from >= int64(len(s.playing)) {
				return
			}
			for _, p := range s.playing[from:min(from+size, int64(len(s.playing)))] {
				p.prepare(w)
			}
		}
	}
	shared.Add(workers)
	for _, w := range s.workers[1:workers] {
		go work(w)
	}
	work(s.workers[0])
	shared.Wait()
	if cause := shared.failure.Load(); cause != nil {
		panic(*cause)
	}
}
