package components

import "github.com/haunt/haunt/ecs"

// Item names something that can be carried. The empty name is an empty slot.
type Item string

// Drop is one line of a loot table. An empty Item is a chance of nothing.
type Drop struct {
	Item   Item
	Weight uint32
}

// Drops makes an entity leave a corpse when it dies. It stays on the server.
type Drops struct {
	MinCredits, MaxCredits uint32
	// Rolls is the number of draws from Table.
	Rolls uint8
	Table []Drop
}

// Corpse is what everyone sees of something that can be looted.
type Corpse struct {
	// Empty says that nothing is left on it.
	Empty bool
}

// Loot is what a corpse holds. It stays on the server; a looter sees it in their LootPanel.
type Loot struct {
	Credits uint64
	// Items are slots. One that is taken stays in place, empty, so that slots keep their numbers.
	Items []Item
	// Expires is the tick in which the corpse goes. Zero is never, as for a chest.
	Expires uint64
}

// LootPanel is on a body while its player has a corpse open. Only that player is sent it.
type LootPanel struct {
	Corpse ecs.Entity
	Items  []Item
}

// Inventory is what a player carries. Only its owner is sent it.
type Inventory struct {
	Credits uint64
	Items   []Item
	// Capacity is the most items that it holds. Zero means no limit.
	Capacity uint16
}

// Full reports whether there is no room for another item.
func (i *Inventory) Full() bool {
	return i.Capacity > 0 && len(i.Items) >= int(i.Capacity)
}
