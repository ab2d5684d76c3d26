package persist

import (
	"bytes"
	endian "encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/haunt/haunt/ecs"
)

// decodeFields reads one saved value, from data that Unmarshal has checked.
func decodeFields(data []byte) (map[string]any, error) {
	return nextFields(msgpack.NewDecoder(bytes.NewReader(data)))
}

// decodeEach reads a list of saved values one at a time, since they are large in plain form.
func decodeEach(data []byte, visit func(fields map[string]any) error) error {
	in := msgpack.NewDecoder(bytes.NewReader(data))
	n, err := in.DecodeArrayLen()
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	for range n {
		fields, err := nextFields(in)
		if err == nil {
			err = visit(fields)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func nextFields(in *msgpack.Decoder) (map[string]any, error) {
	fields, err := plainMap(in)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return fields, nil
}

// plain reads a value in the form that a migration sees: see [Saved].
func plain(in *msgpack.Decoder) (any, error) {
	code, err := in.PeekCode()
	switch {
	case err != nil:
		return nil, err
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		return plainMap(in)
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		return plainList(in)
	case msgpcode.IsBin(code):
		return in.DecodeBytes()
	case msgpcode.IsExt(code):
		return plainEntity(in)
	}
	value, err := in.DecodeInterfaceLoose()
	if n, ok := value.(uint64); ok && n <= math.MaxInt64 {
		return int64(n), err
	}
	return value, err
}

func plainMap(in *msgpack.Decoder) (map[string]any, error) {
	// The msgpack package would skip an extension's header, and believe a length that was never checked.
	if code, _ := in.PeekCode(); msgpcode.IsExt(code) {
		return nil, errors.New("an entity where fields belong")
	}
	n, err := in.DecodeMapLen()
	if err != nil {
		return nil, err
	}
	fields := make(map[string]any, max(n, 0))
	for range n {
		name, err := in.DecodeString()
		if err != nil {
			return nil, err
		}
		if fields[name], err = plain(in); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func plainList(in *msgpack.Decoder) ([]any, error) {
	n, err := in.DecodeArrayLen()
	if err != nil {
		return nil, err
	}
	list := make([]any, n)
	for i := range list {
		if list[i], err = plain(in); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func plainEntity(in *msgpack.Decoder) (ecs.Entity, error) {
	var bits [8]byte
	if id, n, err := in.DecodeExtHeader(); err != nil || id != entityExtension || n != len(bits) {
		return ecs.Entity{}, errors.Join(errors.New("unknown msgpack extension"), err)
	}
	err := in.ReadFull(bits[:])
	return ecs.EntityFromBits(endian.BigEndian.Uint64(bits[:])), err
}
