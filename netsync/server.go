package netsync

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync/internal/codec"
	"github.com/haunt/haunt/netsync/internal/delta"
	"github.com/haunt/haunt/netsync/internal/replica"
)

// ServerConfig sets up a server. The zero value works.
type ServerConfig struct {
	// Seed decides the systems' random streams.
	Seed uint64
	// Logger gets the server's messages. The zero value discards them.
	Logger zerolog.Logger
	Limits Limits
	// Budget is the most bytes in a second to send to one peer; the default is 128 KiB, and the
	// least is 600. A peer gets less while its path cannot carry that much, unless FixedBudget.
	Budget      int
	FixedBudget bool
	// Workers is how many goroutines find changes and serve the peers. Zero uses every core when
	// there is enough work. The bytes sent are the same for any number.
	Workers int
	// Load fills the world in place of the game's Start functions. Its entities keep their NetIDs.
	Load func(w *ecs.World) error
	// Saved is a world from [Server.Capture] to load in place of the game's Start functions. It
	// brings its own seed.
	Saved []byte
	// NetIDsAfter, unless zero, has new entities numbered from just above it. A store hands out
	// ranges that no other room or run has used.
	NetIDsAfter components.NetID
	// Recorder, if set, records the run.
	Recorder *Recorder
}

const minBudget = 600

// Server runs one world and replicates it to peers. It and its peers are for one goroutine at a time.
type Server struct {
	game     *Game
	config   ServerConfig
	log      zerolog.Logger
	world    *ecs.World
	schedule *ecs.Schedule
	states   *Peers
	store    *replica.Store
	plain    *delta.Book

	peers   []*Peer // in the order of Accept
	byID    map[components.PeerID]*Peer
	lastID  components.PeerID
	entries []entry
	// now is the time of the last Step.
	now        time.Duration
	tellsScope bool     // some system listens for EnteredScope
	rewinds    bool     // some system takes a Rewind handle
	unsaved    []string // the types that Start made and saves leave out, until that is logged
	reported   map[string]bool
	decoder    codec.Decoder
	carrier    *carrier
	playback   *Playback // nil unless it runs a recording
	replication
}

// NewServer builds a world for the game and fills it.
func NewServer(g *Game, config ServerConfig) (*Server, error) {
	config.Limits, config.Budget = config.Limits.withDefaults(), cmp.Or(config.Budget, 128<<10)
	if !config.Limits.valid() {
		return nil, fmt.Errorf("netsync: a limit is negative, or is a size above %d, or a Timeout above %v: %+v", maxMessageBytes/2, maxTimeout, config.Limits)
	}
	if config.Budget < minBudget {
		return nil, fmt.Errorf("netsync: a budget of %d bytes a second is below the least, %d", config.Budget, minBudget)
	}
	if g == nil || !g.built {
		return nil, errors.New("netsync: a server needs a game from NewGame")
	}
	s := &Server{game: g, config: config, log: config.Logger, byID: map[components.PeerID]*Peer{}, reported: map[string]bool{}}
	mark, err := s.useSave(&config)
	if err != nil {
		return nil, err
	}
	if mark > maxNetID {
		return nil, fmt.Errorf("netsync: NetIDs cannot start after %d: the most is %d", mark, uint64(maxNetID))
	}
	if s.schedule, err = s.newSchedule(config.Seed); err != nil {
		return nil, err
	}
	s.carrier, s.config.Saved = newCarrier(s), nil
	for _, system := range s.schedule.Systems() {
		s.tellsScope = s.tellsScope || slices.Contains(system.Access, ecs.Access{Kind: ecs.EventState, Type: reflect.TypeFor[EnteredScope]()})
	}
	if config.Load != nil {
		if err := config.Load(s.world); err != nil {
			return nil, err
		}
	} else {
		for _, start := range g.starts {
			start(s.world)
		}
		s.unsaved = g.worldSchema.LeftOut(s.world, s.choice())
	}
	s.startReplication()
	if config.Load != nil {
		for e, ghost := range ecs.Each[components.NetGhost](s.world) {
			s.store.Adopt(e)
			s.store.HighWater = max(s.store.HighWater, ghost.ID)
		}
	}
	s.store.HighWater = cmp.Or(mark, s.store.HighWater)
	s.store.Origin = s.store.HighWater
	if err := config.Recorder.start(s, &config); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Server) newSchedule(seed uint64) (*ecs.Schedule, error) {
	s.world = ecs.NewWorld(ecs.Config{Seed: seed, TickRate: s.game.TickRate})
	s.states = ecs.Resource[Peers](s.world)
	ecs.Attach(s.world, s.game)
	ecs.Attach(s.world, s)
	systems := append(slices.Clone(s.game.systems), s.replicationSystem())
	if len(s.game.packets) > 0 {
		systems = append(systems, s.packetSystem())
	}
	return ecs.NewSchedule(s.world, systems...)
}

// World returns the server's world, which may be read and changed between steps.
func (s *Server) World() *ecs.World { return s.world }

// Schedule returns the server's schedule. Run it only through Step.
func (s *Server) Schedule() *ecs.Schedule { return s.schedule }

// Interval is the length of a tick.
func (s *Server) Interval() time.Duration { return s.game.interval() }

func (g *Game) interval() time.Duration { return time.Second / time.Duration(g.TickRate) }

// Peers returns the peers that are not done, in the order in which they were accepted.
func (s *Server) Peers() []*Peer { return slices.DeleteFunc(slices.Clone(s.peers), (*Peer).Done) }

// Step runs one tick: what has arrived goes to the systems, they run, and each peer is sent its
// datagrams. A panic in a system passes through; [ecs.Schedule.Running] then names the system.
func (s *Server) Step(now time.Duration) {
	s.now = now
	for _, p := range s.peers {
		p.beforeTick()
	}
	s.config.Recorder.beginTick()
	for i := range s.entries {
		s.apply(&s.entries[i], i)
	}
	clear(s.entries)
	s.entries = s.entries[:0]
	s.schedule.Step()
	s.carrier.endTick()
	s.config.Recorder.endTick()
	s.tendPeers(now, false)
}

// Idle keeps the connections alive without running a tick. Call it in place of Step while paused.
func (s *Server) Idle(now time.Duration) { s.tendPeers(now, true) }

// tendPeers serves the peers that replication did not, and forgets those that are gone.
func (s *Server) tendPeers(now time.Duration, idle bool) {
	s.peers = slices.DeleteFunc(s.peers, func(p *Peer) bool {
		p.tend(now, idle)
		if p.Done() && !p.inWorld {
			delete(s.byID, p.id)
			s.meter.forget(p)
			return true
		}
		return false
	})
}

// reportOnce logs a fault of the game's the first time that it happens.
func (s *Server) reportOnce(e ecs.Entity, what string, value any) {
	if s.reported[what] {
		return
	}
	s.reported[what] = true
	event := s.log.Error().Uint64("tick", s.world.Tick()).Str("value", fmt.Sprint(value))
	if !e.IsZero() {
		event = event.Stringer("entity", e)
	}
	event.Msg(what)
}
