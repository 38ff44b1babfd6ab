package order

import "github.com/tfshard/tfshard/internal/dataset/mix"

// Span is a run of one shard's records.
type Span struct {
	Shard    int
	From, To int64
}

// Shards returns the order in which n shards are read.
func Shards(n int, shuffle bool, seed uint64) []int {
	shards := make([]int, n)
	for i := range shards {
		if shards[i] = i; shuffle {
			shards[i] = int(Permutation{int64(n), seed}.At(int64(i)))
		}
	}
	return shards
}

// RankSpans lays the shards end to end in a ring, and returns one rank's arc.
// Shuffling also turns the ring, so that even one shard is shared out anew.
// Starts holds the number of each shard's first record, and then the total.
func RankSpans(starts []int64, shuffle bool, seed uint64, rank, world int64) (spans []Span) {
	shards, total := Shards(len(starts)-1, shuffle, seed), starts[len(starts)-1]
	if world == 1 { // Empty shards stay, as they must where the counts are not known.
		for _, shard := range shards {
			spans = append(spans, Span{shard, 0, starts[shard+1] - starts[shard]})
		}
		return spans
	}
	from, to := Divide(total, world, rank)
	if shuffle && total > 0 {
		turn := int64(mix.Pair(seed, 0) % uint64(total))
		from, to = from+turn, to+turn
	}
	for _, shard := range append(shards, shards...) {
		size := starts[shard+1] - starts[shard]
		if span := (Span{shard, max(from, 0), min(to, size)}); span.From < span.To {
			spans = append(spans, span)
		}
		from, to = from-size, to-size
	}
	return spans
}
