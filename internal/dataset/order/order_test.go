package order

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/tfshard/tfshard/internal/testing/testenv" // Seeds rapid.
)

func TestScheduleGivesEveryRankTheSameStepsAndItsOwnArc(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := Schedule{
			Samples:  rapid.Int64Range(1, 200).Draw(t, "samples"),
			Batch:    rapid.Int64Range(1, 9).Draw(t, "batch"),
			World:    rapid.Int64Range(1, 9).Draw(t, "world"),
			DropLast: rapid.Bool().Draw(t, "drop"),
		}
		var steps, position int64
		taken, empty := make([]int64, s.World), s.Steps() == 0
		for step, ok := s.Next(0); ok; step, ok = s.Next(step.End) {
			steps++
			for rank := range s.World {
				share := s.Share(step, rank)
				require.Equal(t, position, share.Start)
				require.LessOrEqual(t, share.End-share.Start, s.Batch)
				empty = empty || share.End == share.Start
				taken[rank], position = taken[rank]+share.End-share.Start, share.End
			}
		}
		require.Equal(t, s.Steps(), steps)
		require.Equal(t, empty, s.Check(0) != nil)
		for rank := range s.World {
			start, end := Divide(s.Samples, s.World, rank)
			if s.DropLast {
				end = start + steps*s.Batch
			}
			require.Equal(t, end-start, taken[rank])
		}
	})
}

func TestRankSpansCoverEachRecordOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		starts := []int64{0}
		for _, size := range rapid.SliceOfN(rapid.Int64Range(0, 20), 1, 6).Draw(t, "sizes") {
			starts = append(starts, starts[len(starts)-1]+size)
		}
		world, shuffle, seed := rapid.Int64Range(1, 9).Draw(t, "world"), rapid.Bool().Draw(t, "shuffle"), rapid.Uint64().Draw(t, "seed")
		seen := make([]int, starts[len(starts)-1])
		for rank := range world {
			start, end := Divide(int64(len(seen)), world, rank)
			for _, span := range RankSpans(starts, shuffle, seed, rank, world) {
				for n := span.From; n < span.To; n++ {
					seen[starts[span.Shard]+n]++
					start++
				}
			}
			require.Equal(t, end, start)
		}
		require.Equal(t, slices.Repeat([]int{1}, len(seen)), seen)
	})
}

func TestPermutationHoldsEachNumberOnce(t *testing.T) {
	for _, n := range []int64{1, 2, 255, 256, 257, 5000} {
		seen := map[int64]bool{}
		for i := range n {
			at := Permutation{n, 7}.At(i)
			require.True(t, at >= 0 && at < n)
			seen[at] = true
		}
		assert.Len(t, seen, int(n))
	}
}

func TestPermutationFavoursNoOrder(t *testing.T) {
	const draws, orders = 24000, 24
	counts := map[[4]int]float64{}
	for seed := range uint64(draws) {
		counts[[4]int(Shards(4, true, seed))]++
	}
	require.Len(t, counts, orders)
	var chiSquare float64
	for _, count := range counts {
		chiSquare += (count - draws/orders) * (count - draws/orders) / (draws / orders)
	}
	assert.Less(t, chiSquare, 49.7) // Passed by chance once in a thousand, at 23 degrees of freedom.
}

type counter struct{ next, end int }

func (c *counter) Next(into *int) (bool, error) {
	if c.next == c.end {
		return false, nil
	}
	*into = c.next
	c.next++
	return true, nil
}

func TestInterleaveReplacesAnEndedStream(t *testing.T) {
	streams := []counter{{0, 4}, {10, 11}, {20, 20}, {30, 32}}
	stream := Interleave[int]{Width: 2, Count: len(streams), Open: func(i int) Stream[int] { return &streams[i] }}
	var got []int
	var value int
	for ok, _ := stream.Next(&value); ok; ok, _ = stream.Next(&value) {
		got = append(got, value)
	}
	assert.Equal(t, []int{0, 10, 1, 30, 2, 31, 3}, got)
}

func TestBufferStaysFullUntilItsInputEnds(t *testing.T) {
	const count, capacity = 1000, 50
	input := &counter{end: count}
	buffer := NewBuffer(input, capacity, 1, nil)
	var got []int
	var value int
	for ok, _ := buffer.Next(&value); ok; ok, _ = buffer.Next(&value) {
		got = append(got, value)
		require.Len(t, buffer.Held(), min(capacity-1, count-len(got)))
	}
	assert.False(t, slices.IsSorted(got))
	slices.Sort(got)
	for i, value := range got {
		require.Equal(t, i, value)
	}
	assert.Len(t, got, count)
}
