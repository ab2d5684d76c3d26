package components

// Player marks the body of the peer that owns the entity. Stock calls act through it.
type Player struct{}

// Name is what an entity is called. It may come from a player: show it as text, never as markup.
type Name struct {
	Text string
}

// Placed marks an entity that was spawned at a peer's request, and counts against their quota.
type Placed struct {
	// Kind is the name of the spawner that made it.
	Kind string
	By   PeerID
}
