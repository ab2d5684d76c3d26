package components

import "github.com/haunt/haunt/ecs"

// Velocity is in metres a second. Physics moves whatever has it and a Position, and zeroes
// the part that runs into a wall.
type Velocity struct {
	X, Y float32
}

// Collider makes walls and closed doors stop a body. Without it a body passes through them.
type Collider struct {
	// Radius is half the side of the body's square, in metres. Under 0.48 it fits a doorway.
	Radius float32
}

// Steer is a player's input: the direction in which they want to go. A vector longer than 1
// is shortened to 1.
type Steer struct {
	X, Y float32 `net:"step=0.01,min=-1,max=1"`
}

// Steering makes a body's Velocity follow its owner's Steer input.
type Steering struct {
	// Speed is in metres a second.
	Speed float32
}

// Liquid is what a body can stand in.
type Liquid uint8

// The liquids.
const (
	Dry Liquid = iota
	Water
	Lava
)

// InLiquid is the liquid under a body's centre, as of the last physics step.
type InLiquid struct {
	Liquid Liquid
}

// Mount is something that one player can ride, such as a raft. It keeps its rider out of liquids.
type Mount struct {
	// Speed replaces the rider's own, in metres a second.
	Speed float32
	// Reach is the distance from which it can be mounted. Zero means 2 metres.
	Reach float32
	// Rider is set by the mount system. Zero means that the mount is free.
	Rider ecs.Entity
}

// Riding is on a body while it is on a mount. The mount system adds and removes it.
type Riding struct {
	Mount ecs.Entity
	// Speed is the mount's, copied so that a rider's step needs no other entity.
	Speed float32
}
