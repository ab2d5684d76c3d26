package host

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/haunt/haunt/netsync"
)

// spectatorBudget is far above a player's, because a spectator sees the whole world.
const spectatorBudget = 2 << 20

type replayCommand struct {
	File   string  `arg:"" help:"A file from --record."`
	Verify bool    `help:"Check it as fast as possible, and name the first tick that differs."`
	Speed  float64 `default:"1" placeholder:"X" help:"The speed to start at, from 0.0625 to 16 (${default})."`
	Paused bool    `help:"Start paused."`

	Listen   string   `default:"127.0.0.1:8080" group:"Network" placeholder:"ADDR" help:"Where to serve HTTP (${default})."`
	UDPPort  uint16   `name:"udp-port" group:"Network" placeholder:"N" help:"The one UDP port for WebRTC (any free one)."`
	PublicIP []string `name:"public-ip" group:"Network" placeholder:"IP[:PORT]" help:"Where clients reach that port, behind NAT or in a container."`
	NoWebRTC bool     `name:"no-webrtc" group:"Network" help:"Use WebSockets only."`
}

// replay is a recording with the game that it is of.
type replay struct {
	*netsync.Recording
	room   string
	define func(*netsync.Game)
	game   *netsync.Game
}

func (c *replayCommand) Run(ctx context.Context, p *program) error {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	r, err := p.openReplay(file)
	if err == nil && r.CutShort {
		p.log.Warn().Str("file", c.File).Uint64("tick", r.End).Msg("the recording is cut short, and plays up to its last whole tick")
	}
	if err == nil && c.Verify {
		err = c.verify(ctx, p, r)
	} else if err == nil {
		err = c.serve(ctx, p, r)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	return nil
}

func (p *program) openReplay(file *os.File) (*replay, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	recording, err := netsync.OpenRecording(file, info.Size())
	if err != nil {
		return nil, err
	}
	for name, pointer := range p.config().settings {
		if data, kept := recording.Notes[settingNote+name]; kept {
			if err := decodeSetting(data, pointer); err != nil {
				return nil, fmt.Errorf("the recording's setting %s does not suit this game: %w", name, err)
			}
		}
	}
	config := p.config().withDefaults() // Again, since it may depend on those settings.
	r := &replay{Recording: recording, room: config.DefaultRoom}
	if room, kept := recording.Notes[roomNote]; kept {
		r.room = string(room)
	}
	if _, allowed := config.room(r.room); !allowed {
		return nil, fmt.Errorf("the recording is of another game definition: this game has no room %.80q", r.room)
	}
	r.define = config.defineFor(r.room, p.define)
	r.game, err = netsync.NewGame(r.define)
	return r, err
}

func (c *replayCommand) verify(ctx context.Context, p *program, r *replay) error {
	began := time.Now()
	if err := r.Verify(ctx, r.game); err != nil {
		return err
	}
	ticks, ending := r.End-r.Start, ""
	if r.CutShort {
		ending = fmt.Sprintf("; it is cut short, and tick %d is its last whole one", r.End)
	}
	played := time.Duration(ticks) * time.Second / time.Duration(r.TickRate)
	_, err := fmt.Fprintf(p.stdout, "verified %d ticks of room %s (%v of play) in %v%s\n",
		ticks, r.room, played.Round(time.Second/10), time.Since(began).Round(time.Millisecond), ending)
	return err
}

// serve runs the serving command for the spectators' server, with nothing that saves or plays.
func (c *replayCommand) serve(ctx context.Context, p *program, r *replay) error {
	screening, err := netsync.NewScreening(r.Recording, r.game)
	if err != nil {
		return err
	}
	if err := screening.SetSpeed(c.Speed); err != nil {
		return err
	}
	screening.SetPaused(c.Paused)
	p.define, p.cluster = func(g *netsync.Game) { g.Use(r.define, screening.Convert) }, nil
	p.configure = append(p.configure, func(config *Config) {
		// Any name is allowed, since a page may ask for a room of its own.
		config.Rooms, config.DefaultRoom, config.Limits.Rooms = nil, r.room, 1
		config.Store, config.OnOpen, config.Record = nil, nil, ""
		config.Server = netsync.ServerConfig{Limits: config.Server.Limits, Budget: spectatorBudget}
	})
	serve := serveCommand{Listen: c.Listen, UDPPort: c.UDPPort, PublicIP: c.PublicIP, NoWebRTC: c.NoWebRTC,
		controls: &controls{screening, r.Recording}}
	return serve.Run(ctx, p)
}
