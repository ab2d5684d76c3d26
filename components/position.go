// Package components holds the plain data that the stock systems and replication work on.
package components

// Position is where an entity is, in metres. It travels to the centimetre.
type Position struct {
	X, Y float32 `net:"step=0.01"`
	// Jumps counts forced moves, and wraps. Watchers snap when it changes, and a position
	// report that does not echo it is discarded.
	Jumps uint16 `net:"jump"`
}
