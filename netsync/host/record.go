package host

import (
	"encoding"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/haunt/haunt/netsync"
	"github.com/haunt/haunt/netsync/internal/codec"
)

// A recording's notes are its room's name, and each setting under its own.
const (
	roomNote    = "room"
	settingNote = "setting."
)

// Recorded keeps a setting that the game's definition depends on, such as a map, in each recording.
// The replay command restores it before it defines the game. It is stored with the pointer's
// MarshalBinary and UnmarshalBinary if it has both, and otherwise with msgpack.
func Recorded(name string, pointer any) Option {
	return Configure(func(c *Config) {
		if c.settings == nil {
			c.settings = map[string]any{}
		}
		c.settings[name] = pointer
	})
}

// selfEncoding is kept from msgpack, which would zero the value instead of unmarshalling nil bytes.
type selfEncoding interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func encodeSetting(pointer any) ([]byte, error) {
	if own, ok := pointer.(selfEncoding); ok {
		return own.MarshalBinary()
	}
	return msgpack.Marshal(pointer)
}

func decodeSetting(data []byte, pointer any) error {
	if own, ok := pointer.(selfEncoding); ok {
		return own.UnmarshalBinary(data)
	}
	return codec.Unmarshal(data, pointer)
}

// recordings names a host's recordings, one for each time that a room opens.
type recordings struct {
	path  string
	notes map[string][]byte

	mu sync.Mutex
	// reserved says that the file at path is ours, empty, and free for the next room.
	reserved bool
	count    map[string]int // the last number in each room's file names
}

// reserveRecordings creates the first file, so that a path that will not do stops the host from
// starting. It returns nil for a host that does not record.
func reserveRecordings(config *Config) (*recordings, error) {
	if config.Record == "" {
		return nil, nil
	}
	rs := &recordings{path: config.Record, notes: map[string][]byte{}, reserved: true, count: map[string]int{}}
	for name, pointer := range config.settings {
		var err error
		if rs.notes[settingNote+name], err = encodeSetting(pointer); err != nil {
			return nil, fmt.Errorf("host: recording the setting %s: %w", name, err)
		}
	}
	file, err := createRecording(rs.path)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("host: %s exists, and a recording never replaces a file: remove it, or choose another name", rs.path)
	} else if err != nil {
		return nil, fmt.Errorf("host: cannot record: %w", err)
	}
	return rs, file.Close()
}

// createRecording makes a file that only its owner can read, since it holds players' records and chat.
func createRecording(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

func (rs *recordings) create(room string) (*os.File, error) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.reserved {
		rs.reserved = false
		return os.OpenFile(rs.path, os.O_WRONLY, 0)
	}
	extension := filepath.Ext(rs.path)
	for {
		rs.count[room]++
		file, err := createRecording(fmt.Sprintf("%s.%s.%d%s", strings.TrimSuffix(rs.path, extension), room, rs.count[room], extension))
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
}

// discard undoes create, so that the given name goes to a room in which somebody played.
func (rs *recordings) discard(path string) error {
	if path != rs.path {
		return os.Remove(path)
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	err := os.Truncate(path, 0)
	rs.reserved = err == nil
	return err
}

// releaseRecordings removes the first file if no room has used it.
func (h *Host) releaseRecordings() error {
	rs := h.recordings
	if rs == nil {
		return nil
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if !rs.reserved {
		return nil
	}
	rs.reserved = false
	h.log.Warn().Str("file", rs.path).Msg("nobody played, so there is no recording")
	return os.Remove(rs.path)
}

// roomRecording is the file that a room is being recorded to.
type roomRecording struct {
	path     string
	spool    *spool
	recorder *netsync.Recorder
	visited  bool
}

// startRecording returns nil if the room is not recorded. A room opens even if its file does not.
func (r *Room) startRecording() *netsync.Recorder {
	rs := r.host.recordings
	if rs == nil {
		return nil
	}
	file, err := rs.create(r.name)
	if err != nil {
		r.log.Error().Err(err).Msg("the room is not recorded")
		return nil
	}
	notes, spool := maps.Clone(rs.notes), newSpool(file)
	notes[roomNote] = []byte(r.name)
	r.recording = roomRecording{path: file.Name(), spool: spool, recorder: netsync.NewRecorder(spool, notes)}
	r.log.Info().Str("file", file.Name()).Msg("recording")
	return r.recording.recorder
}

func (r *Room) finishRecording() {
	rec := r.recording
	if rec.recorder == nil {
		return
	}
	stopped, err := rec.recorder.Close(), rec.spool.Close()
	if !rec.visited {
		stopped, err = nil, r.host.recordings.discard(rec.path)
	}
	if err == nil {
		err = stopped
	}
	if err != nil {
		r.log.Error().Err(err).Str("file", rec.path).Msg("the recording is incomplete")
	}
}
