package delta

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/haunt/haunt/netsync/internal/wire"
)

const (
	maxCodeLength = 12
	// maxEntries bounds the symbols that one table lists.
	maxEntries = 255
	// escape stands for every symbol that a table does not list, which then follows in Exp-Golomb.
	escape = -1
)

// table is a canonical prefix code. One without entries codes every symbol in Exp-Golomb alone.
type table struct {
	entries []entry // by symbol, the escape first
	// codes is by symbol: the bits above the low byte, and their number in it.
	codes    []uint64
	values   [valueSymbols]valueEntry
	escape   uint64
	byCode   []int32 // symbols, by length and then symbol
	ofLength [maxCodeLength + 1]uint16
}

// valueEntry writes a residual of one symbol as base + zigzag<<shift, in length bits.
type valueEntry struct {
	base          uint64 // the code, less the residual's top bit, which is not sent
	shift, length uint8
}

type entry struct {
	symbol int32
	length uint8
}

// newTable builds the code for the entries, with the first common symbols ready to write.
func newTable(entries []entry, common int) *table {
	t := &table{entries: entries}
	sorted := slices.Clone(entries)
	slices.SortStableFunc(sorted, func(a, b entry) int { return cmp.Compare(a.length, b.length) })
	listed := make([]uint64, len(sorted))
	next, length := uint32(0), uint8(0)
	for i, e := range sorted {
		next <<= e.length - length
		length = e.length
		// Reversed, because the stream is lowest bit first and a code is read from its top.
		listed[i] = uint64(bits.Reverse32(next)>>(32-length))<<8 | uint64(length)
		next++
		t.byCode = append(t.byCode, e.symbol)
		t.ofLength[length]++
		if e.symbol == escape {
			t.escape = listed[i]
		}
		common = max(common, int(e.symbol)+1)
	}
	t.codes = make([]uint64, common)
	for symbol := range t.codes {
		t.codes[symbol] = t.escaped(uint32(symbol))
	}
	for i, e := range sorted {
		if e.symbol != escape {
			t.codes[e.symbol] = listed[i]
		}
	}
	for symbol := range min(valueSymbols, len(t.codes)) {
		code, shift, class := t.codes[symbol]>>8, uint8(t.codes[symbol]&63), uint8(symbol/2)
		t.values[symbol] = valueEntry{code - 1<<class>>1<<shift, shift, shift + max(class, 1) - 1}
	}
	return t
}

func (t *table) escaped(symbol uint32) uint64 {
	code, n := wire.Golomb(symbol, 0)
	return t.escape + code<<(8+t.escape&63) + uint64(n)
}

func (t *table) code(symbol uint32) uint64 {
	if symbol < uint32(len(t.codes)) {
		return t.codes[symbol]
	}
	return t.escaped(symbol)
}

func (t *table) put(w *wire.BitWriter, symbol uint32) {
	code := t.code(symbol)
	w.Put(code>>8, uint(code&63))
}

func (t *table) get(r *wire.BitReader) int {
	if len(t.entries) == 0 {
		return r.Small()
	}
	stream := r.Peek()
	code, first, index := 0, 0, 0
	for length := uint(1); length <= maxCodeLength; length++ {
		code |= int(stream & 1)
		count := int(t.ofLength[length])
		if code-first < count {
			r.Skip(length)
			if symbol := t.byCode[index+code-first]; symbol != escape {
				return int(symbol)
			}
			return r.Small()
		}
		index, first, code, stream = index+count, (first+count)<<1, code<<1, stream>>1
	}
	r.Fail()
	return 0
}

// huffman returns code lengths for symbols with the given counts, none above maxCodeLength.
func huffman(counts []uint32) []uint8 {
	n := len(counts)
	leaves := make([]int, n)
	for i := range leaves {
		leaves[i] = i
	}
	slices.SortStableFunc(leaves, func(a, b int) int { return cmp.Compare(counts[a], counts[b]) })
	weight, parent, depth := make([]uint64, 2*n-1), make([]int, 2*n-1), make([]uint8, 2*n-1)
	for floor := uint64(0); ; floor = 2*floor + 1 { // a higher floor flattens the tree
		for i, count := range counts {
			weight[i] = max(uint64(count), floor)
		}
		leaf, inner := 0, n
		for node := n; node < len(weight); node++ {
			weight[node] = 0
			for range 2 {
				child := inner
				if leaf < n && (inner == node || weight[leaves[leaf]] <= weight[inner]) {
					child = leaves[leaf]
					leaf++
				} else {
					inner++
				}
				parent[child] = node
				weight[node] += weight[child]
			}
		}
		for node := len(weight) - 2; node >= 0; node-- {
			depth[node] = depth[parent[node]] + 1
		}
		if slices.Max(depth) <= maxCodeLength {
			return depth[:n]
		}
	}
}
