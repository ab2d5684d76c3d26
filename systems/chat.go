package systems

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/haunt/haunt/components"
	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

// MaxChatLength is the most characters in a message.
const MaxChatLength = 240

// Say is the call that sends a message to the room. A peer may send five at once, then one a second.
type Say struct{ Text string }

// ChatLine is a message as every peer gets it. Show Name and Text as text, never as markup.
type ChatLine struct {
	From       components.PeerID
	Name, Text string
}

// Chat lets peers, spectators included, talk to the whole room.
func Chat(g *netsync.Game) {
	netsync.ToServer[Say](g, netsync.ReliableOrdered, netsync.RateLimit(1, 5))
	netsync.ToClient[ChatLine](g, netsync.ReliableOrdered)
	g.Add(chatSystem)
}

var chatSystem = stock(ecs.Input, ChatLabel, func(s *ecs.Setup) ecs.Run {
	calls, lines := netsync.Receive[Say](s), netsync.Send[ChatLine](s)
	peers, bodies, names := ecs.ReadResource[netsync.Peers](s), ReadBodies(s), ecs.Read[components.Name](s)
	nameOf := func(peer components.PeerID) string {
		if body, _ := bodies.Of(peer); names.Has(body) {
			return names.Get(body).Text
		}
		if state := peers.Get(peer); state != nil {
			return PlayerName(peer, state.Name)
		}
		return PlayerName(peer, "")
	}
	say := func(call netsync.Call[Say]) error {
		if !utf8.ValidString(call.Args.Text) {
			return errors.New("the message is not valid UTF-8")
		}
		if length := utf8.RuneCountInString(call.Args.Text); length > MaxChatLength {
			return fmt.Errorf("the message has %d characters, and the limit is %d", length, MaxChatLength)
		}
		text := oneLine(call.Args.Text)
		if text == "" {
			return errors.New("the message is empty")
		}
		lines.To(netsync.Everyone(), ChatLine{From: call.From, Name: nameOf(call.From), Text: text})
		return nil
	}
	return func(ecs.Tick) { answer(calls, say) }
})
