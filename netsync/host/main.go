package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

// errUsage marks a mistake in the command line.
var errUsage = errors.New("see --help")

// Main is the whole of a game's main function. Its commands are serve, which is the default, bots,
// schedule and replay, and each has --help. SIGINT and SIGTERM stop it cleanly, and another signal
// a second later stops it at once. It exits with a status other than zero on failure.
func Main(define func(*netsync.Game), options ...Option) {
	// Ctrl-C also ends whatever the log is piped to, and a write to that must not end the last save.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// Some supervisors signal the process and then its group, which is not a second request.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	err := Run(ctx, os.Args[1:], os.Stdout, os.Stderr, define, options...)
	if errors.Is(err, errUsage) {
		os.Exit(2)
	} else if err != nil {
		os.Exit(1)
	}
}

// Run is [Main] for a test, or for a program that has more to do. It stops when ctx ends. The error
// that it returns has been written to stderr.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer, define func(*netsync.Game), options ...Option) error {
	p := &program{define: define, stdout: stdout, serveName: "serve", serveHelp: "Serve the game, and print its URL."}
	for _, option := range options {
		option(p)
	}
	command, err := p.parse(args, stderr)
	if err != nil {
		_, _ = fmt.Fprintf(stderr, "%s: %v\n", programName(), err)
		return err
	} else if command == nil {
		return nil
	}
	p.log = newLogger(stderr, p.flags.LogLevel)
	command.BindTo(ctx, (*context.Context)(nil))
	command.BindTo(stdout, (*io.Writer)(nil))
	if err = command.Run(p, p.log); err != nil {
		p.log.Error().Msg(err.Error())
	}
	return err
}

// program is what the commands share.
type program struct {
	define func(*netsync.Game)
	stdout io.Writer
	log    zerolog.Logger
	flags  struct {
		LogLevel string `enum:"debug,info,warn,error" default:"info" help:"The least that is logged: ${enum}."`
		kong.Plugins
	}

	serveName, serveHelp string
	serve                serveCommand
	commands             []kong.Option
	configure            []func(*Config)
	cluster              Connector
	bot                  Bot
	residents            int
}

// parse returns no command if the help was asked for.
func (p *program) parse(args []string, stderr io.Writer) (*kong.Context, error) {
	helped := false
	parser, err := kong.New(&p.flags, append([]kong.Option{
		kong.Name(programName()),
		kong.Writers(p.stdout, stderr),
		kong.Exit(func(int) { helped = true }),
		kong.Vars{"residents": fmt.Sprint(p.residents)},
		kong.DynamicCommand(p.serveName, p.serveHelp, "", &p.serve, `default:"withargs"`),
		kong.DynamicCommand("bots", "Play on a host with real clients, and report what they got.", "", &botsCommand{}),
		kong.DynamicCommand("schedule", "Print the systems in order, with what each reads and writes.", "", &scheduleCommand{}),
		kong.DynamicCommand("replay", "Play a recording in the browser, or check it.", "", &replayCommand{}),
	}, p.commands...)...)
	if err != nil {
		return nil, err
	}
	command, err := parser.Parse(args)
	if helped {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w (%w)", err, errUsage)
	}
	return command, nil
}

// config is the game's own part of the configuration, before the flags have their say.
func (p *program) config() Config {
	config := Config{Logger: p.log}
	for _, configure := range p.configure {
		configure(&config)
	}
	return config
}

func programName() string { return strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") }

// newLogger writes for people on a terminal, and JSON anywhere else.
func newLogger(w io.Writer, levelName string) zerolog.Logger {
	if file, ok := w.(*os.File); ok && isatty.IsTerminal(file.Fd()) {
		w = zerolog.NewConsoleWriter(func(c *zerolog.ConsoleWriter) {
			c.Out, c.TimeFormat = file, time.TimeOnly
		})
	}
	level, _ := zerolog.ParseLevel(levelName) // The flag is an enum.
	return zerolog.New(zerolog.SyncWriter(w)).Level(level).With().Timestamp().Logger()
}

type scheduleCommand struct {
	Dot  bool   `help:"Print the graph, for Graphviz."`
	Room string `placeholder:"NAME" help:"The room whose definition to print, if not the default one."`
}

func (c *scheduleCommand) Run(p *program) error {
	config := p.config().withDefaults()
	if c.Room == "" {
		c.Room = config.DefaultRoom
	}
	if _, allowed := config.room(c.Room); !allowed {
		return fmt.Errorf("the game has no room %q", c.Room)
	}
	schedule, err := scheduleOf(config.defineFor(c.Room, p.define))
	if err != nil {
		return err
	}
	text := schedule.String()
	if c.Dot {
		text = schedule.Dot()
	}
	_, err = io.WriteString(p.stdout, text)
	return err
}

// scheduleOf finds every mistake in a definition, without filling a world.
func scheduleOf(define func(*netsync.Game)) (*ecs.Schedule, error) {
	game, err := netsync.NewGame(define)
	if err != nil {
		return nil, err
	}
	server, err := netsync.NewServer(game, netsync.ServerConfig{Load: func(*ecs.World) error { return nil }})
	if err != nil {
		return nil, err
	}
	return server.Schedule(), nil
}
