//go:build !js

package main

import (
	"embed"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/haunt/haunt/netsync/host"
)

//go:embed index.html
var document embed.FS

// page is the document, the client, and the loader of the Go release that built the client.
// A game that ships would embed all three.
type page struct {
	Wasm string `default:"game.wasm" placeholder:"FILE" help:"The client (${default})."`
}

func (p *page) Open(name string) (fs.File, error) {
	switch name {
	case "game.wasm":
		return os.Open(p.Wasm)
	case "wasm_exec.js":
		return os.Open(filepath.Join(build.Default.GOROOT, "lib", "wasm", name))
	}
	return document.Open(name)
}

func main() {
	files := &page{}
	host.Main(define, host.Flags(files), host.Page(files))
}
