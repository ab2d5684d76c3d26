package systems_test

import (
	"strings"
	"testing"
	"time"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/nettest"
	"github.com/haunt/haunt/systems"
)

func TestBodyComesAndGoesWithItsPeer(t *testing.T) {
	sim := nettest.New(t, func(g *netsync.Game) {
		g.Use(systems.Movement, systems.Players(func(netsync.Joined) []any {
			return []any{components.Velocity{}, components.Steering{Speed: 3}, components.NetGhost{Priority: 2}}
		}))
	})
	y := &yard{sim, t}
	ann, bob := y.join(" Ann\n", direct), y.join("", direct)
	ann.walk(-1, 0, 30)
	y.steps(10)
	if at := seen[components.Position](bob, ann.body); !near(at.X, -3, 0.02) || get[components.NetGhost](y, ann.body).Priority != 2 {
		t.Fatalf("without a map, Ann walked to %v", at)
	}
	if a, b := seen[components.Name](bob, ann.body).Text, seen[components.Name](ann, bob.body).Text; a != "Ann" || b != "Player 2" {
		t.Fatalf("the names are %q and %q", a, b)
	}
	ann.Close()
	y.until("Ann's body is gone", func() bool { return count[components.Player](bob.World()) == 1 })
}

func TestNamesAreFitToShow(t *testing.T) {
	for asked, want := range map[string]string{
		"<b>Zoë</b>":            "<b>Zoë</b>",
		"a\r\n\x1b[2Jb\xff":     "a [2Jb",
		"\u202eevil":            "evil",
		" \u200b\t":             "Player 4",
		strings.Repeat("é", 99): strings.Repeat("é", systems.MaxNameLength),
	} {
		if got := systems.PlayerName(4, asked); got != want {
			t.Errorf("%q gives %q, want %q", asked, got, want)
		}
	}
}

func TestChatReachesEveryoneWithinLimits(t *testing.T) {
	y := newYard(t)
	ann, watcher := y.join("Ann", direct), y.join("watcher", direct)
	lines := inbox[systems.ChatLine](watcher)
	ann.must(nothing, systems.Say{Text: "<i>hi</i>\nall"})
	watcher.must(nothing, systems.Say{Text: strings.Repeat("é", systems.MaxChatLength)})
	ann.refused(nothing, systems.Say{Text: strings.Repeat("é", systems.MaxChatLength+1)}, "limit")
	ann.refused(nothing, systems.Say{Text: "\xff"}, "UTF-8")
	ann.refused(nothing, systems.Say{Text: " \n"}, "empty")
	if want := (systems.ChatLine{From: ann.PeerID(), Name: "Ann", Text: "<i>hi</i> all"}); len(*lines) != 2 || (*lines)[0] != want || (*lines)[1].Name != "watcher" {
		t.Fatalf("got %v", *lines)
	}
	y.Run(6 * time.Second)
	for range 20 {
		ann.send(nothing, systems.Say{Text: "spam"})
	}
	y.steps(10)
	if got := len(*lines) - 2; got != 5 {
		t.Fatalf("%d of 20 messages at once got through, want 5", got)
	}
}

func onlyPeer(id *components.PeerID) systems.Permission {
	return func(*ecs.Setup) func(components.PeerID) bool {
		return func(peer components.PeerID) bool { return peer == *id }
	}
}

func TestTeleportIsForcedMoveThatGameAllows(t *testing.T) {
	var admin components.PeerID
	y := newYard(t, systems.Teleports(onlyPeer(&admin)))
	ann, bob := y.join("Ann", slow), y.join("Bob", slow)
	admin = ann.PeerID()
	bob.refused(nothing, systems.Teleport{X: 9, Y: 2}, "not allowed")
	ann.refused(nothing, systems.Teleport{X: 6.9, Y: 2}, "no room")
	ann.refused(nothing, systems.Teleport{X: 1e30}, "not a place")
	ann.must(nothing, systems.Teleport{X: 9, Y: 2})
	if ann.at() != (components.Position{X: 9, Y: 2, Jumps: 1}) || bob.at() != start {
		t.Fatalf("Ann is at %v and Bob at %v", ann.at(), bob.at())
	}
}

func TestSpectatorSeesWhereItLooks(t *testing.T) {
	var allowed components.PeerID
	y := newYard(t, systems.Spectators(onlyPeer(&allowed)))
	ann, watcher := y.join("Ann", direct), y.join("watcher", direct)
	statue, bird := y.spawn(components.Position{X: 500}), y.spawn(components.Position{X: 100})
	expect := func(what string, visible, hidden ecs.Entity) {
		t.Helper()
		if y.steps(10); watcher.ghost(visible).IsZero() || !watcher.ghost(hidden).IsZero() {
			t.Fatalf("%s: the scope is elsewhere", what)
		}
	}
	watcher.refused(nothing, systems.Spectate{X: 100}, "not allowed")
	allowed = ann.PeerID()
	ann.refused(nothing, systems.Spectate{X: 100}, "without a body")
	allowed = watcher.PeerID()
	watcher.refused(nothing, systems.Spectate{Player: 99}, "no body")

	watcher.must(nothing, systems.Spectate{Player: ann.PeerID()})
	expect("following a player", ann.body, bird)
	watcher.must(nothing, systems.Spectate{X: 100})
	expect("with a free camera", bird, ann.body)
	watcher.must(nothing, systems.Spectate{Follow: watcher.ghost(bird)})
	y.put(bird, components.Position{X: 495})
	expect("following the bird", statue, ann.body)
	y.World().Despawn(bird)
	expect("after the bird is gone", statue, ann.body)
	allowed = 0
	if y.steps(10); !watcher.ghost(statue).IsZero() {
		t.Fatal("the view outlived the permission")
	}
}
