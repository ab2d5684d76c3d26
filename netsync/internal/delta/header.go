package delta

// Header starts a snapshot message. Its records follow, each after the gap from the last
// one's ghost index.
type Header struct {
	// Age and Span place the baselines of a delta that names none: the newer is Age ticks old,
	// and the older Span ticks older still. A Span of 0 means one baseline.
	Age, Span int
	// GapOrder is the order of the gaps' Exp-Golomb code.
	GapOrder uint
	// Book says which of the client's two books to use.
	Book uint8
}

// HeaderSize is the number of bytes in a Header.
const HeaderSize = 2

// Bytes encodes the header.
func (h Header) Bytes() [HeaderSize]byte {
	v := uint(h.Age) | uint(h.Span)<<5 | h.GapOrder<<10 | uint(h.Book)<<14
	return [HeaderSize]byte{byte(v), byte(v >> 8)}
}

// ParseHeader is the inverse of Bytes.
func ParseHeader(data [HeaderSize]byte) Header {
	v := uint(data[0]) | uint(data[1])<<8
	return Header{Age: int(v & 31), Span: int(v >> 5 & 31), GapOrder: v >> 10 & 15, Book: uint8(v >> 14 & 1)}
}

// IndexBits is the size of a ghost's index. A ghost id on the wire is its generation, which is
// never 0, above its index.
const IndexBits = 20

// PackID returns a ghost id as it travels.
func PackID(index, generation uint32) uint64 { return uint64(generation)<<IndexBits | uint64(index) }

// UnpackID is the inverse of PackID. A number that is too large gives generation 0, which names nothing.
func UnpackID(id uint64) (index, generation uint32) {
	if id>>(IndexBits+32) != 0 {
		return 0, 0
	}
	return uint32(id & (1<<IndexBits - 1)), uint32(id >> IndexBits)
}
