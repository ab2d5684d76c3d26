package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/haunt/haunt/internal/browsertest"
)

func TestReplayOfTheDemoHasAFreeCameraAndFollows(t *testing.T) {
	t.Parallel()
	browser := browsertest.Start(t)
	file := filepath.Join(t.TempDir(), "run.rec")
	url, stop := serving(t, "demo", "--record", file)
	playBots(t, url, "1", "1500ms")
	stop(os.Interrupt)

	url, stop = serving(t, "replay", file, "--speed", "2")
	defer func() {
		if log := stop(os.Interrupt); strings.Contains(log, `"level":"error"`) {
			t.Error(log)
		}
	}()
	page := browser.Open(url)
	page.Wait(`document.querySelector("#haunt-replay").shadowRoot.querySelector("#play").textContent === "Again"`)
	// The bots may have left by the last tick, as the demo shut down.
	page.Run(`fetch("/haunt/replay").then((r) => r.json()).then(({ start, end }) =>
		fetch("/haunt/replay", { method: "POST", body: JSON.stringify({ paused: true, tick: Math.floor((start + end) / 2) }) })).then(() => {})`)
	page.Wait(`[...game.scene.things.keys()].some((ghost) => ghost.confirmed.Player) && game.role.dungeon`)
	page.Run(`window.startX = game.camera.x`)
	page.KeyDown("KeyD")
	page.Wait(`game.camera.x > startX + 2`)
	page.KeyUp("KeyD")
	page.Press("KeyF")
	page.Wait(`game.role.mode.startsWith("following") && game.camera.x === game.scene.things.get(game.role.followed).x`)
	page.Close()
}
