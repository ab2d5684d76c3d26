//go:build unix

package main

import (
	"syscall"
	"time"
)

// processCPU is the user and system time of all of the process's threads.
func processCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
