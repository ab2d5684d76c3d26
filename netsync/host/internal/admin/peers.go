package admin

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

type peerRow struct {
	ID        components.PeerID  `json:"id"`
	Name      string             `json:"name"`
	Identity  string             `json:"identity"`
	Transport string             `json:"transport"` // empty while it is away
	RTTMs     float64            `json:"rttMs"`
	Loss      float64            `json:"loss"`
	Budget    int                `json:"budget"`
	Ghosts    int                `json:"ghosts"`
	Queued    int                `json:"queued"`
	Sent      uint64             `json:"sent"`
	Refused   uint64             `json:"refused"`
	Groups    []components.Group `json:"groups"`
}

func describePeer(s *netsync.Server, p *netsync.Peer, transports map[components.PeerID]string) peerRow {
	stats, state := p.Stats(), ecs.Resource[netsync.Peers](s.World()).Get(p.ID())
	return peerRow{ID: p.ID(), Name: state.Name, Identity: state.Identity, Transport: transports[p.ID()], RTTMs: stats.RTT.Seconds() * 1000,
		Loss: stats.Loss, Budget: stats.Budget, Ghosts: stats.Ghosts, Queued: stats.QueuedBytes, Sent: stats.BytesSent, Refused: stats.Refused,
		Groups: append([]components.Group{}, state.Groups...)}
}

func playing(s *netsync.Server) []*netsync.Peer {
	return slices.DeleteFunc(s.Peers(), func(p *netsync.Peer) bool { return !p.Playing() })
}

// chosenPeer returns nil if the request names no peer, or one that is not playing.
func chosenPeer(s *netsync.Server, query url.Values) (*netsync.Peer, error) {
	id, err := whole(query, "peer")
	for _, p := range playing(s) {
		if int(p.ID()) == id {
			return p, nil
		}
	}
	return nil, err
}

func (w *Watch) servePeers(ctx context.Context, query url.Values) (any, error) {
	offset, err := whole(query, "offset")
	if err != nil {
		return nil, err
	}
	worstFirst := map[string]func(peerRow) float64{
		"id":      func(p peerRow) float64 { return float64(p.ID) },
		"rttMs":   func(p peerRow) float64 { return -p.RTTMs },
		"loss":    func(p peerRow) float64 { return -p.Loss },
		"budget":  func(p peerRow) float64 { return float64(p.Budget) },
		"ghosts":  func(p peerRow) float64 { return -float64(p.Ghosts) },
		"queued":  func(p peerRow) float64 { return -float64(p.Queued) },
		"sent":    func(p peerRow) float64 { return -float64(p.Sent) },
		"refused": func(p peerRow) float64 { return -float64(p.Refused) },
	}[cmp.Or(query.Get("sort"), "id")]
	if worstFirst == nil {
		return nil, badRequest("peers cannot be sorted by %q", query.Get("sort"))
	}
	var rows []peerRow
	err = w.look(ctx, func(s *netsync.Server) error {
		transports := w.room.Transports()
		for _, p := range playing(s) {
			rows = append(rows, describePeer(s, p, transports))
		}
		return nil
	})
	text := strings.ToLower(strings.TrimSpace(query.Get("filter")))
	rows = slices.DeleteFunc(rows, func(p peerRow) bool {
		return text != strconv.FormatUint(uint64(p.ID), 10) && !strings.Contains(strings.ToLower(p.Name+"\n"+p.Identity), text)
	})
	slices.SortStableFunc(rows, func(a, b peerRow) int { return cmp.Compare(worstFirst(a), worstFirst(b)) })
	return pageAt(rows, offset), err
}
