package store

import (
	"context"
	"fmt"

	"github.com/haunt/haunt/components"
)

const (
	netIDsKey = "netids"
	// An open room numbers its entities from a block that is its alone, so no NetID repeats
	// whatever crashes. They stay below 2^53, for JavaScript.
	blockSize = 1 << 32
	blocks    = 1<<53/blockSize - 1
)

// netIDs is the state of the blocks. A room that closes gives back the rest of its block, so
// only a crash uses one up.
type netIDs struct {
	// Blocks counts those that have been handed out.
	Blocks uint64
	// Spare has the last NetID issued from each block that was given back.
	Spare []components.NetID
}

// takeNetIDs returns the NetID after which at least half a block is free.
func (s *Store) takeNetIDs(ctx context.Context) (last components.NetID, err error) {
	err = s.changeNetIDs(ctx, func(ids *netIDs) error {
		if n := len(ids.Spare); n > 0 {
			last, ids.Spare = ids.Spare[n-1], ids.Spare[:n-1]
			return nil
		}
		if ids.Blocks >= blocks {
			return fmt.Errorf("all %d blocks of NetIDs have been used", blocks)
		}
		last = components.NetID(ids.Blocks*blockSize + 1) // to a server, zero means "not given"
		ids.Blocks++
		return nil
	})
	return last, err
}

// returnNetIDs gives back what follows the last NetID that a room issued. It must not be tried
// twice: a write that seemed to fail may have been made, and two rooms would get the same ids.
func (s *Store) returnNetIDs(ctx context.Context, last components.NetID) {
	if last%blockSize < blockSize/2 {
		_ = s.changeNetIDs(ctx, func(ids *netIDs) error {
			ids.Spare = append(ids.Spare, last)
			return nil
		})
	}
}

func (s *Store) changeNetIDs(ctx context.Context, change func(*netIDs) error) error {
	return untilNoConflict(ctx, func() error {
		ids, revision, err := read[netIDs](ctx, s.shared.Data, netIDsKey)
		if err == nil {
			err = change(&ids)
		}
		if err == nil {
			_, err = write(ctx, s.shared.Data, netIDsKey, ids, revision)
		}
		return err
	})
}
