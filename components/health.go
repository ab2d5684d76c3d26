package components

// Health lets an entity be damaged, healed and killed.
type Health struct {
	Points, Max float32 `net:"step=0.1"`
	// Dead is set when Points reach zero, and cleared by a respawn.
	Dead bool
}

// Waypoint is where an entity respawns.
type Waypoint struct {
	X, Y float32
	// Level names the map that X and Y refer to. A player who joins a room keeps the waypoint
	// in their record only if its Level is that of the waypoint that the room gives them.
	Level string
}
