//go:build !js

package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	fileName = "haunt.db"
	// The file's one bucket is named for the version of its layout.
	bucketPrefix = "haunt-"
	bucketName   = bucketPrefix + "1"
	revisionSize = 8
	// tallyKey holds the bucket's sequence and the exclusive or of all entries' checksums, which
	// shows an entry that a damaged page has lost.
	tallyKey = "#tally"
	lockWait = time.Second
)

// Open returns a store in the file haunt.db in dir, and makes both if need be. One process can
// have it open at a time. A file that is damaged ([ErrDamaged]) or from a later version
// ([ErrNewer]) is refused and left as it is.
func Open(dir string, config Config) (*Store, error) {
	path := filepath.Join(dir, fileName)
	data, err := openFile(path)
	if err != nil {
		return nil, fmt.Errorf("store: cannot open %s: %w", path, err)
	}
	return alone(data, data.db.Close, config), nil
}

// file is a Backend in bbolt. An entry is its revision, its value and a checksum, because bbolt
// has none for the pages that hold data.
type file struct{ db *bbolt.DB }

func openFile(path string) (*file, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := createFile(path); err != nil {
			return nil, err
		}
	}
	err := checkFile(path)
	var db *bbolt.DB
	if err == nil {
		db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockWait})
	}
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, errors.New("another process has it open: give each host its own directory, or run them as a cluster")
	}
	return &file{db}, err
}

// createFile gives the file its name only when it is whole, so that a crash or a full disk
// cannot leave one that would be refused as damaged.
func createFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	draft := path + ".new"
	db, err := bbolt.Open(draft, 0o600, &bbolt.Options{Timeout: lockWait})
	if err == nil {
		err = errors.Join(db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte(bucketName))
			if err != nil {
				return err
			}
			return bucket.Put([]byte(tallyKey), tally(0, 0))
		}), db.Close())
	}
	if err != nil {
		_ = os.Remove(draft)
		return err
	}
	if _, err := os.Stat(path); err == nil { // another process was quicker
		return os.Remove(draft)
	}
	return os.Rename(draft, path)
}

func revisionOf(entry []byte) uint64 {
	if entry == nil {
		return 0
	}
	return binary.BigEndian.Uint64(entry)
}

func checksumOf(entry []byte) uint32 {
	if entry == nil {
		return 0
	}
	return binary.BigEndian.Uint32(entry[len(entry)-checksumSize:])
}

func tally(sequence uint64, checksums uint32) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, sequence), checksums)
}

// replace writes an entry, or with nil removes it, and keeps the tally.
func replace(bucket *bbolt.Bucket, key string, entry []byte) error {
	checksums := checksumOf(bucket.Get([]byte(tallyKey))) ^ checksumOf(bucket.Get([]byte(key))) ^ checksumOf(entry)
	if err := bucket.Put([]byte(tallyKey), tally(bucket.Sequence(), checksums)); err != nil {
		return err
	}
	if entry == nil {
		return bucket.Delete([]byte(key))
	}
	return bucket.Put([]byte(key), entry)
}

func (f *file) Get(_ context.Context, key string) (value []byte, revision uint64, err error) {
	err = f.db.View(func(tx *bbolt.Tx) error {
		if entry := tx.Bucket([]byte(bucketName)).Get([]byte(key)); entry != nil {
			value, revision = bytes.Clone(entry[revisionSize:len(entry)-checksumSize]), revisionOf(entry)
		}
		return nil
	})
	return value, revision, err
}

func (f *file) Put(_ context.Context, key string, value []byte, revision uint64) (next uint64, err error) {
	err = f.db.Update(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket([]byte(bucketName))
		if revisionOf(bucket.Get([]byte(key))) != revision {
			return ErrConflict
		}
		if next, err = bucket.NextSequence(); err != nil {
			return err
		}
		keyed := withChecksum(append(binary.BigEndian.AppendUint64([]byte(key), next), value...))
		return replace(bucket, key, keyed[len(key):])
	})
	return next, err
}

func (f *file) Delete(_ context.Context, key string, revision uint64) error {
	return f.db.Update(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket([]byte(bucketName))
		if revision != 0 && revisionOf(bucket.Get([]byte(key))) > revision {
			return nil
		}
		return replace(bucket, key, nil)
	})
}

func (f *file) Keys(_ context.Context, prefix string) (keys []string, err error) {
	err = f.db.View(func(tx *bbolt.Tx) error {
		cursor := tx.Bucket([]byte(bucketName)).Cursor()
		for key, _ := cursor.Seek([]byte(prefix)); bytes.HasPrefix(key, []byte(prefix)); key, _ = cursor.Next() {
			keys = append(keys, string(key))
		}
		return nil
	})
	return keys, err
}
