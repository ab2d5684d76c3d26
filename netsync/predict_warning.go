package netsync

import (
	"reflect"
	"slices"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
)

// hopeless is how many more comparisons must fail than pass before the fault is taken to be the game's.
const hopeless = 100

// distrust is the evidence that predicted systems depend on something that the client lacks.
// Rollback hides that well enough for it to go unnoticed, at the price of all that prediction is for.
type distrust struct {
	failures int // less the passes since
	warned   bool
}

// judgePrediction takes what one comparison found wrong, or "".
func (c *Client) judgePrediction(wrong string) {
	if wrong == "" {
		c.failures = max(c.failures-1, 0)
		return
	}
	if c.failures++; c.failures < hopeless || c.warned {
		return
	}
	c.warned = true
	c.config.Logger.Warn().Str("wrong", wrong).Strs("unreplicated", c.unreplicated()).
		Msg("most ticks are mispredicted. Predicted systems may use what is not replicated, a random number, or a ghost that is " +
			"not Static; or a system that is not predicted writes what they do")
}

// unreplicated lists the game's components and resources that predicted systems touch, and that the server never sends.
func (c *Client) unreplicated() (names []string) {
	for _, system := range c.schedule.Systems() {
		for _, access := range system.Access {
			sent := access.Kind == ecs.ComponentState && (c.game.componentOf[access.Type] != nil || access.Type == reflect.TypeFor[components.NetGhost]())
			if !sent && access.Kind != ecs.EventState && access.Type.PkgPath() != reflect.TypeFor[Client]().PkgPath() {
				names = append(names, access.String())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
