package replica

import (
	"iter"
	"math/bits"
)

type bitset []uint64

func (b bitset) has(i uint32) bool { return b[i>>6]&(1<<(i&63)) != 0 }
func (b bitset) set(i uint32)      { b[i>>6] |= 1 << (i & 63) }
func (b bitset) clear(i uint32)    { b[i>>6] &^= 1 << (i & 63) }

// sized returns b with at least that many words.
func (b bitset) sized(words int) bitset {
	if len(b) >= words {
		return b
	}
	return append(b, make(bitset, words-len(b))...)
}

func (b bitset) any() bool {
	for _, word := range b {
		if word != 0 {
			return true
		}
	}
	return false
}

func (b bitset) count() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// all yields the set bits in order.
func (b bitset) all() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(uint32(i<<6 | bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// gather sets bit i of b to flags[slots[i]], which is 0 or 1.
func (b bitset) gather(flags []uint8, slots []uint32) {
	for i := range b {
		var word uint64
		run := slots[min(i<<6, len(slots)):min((i+1)<<6, len(slots))]
		for j := len(run) - 1; j >= 0; j-- {
			word = 2*word + uint64(flags[run[j]])
		}
		b[i] = word
	}
}

// within masks word i of a bitset to the bits from from up to to.
func within(i int, from, to uint32) uint64 {
	first := uint32(i) << 6
	return ^uint64(0) << (max(from, first) - first) &^ (^uint64(0) << (max(to, first) - first))
}
