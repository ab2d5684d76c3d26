//go:build !js

package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// checkFile reads all of the file without writing to it. On a damaged page bbolt panics or
// follows a wild pointer, which must happen here and not in the middle of a game.
func checkFile(path string) (err error) {
	var opened *os.File
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			_ = opened.Close()
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	if opened, err = os.Open(path); err != nil {
		return err
	}
	info, err := opened.Stat()
	if err != nil || info.Size() == 0 {
		return errors.Join(fmt.Errorf("%w: the file is empty", ErrDamaged), err, opened.Close())
	}
	db, err := bbolt.Open(path, 0, &bbolt.Options{
		ReadOnly: true, PreLoadFreelist: true, Timeout: lockWait,
		OpenFile: func(string, int, os.FileMode) (*os.File, error) { return opened, nil },
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return err
	} else if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	return db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > info.Size() {
			return fmt.Errorf("%w: the file has %d of its %d bytes", ErrDamaged, info.Size(), tx.Size())
		}
		if err := checkEntries(tx); err != nil {
			return err
		}
		return checkPages(tx)
	})
}

func checkEntries(tx *bbolt.Tx) error {
	bucket := tx.Bucket([]byte(bucketName))
	if bucket == nil {
		if name, _ := tx.Cursor().First(); bytes.HasPrefix(name, []byte(bucketPrefix)) {
			return fmt.Errorf("%w: the file has layout %q, and this build of Haunt reads %q", ErrNewer, name, bucketName)
		}
		return fmt.Errorf("%w: it is not a file of Haunt's", ErrDamaged)
	}
	var checksums uint32
	err := bucket.ForEach(func(key, entry []byte) error {
		if string(key) == tallyKey {
			return nil
		}
		if int64(len(key))+int64(len(entry)) > tx.Size() || len(entry) < revisionSize+checksumSize {
			return fmt.Errorf("%w: an entry has an impossible size", ErrDamaged)
		}
		if _, err := verified(slices.Concat(key, entry)); err != nil {
			return fmt.Errorf("%w: the checksum of entry %.80q is wrong", ErrDamaged, key)
		}
		checksums ^= checksumOf(entry)
		return nil
	})
	if err == nil && !bytes.Equal(bucket.Get([]byte(tallyKey)), tally(bucket.Sequence(), checksums)) {
		return fmt.Errorf("%w: entries are missing", ErrDamaged)
	}
	return err
}

// checkPages finds damage that reading does not meet, and that a later write would spread.
func checkPages(tx *bbolt.Tx) (err error) {
	const firstPage = 2 // after bbolt's two headers
	pages, free := int(tx.Size()/int64(tx.DB().Info().PageSize)), 0
	// bbolt's own check trusts the length of each page, and fills memory on a wrong one.
	for id := firstPage; id < pages; id++ {
		page, err := tx.Page(id)
		if err != nil {
			return err
		}
		if page.Type == "free" {
			free++
		} else if id += page.OverflowCount; id >= pages || page.OverflowCount < 0 {
			return fmt.Errorf("%w: page %d runs past the end of the file", ErrDamaged, page.ID)
		}
	}
	if free != tx.DB().Stats().FreePageN {
		return fmt.Errorf("%w: the list of free pages is wrong", ErrDamaged)
	}
	for problem := range tx.Check() {
		if err == nil {
			err = fmt.Errorf("%w: %w", ErrDamaged, problem)
		}
	}
	return err
}
