// Package components holds the plain data that the stock systems and replication work on.
package components

// Position is where an entity is, in metres. It travels to the centimetre.
type Position struct {
	X, Y float32 `net:"step=0.01"`
	// Jumps counts forced moves, and wraps. Watchers snap when it changes, and a position
	// report that does not echo it is discarded.
	Jumps uint16 `net:"jump"`
}

// Force moves an entity by decree, as a respawn or a teleport does. Watchers see a jump, not
// a glide, and position reports sent before the owner learned of it are discarded.
// Only the server may call it.
func (p *Position) Force(x, y float32) {
	p.X, p.Y = x, y
	p.Jumps++
}

// Within reports whether other is at most reach metres away. It is false if either is not finite.
func (p Position) Within(other Position, reach float32) bool {
	dx, dy := float64(other.X)-float64(p.X), float64(other.Y)-float64(p.Y)
	return float64(dx*dx)+float64(dy*dy) <= float64(reach)*float64(reach)
}
