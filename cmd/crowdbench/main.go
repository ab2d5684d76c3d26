// Command crowdbench measures replication on the crowd workload, and prints one line of JSON.
// colyseus/bench.mjs runs the same workload on Colyseus.
package main

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"runtime/pprof"
	"time"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"
)

type flags struct {
	Case     string        `required:"" enum:"arena,zone,idle,mmo" help:"The workload: ${enum}."`
	Entities *int          `placeholder:"N" help:"Entities in the world."`
	Side     *float64      `placeholder:"M" help:"The side of the world in metres."`
	Moving   *float64      `placeholder:"PERCENT" help:"The share of entities that move."`
	Peers    *int          `placeholder:"N" help:"Peers."`
	Radius   *float64      `placeholder:"M" help:"How far a peer sees; 0 is everywhere."`
	Speed    *float64      `placeholder:"M/S" help:"The speed of those that move."`
	Turn     *float64      `placeholder:"TICKS" help:"The mean time between turns."`
	Seed     *uint32       `placeholder:"N" help:"The workload's seed."`
	Static   int           `placeholder:"N" help:"Static entities to add outside every scope."`
	RTT      time.Duration `name:"rtt" default:"100ms" help:"Peers' round trips are spread from half of this to one and a half times it."`
	Loss     float64       `placeholder:"PERCENT" help:"Datagrams lost, each way."`
	Workers  int           `placeholder:"N" help:"Goroutines that serve peers; 0 lets the server choose."`
	Profile  string        `placeholder:"FILE" help:"Write a CPU profile. The timed part is under (*bench).serve."`
	JSON     bool          `name:"json" help:"Accepted like the other commands'; the output is always JSON."`
}

func override[T any](value, with *T) {
	if with != nil {
		*value = *with
	}
}

func (f *flags) workload() (workload, error) {
	w := workloadOf(f.Case)
	override(&w.entities, f.Entities)
	override(&w.side, f.Side)
	override(&w.moving, f.Moving)
	override(&w.peers, f.Peers)
	override(&w.radius, f.Radius)
	override(&w.speed, f.Speed)
	override(&w.turn, f.Turn)
	override(&w.seed, f.Seed)
	w.static = f.Static
	switch {
	case w.entities < 1 || w.peers < 1:
		return w, errors.New("--entities and --peers must be at least 1")
	case !(w.side > 0 && w.side <= 1e7 && w.turn > 0):
		return w, errors.New("--side must be above 0 and at most 10,000 km, and --turn above 0")
	case !(min(w.moving, w.radius, w.speed) >= 0) || math.IsInf(w.radius+w.speed, 0) || f.RTT < 0 || f.RTT > 2*time.Second:
		return w, errors.New("--moving, --radius and --speed must be finite and not negative, and --rtt from 0 to 2s")
	case !(f.Loss >= 0 && f.Loss < 100):
		return w, errors.New("--loss must be a percentage below 100")
	case w.static < 0 || w.static > 0 && w.radius == 0:
		return w, errors.New("--static must not be negative, and needs a radius to be outside of")
	}
	return w, nil
}

func (f *flags) run() (err error) {
	w, err := f.workload()
	if err != nil {
		return err
	}
	if f.Profile != "" {
		file, createErr := os.Create(f.Profile)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	r, err := run(w, conditions{f.RTT, f.Loss / 100, f.Workers})
	if r.Case = f.Case; r.Checksum != "" {
		err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(r))
	}
	return err
}

func main() {
	var f flags
	kong.Parse(&f, kong.Name("crowdbench"), kong.Description("Measure replication on the crowd workload."))
	if err := f.run(); err != nil {
		log := zerolog.New(os.Stderr)
		log.Error().Err(err).Msg("crowdbench failed")
		os.Exit(1)
	}
}
