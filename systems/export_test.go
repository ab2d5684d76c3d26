package systems

import (
	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/netsync"
)

// RespawnsLeavingLiquid is Respawns with the bug that it exists to prevent.
func RespawnsLeavingLiquid(g *netsync.Game) {
	g.Use(useRespawn)
	g.Add(newRespawnSystem(zeroing[components.Velocity], zeroing[components.Buffs]))
}
