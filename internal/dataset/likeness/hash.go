package likeness

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

const (
	hashSide    = 32 // The side of the square that is hashed.
	frequencies = 14 // Along each axis, as many as the hash uses.
)

// hash has the signs of a picture's lowest cosine coefficients, the lowest in bit 0. The first word has those
// that a mirror keeps, and the second those that it inverts. The zero hash is that of a blank picture.
type hash [2]uint64

// nearest returns which of up to 256 others differs in the fewest bits, either as it is or mirrored, and in how many.
func (h hash) nearest(others []hash) (distance, at int) {
	best := 128 << 8
	even, odd := h[0], h[1]
	for i := range others {
		inverted := bits.OnesCount64(odd ^ others[i][1])
		best = min(best, (bits.OnesCount64(even^others[i][0])+min(inverted, 64-inverted))<<8|i)
	}
	return best >> 8, best & 255
}

// mirrors reports whether a picture is more like the mirror image of another than like that one itself.
func (h hash) mirrors(other hash) bool { return bits.OnesCount64(h[1]^other[1]) > 32 }

// wave is a cosine coefficient: its frequencies across and down.
type wave struct{ u, v int }

// waves lists the coefficient behind each bit of each word.
var waves = func() (words [2][]wave) {
	for i := 1; i < frequencies*frequencies; i++ {
		w := wave{i % frequencies, i / frequencies}
		words[w.u%2] = append(words[w.u%2], w)
	}
	for i := range words {
		slices.SortStableFunc(words[i], func(a, b wave) int { return a.u*a.u + a.v*a.v - b.u*b.u - b.v*b.v })
		words[i] = words[i][:64]
	}
	return words
}()

// cosines has the first half of each wave. The second half mirrors it, with the sign inverted if the frequency is odd.
var cosines = func() (table [frequencies][hashSide / 2]int32) {
	for f := range table {
		for x := range table[f] {
			table[f][x] = int32(math.Round(256 * math.Cos(math.Pi*float64(f)*(float64(x)+0.5)/hashSide)))
		}
	}
	return table
}()

// folded is a line of values with its second half added to its first, and subtracted from it.
type folded [2][hashSide / 2]int32

func (f *folded) coefficient(frequency int) (sum int32) {
	values, cosine := &f[frequency%2], &cosines[frequency]
	for x := 0; x < len(cosine); x += 4 {
		sum += values[x]*cosine[x] + values[x+1]*cosine[x+1] + values[x+2]*cosine[x+2] + values[x+3]*cosine[x+3]
	}
	return sum
}

func fold[T uint8 | int32](f *folded, line []T) {
	for x := range f[0] {
		near, far := int32(line[x]), int32(line[hashSide-1-x])
		f[0][x], f[1][x] = near+far, near-far
	}
}

func hashOf(square []uint8) (h hash) {
	var row folded
	var across [frequencies][hashSide]int32
	for y := range hashSide {
		fold(&row, square[y*hashSide:])
		for u := range across {
			across[u][y] = row.coefficient(u) >> 4 // Leaves room for the second sum.
		}
	}
	var columns [frequencies]folded
	for u := range columns {
		fold(&columns[u], across[u][:])
	}
	for word := range h {
		for bit, w := range waves[word] {
			h[word] |= uint64(uint32(columns[w.u].coefficient(w.v))>>31) << bit
		}
	}
	return h
}

const (
	keyBits    = 32
	steadyBits = 20 // Of each word, the lowest, which a crop seldom changes.
)

// ordering sorts hashes by some of their steady bits, so that those of near copies are likely to be neighbours.
type ordering struct {
	pivot int          // A bit of the second word. Pictures are mirrored so that it is 0.
	picks [keyBits]int // Each is a bit's number times 2, plus its word's.
}

func newOrdering(seed int) ordering {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	o := ordering{pivot: random.IntN(steadyBits / 2)}
	copy(o.picks[:], slices.DeleteFunc(random.Perm(2*steadyBits), func(pick int) bool { return pick == 2*o.pivot+1 }))
	return o
}

func (o *ordering) key(h hash) (key uint64) {
	h[1] ^= -(h[1] >> o.pivot & 1)
	for _, pick := range &o.picks {
		key = key<<1 | h[pick&1]>>(pick>>1&63)&1
	}
	return key
}
