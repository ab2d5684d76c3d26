package host

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/haunt/haunt/netsync/internal/signalling"
)

// stragglerWait is the longest that a drained host keeps answering.
const stragglerWait = 8 * time.Second

// drain passes a stopping host's clients on. They must ask it, since the hosts that they heard of
// on joining may all have been replaced since. The host's lock guards it.
type drain struct {
	successors []string
	stragglers map[string]bool // by secret: the sessions whose clients have yet to ask
}

func (h *Host) findSuccessors(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	successors, _ := h.store.Hosts(ctx) // A cluster that cannot be reached offers none.
	h.mu.Lock()
	defer h.mu.Unlock()
	h.drain = drain{successors, map[string]bool{}}
}

// expect notes a session that the host has ended by stopping.
func (d *drain) expect(secret string) {
	if len(d.successors) > 0 {
		d.stragglers[secret] = true
	}
}

func (h *Host) sendAway(secret string, w wish) (signalling.Answer, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	others := h.drain.successors
	if len(others) == 0 {
		return signalling.Answer{}, errStopping()
	}
	delete(h.drain.stragglers, secret)
	return signalling.Answer{Redirect: others[rand.N(len(others))], Room: w.String()}, nil
}

func (h *Host) awaitStragglers(ctx context.Context) {
	for deadline := time.Now().Add(stragglerWait); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		h.mu.Lock()
		left := len(h.drain.stragglers)
		h.mu.Unlock()
		if left == 0 {
			return
		}
	}
}
