package likeness

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// noise returns the print of a random picture. Each edit differs from edit 0 in about the given share of the hash's bits.
func noise(picture, edit int64, flips float64) *Print {
	source := rand.NewPCG(uint64(picture), 0)
	p := &Print{hash{source.Uint64(), source.Uint64()}, thumbnail{width: 16, height: 16}}
	for i := 0; i < 16*16; i += 8 {
		le.PutUint64(p.pix[i:], source.Uint64())
	}
	random := rand.New(rand.NewPCG(uint64(picture), uint64(edit)))
	for bit := 0; bit < 128 && edit > 0; bit++ {
		if random.Float64() < flips {
			p.hash[bit/64] ^= 1 << (bit % 64)
		}
	}
	return p
}

func TestCrowdsJoinAndEqualHashesAloneDoNot(t *testing.T) {
	const crowd = 3 * window
	finder, err := NewFinder()
	require.NoError(t, err)
	defer finder.Close()
	want := [][]int64{nil}
	for n := range int64(2 * crowd) { // Two crowds of identical prints, a little apart.
		require.NoError(t, finder.Add(noise(1, n%2, 0.1)))
		want[0] = append(want[0], n)
	}
	for n := range int64(crowd) {
		other := noise(2+n, 0, 0)
		other.hash = hash{1, 2}
		require.NoError(t, finder.Add(other))
		require.NoError(t, finder.Add(&Print{}))
	}
	twin := noise(2, 0, 0) // An exact copy of one in that last crowd.
	twin.hash, want = hash{1, 2}, append(want, []int64{2 * crowd, 4 * crowd})
	require.NoError(t, finder.Add(twin))
	for _, workers := range []int{1, 5} {
		groups, err := finder.Groups(t.Context(), workers)
		require.NoError(t, err)
		assert.Equal(t, want, groups)
	}
}

// madeUp stands for the file of thumbnails, which would take 2 KB a picture. One in a hundred is a copy of the one before it.
type madeUp struct{}

func (madeUp) print(n int64) *Print {
	if n%100 == 1 {
		return noise(n-1, 1, 0.08)
	}
	return noise(n, 0, 0)
}

func (m madeUp) ReadAt(b []byte, offset int64) (int, error) {
	return len(m.print(offset / thumbSize).appendTo(b[:0])), nil
}

// Run with -benchtime 10000000x to search ten million hashes.
func BenchmarkGroups(b *testing.B) {
	finder, err := NewFinder()
	require.NoError(b, err)
	defer finder.Close()
	finder.count, finder.thumbs.ReaderAt = int64(b.N), madeUp{}
	for n := range finder.count {
		_, _ = finder.hashes.Write(madeUp{}.print(n).appendHashes(nil))
	}
	b.ResetTimer()
	groups, err := finder.Groups(b.Context(), 2)
	require.NoError(b, err)
	b.ReportMetric(100*float64(len(groups))/float64(b.N/100+1), "%found")
}
