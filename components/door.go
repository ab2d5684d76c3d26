package components

// DoorKind says how a door moves.
type DoorKind uint8

// The kinds of door.
const (
	Rotating DoorKind = iota
	Sliding
)

// Door fills the tile that holds its Position. All of its motion is state, so a late joiner
// sees it as it is. The zero value is a closed rotating door with the default settings.
type Door struct {
	Kind DoorKind
	// AlongY says that the closed leaf lies along the Y axis, so that bodies pass along X.
	AlongY bool
	// Range is how far it opens: radians if it rotates (zero means a quarter turn), and
	// metres if it slides (zero means 1).
	Range float32
	// Speed and Acceleration are in the unit of Range, a second and a second squared.
	// Zero means 3 and 12.
	Speed, Acceleration float32
	// UseDistance is in metres. Zero means 2.
	UseDistance float32
	// Locked refuses every request that would move it. The game itself can still set Open.
	Locked bool

	// Open is the state that it is in or moving to.
	Open bool
	// Backward makes it open to a negative Offset. A rotating door's leaf then swings towards
	// the negative side of the axis along which bodies pass.
	Backward bool
	// Offset is how far it is from closed, up to Range either way.
	Offset float32 `net:"step=0.01"`
	// Rate is the change of Offset in a second.
	Rate float32 `net:"step=0.1"`
	// Passable says that it is at least half open, and lets bodies through.
	Passable bool
}
