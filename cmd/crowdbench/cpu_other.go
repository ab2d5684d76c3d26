//go:build !unix

package main

import "time"

// processCPU falls back on the wall clock, where the system counts CPU time too coarsely to time
// one tick. With --workers 1 the two are close.
func processCPU() time.Duration { return time.Duration(time.Now().UnixNano()) }
