package check

import (
	"cmp"
	"slices"
)

// clashTable finds the hashes that come with more than one tag, in 12 bytes an entry.
// It only appends, in blocks that are never copied, and sorts one bucket at a time at the end.
type clashTable struct {
	buckets [256][][]tagged // By the hash's top byte.
}

// tagged splits its hash, since a uint64 would pad it to 16 bytes.
type tagged struct{ high, low, tag uint32 }

func (t tagged) hash() uint64 { return uint64(t.high)<<32 | uint64(t.low) }

func (t *clashTable) add(hash uint64, tag uint32) {
	const blockLength = 512
	blocks := &t.buckets[hash>>56]
	if len(*blocks) == 0 || len((*blocks)[len(*blocks)-1]) == blockLength {
		*blocks = append(*blocks, make([]tagged, 0, blockLength))
	}
	last := &(*blocks)[len(*blocks)-1]
	*last = append(*last, tagged{uint32(hash >> 32), uint32(hash), tag})
}

// clashes returns up to limit of those hashes.
func (t *clashTable) clashes(limit int) map[uint64]bool {
	found := map[uint64]bool{}
	var sorted []tagged
	for _, blocks := range &t.buckets {
		sorted = sorted[:0]
		for _, block := range blocks {
			sorted = append(sorted, block...)
		}
		slices.SortFunc(sorted, func(a, b tagged) int { return cmp.Compare(a.hash(), b.hash()) })
		for i := 1; i < len(sorted) && len(found) < limit; i++ {
			if sorted[i].hash() == sorted[i-1].hash() && sorted[i].tag != sorted[i-1].tag {
				found[sorted[i].hash()] = true
			}
		}
	}
	return found
}
