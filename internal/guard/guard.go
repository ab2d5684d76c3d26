// Package guard checks msgpack from outside before the msgpack package sees it.
package guard

import (
	"errors"
	"fmt"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// ErrMalformed means that msgpack data is cut short, too deep, or not of the expected type.
var ErrMalformed = errors.New("malformed msgpack")

// Check verifies that data is whole msgpack values, nested at most maxDepth deep. The msgpack
// package allocates whatever length the data claims and recurses without limit, so nothing from
// outside may reach it unchecked. Check allocates nothing unless it fails.
func Check(data []byte, maxDepth int) error {
	for len(data) > 0 {
		var err error
		if data, err = skipValue(data, maxDepth); err != nil {
			return err
		}
	}
	return nil
}

// CheckPlain is Check for data that may be decoded into maps, and so must have no extensions.
// Where it expects a map, the msgpack package skips an extension's header and believes the length
// behind it, which Check never saw.
func CheckPlain(data []byte, maxDepth int) error {
	if err := Check(data, maxDepth); err != nil {
		return err
	}
	for len(data) > 0 {
		if msgpcode.IsExt(data[0]) {
			return fmt.Errorf("%w: an extension", ErrMalformed)
		}
		size, _, _ := Head(data)
		data = data[size:]
	}
	return nil
}

func skipValue(data []byte, depth int) ([]byte, error) {
	size, children, ok := Head(data)
	if !ok {
		return nil, fmt.Errorf("%w: a value claims more than the %d bytes left", ErrMalformed, len(data))
	}
	if children > 0 && depth == 0 {
		return nil, fmt.Errorf("%w: nested too deep", ErrMalformed)
	}
	data = data[size:]
	for range children {
		var err error
		if data, err = skipValue(data, depth-1); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// Head measures the first value without its children, and counts them.
func Head(data []byte) (size, children int, ok bool) {
	if len(data) == 0 {
		return 0, 0, false
	}
	var payload, count uint64
	size = 1
	length := func(bytes int) (n uint64) {
		for _, b := range data[1:min(1+bytes, len(data))] {
			n = n<<8 | uint64(b)
		}
		size += bytes
		return n
	}
	switch c := data[0]; {
	case msgpcode.IsFixedNum(c), c == msgpcode.Nil, c == msgpcode.False, c == msgpcode.True:
	case msgpcode.IsFixedMap(c):
		count = 2 * uint64(c&msgpcode.FixedMapMask)
	case msgpcode.IsFixedArray(c):
		count = uint64(c & msgpcode.FixedArrayMask)
	case msgpcode.IsFixedString(c):
		payload = uint64(c & msgpcode.FixedStrMask)
	case c >= msgpcode.Bin8 && c <= msgpcode.Bin32:
		payload = length(1 << (c - msgpcode.Bin8))
	case c >= msgpcode.Ext8 && c <= msgpcode.Ext32:
		payload = length(1<<(c-msgpcode.Ext8)) + 1
	case c == msgpcode.Float || c == msgpcode.Double:
		payload = 4 << (c - msgpcode.Float)
	case c >= msgpcode.Uint8 && c <= msgpcode.Int64:
		payload = 1 << ((c - msgpcode.Uint8) % 4)
	case c >= msgpcode.FixExt1 && c <= msgpcode.FixExt16:
		payload = 1<<(c-msgpcode.FixExt1) + 1
	case c >= msgpcode.Str8 && c <= msgpcode.Str32:
		payload = length(1 << (c - msgpcode.Str8))
	case c == msgpcode.Array16 || c == msgpcode.Array32:
		count = length(2 << (c - msgpcode.Array16))
	case c == msgpcode.Map16 || c == msgpcode.Map32:
		count = 2 * length(2<<(c-msgpcode.Map16))
	default:
		return 0, 0, false
	}
	if uint64(size)+payload+count > uint64(len(data)) {
		return 0, 0, false
	}
	return size + int(payload), int(count), true
}
