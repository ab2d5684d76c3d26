//go:build !js

package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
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
		if err := checkTrees(tx, opened); err != nil {
			return err
		}
		if err := checkEntries(tx); err != nil {
			return err
		}
		return checkPages(tx)
	})
}

// checkTrees finds a branch that leads back to itself, which bbolt would follow until memory ran
// out. It reads the pages from the file, since bbolt does not tell of a page's children.
func checkTrees(tx *bbolt.Tx, file io.ReaderAt) error {
	seen := map[uint64]bool{}
	if err := checkTree(tx, file, uint64(tx.Cursor().Bucket().Root()), seen); err != nil {
		return err
	}
	return tx.ForEach(func(_ []byte, bucket *bbolt.Bucket) error {
		if bucket == nil || bucket.Root() == 0 { // a small bucket has no page of its own
			return nil
		}
		return checkTree(tx, file, uint64(bucket.Root()), seen)
	})
}

func checkTree(tx *bbolt.Tx, file io.ReaderAt, root uint64, seen map[uint64]bool) error {
	// A branch is a header, then elements that each end with the number of a child.
	const headerSize, elementSize, childAt = 16, 16, 8
	for pending := []uint64{root}; len(pending) > 0; pending = pending[1:] {
		id, pageSize := pending[0], int64(tx.DB().Info().PageSize)
		if seen[id] || id >= uint64(tx.Size()/pageSize) {
			return fmt.Errorf("%w: page %d is reached twice, or is past the end", ErrDamaged, id)
		}
		seen[id] = true
		page, err := tx.Page(int(id))
		if err != nil {
			return err
		}
		if page.Type == "leaf" {
			continue
		}
		elements := make([]byte, page.Count*elementSize)
		if _, err := file.ReadAt(elements, int64(id)*pageSize+headerSize); err != nil || page.Type != "branch" || page.Count == 0 {
			return fmt.Errorf("%w: page %d is neither a leaf nor a whole branch", ErrDamaged, id)
		}
		for element := range slices.Chunk(elements, elementSize) {
			pending = append(pending, binary.NativeEndian.Uint64(element[childAt:]))
		}
	}
	return nil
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
