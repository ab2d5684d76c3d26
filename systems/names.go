package systems

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/haunt/haunt/components"
)

// MaxNameLength is the most characters in a player's name.
const MaxNameLength = 24

// PlayerName makes the name that a peer asked for fit to show: valid UTF-8, on one line, cut to
// MaxNameLength, and "Player 7" if nothing is left.
func PlayerName(peer components.PeerID, asked string) string {
	name := []rune(oneLine(strings.ToValidUTF8(asked, "")))
	if len(name) == 0 {
		return fmt.Sprintf("Player %d", peer)
	}
	return strings.TrimSpace(string(name[:min(len(name), MaxNameLength)]))
}

// oneLine turns each run of spaces and control characters into one space, and drops the
// characters that would reverse the text around them. Text with nothing to see becomes empty.
func oneLine(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Bidi_Control, r):
			return -1
		case unicode.IsControl(r):
			return ' '
		default:
			return r
		}
	}, text)
	if !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r) }) {
		return ""
	}
	return strings.Join(strings.Fields(text), " ")
}
