// This game is a race for coins. "go run ." serves it, and "go run . --help" lists the other commands.
package main

import (
	"embed"

	"github.com/haunt/haunt/netsync/host"
)

//go:embed web
var page embed.FS

func main() { host.Main(Define, host.Page(page)) }
