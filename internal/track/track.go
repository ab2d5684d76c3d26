// Package track is the seam through which replication follows a world of package ecs. It deals in
// raw addresses, so its types are not public. E is always ecs.Entity, which it cannot import.
package track

import (
	"reflect"
	"unsafe"
)

// Config says what to track: some component types, on the entities that have a marker component.
type Config[E any] struct {
	Marker reflect.Type
	Types  []reflect.Type
	// Leaving is called just before an entity is despawned or loses the marker. It must not change the world.
	Leaving func(E)
}

// Tracker finds what changed, by comparing columns with a shadow copy.
type Tracker[E any] interface {
	// Moved returns the entities that gained the marker, gained or lost a component, or changed
	// rows since the last call. Scan can miss their changes, so read them whole. The list may repeat
	// entities and name dead ones, and holds until the next call.
	Moved() []E
	// Address returns where an entity's component of a tracked type is, or nil.
	Address(e E, typeIndex int) unsafe.Pointer
	// Scan reports components whose bytes changed since the last scan. A component with pointers
	// can change behind them, so it is always reported. Of dormant entities it looks only at those
	// taken for writing, and at a few more in turn, which catches a write through a kept pointer.
	Scan(report func(Changes[E]))
	// Scanned counts the components that the last Scan looked at.
	Scanned() int
}

// Changes are the rows of one column that may differ from the last scan.
type Changes[E any] struct {
	// Type is an index into the tracked types.
	Type int
	// Rows index Entities and the column.
	Rows     []int32
	Entities []E
	// Column is the address of the first component.
	Column unsafe.Pointer
}
