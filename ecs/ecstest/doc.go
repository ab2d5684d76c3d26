// Package ecstest finds the bugs that hide in the order of systems.
//
// Every check plays a [Scenario], often many times over, on a bare world or a nettest simulation:
//
//   - [CheckOrders]: each order that the constraints allow gives the same world.
//   - [CheckInvariant]: a rule holds in each order of some systems, whatever their constraints.
//   - [CheckWrites]: no system changes what it has no write handle for.
//   - [CheckHiddenState]: no system depends on state that the world does not hold.
//
// Each has a Find form, which returns its [Finding] and fails no test. [GoldenOrder] and
// [GoldenTrace] compare a game with files, which `go test -update` writes.
package ecstest
