package decode_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

var shuffles = []decode.Shuffle{decode.ShuffleBuffer, decode.ShuffleGlobal, decode.ShuffleNone}

func digits(t *testing.T) label.Encoder {
	charset, err := label.ParseCharset("0123456789", label.Options{})
	require.NoError(t, err)
	return charset
}

func TestEachSampleGoesToOneRankAndAllTakeTheSameSteps(t *testing.T) {
	const samples = 41
	folders := []string{
		publish(t, record.None, numbered(square, samples)),
		publish(t, record.Gzip, numbered(square, 1, 0, 33, 7)),
		foreign(t, publish(t, record.None, numbered(square, append(slices.Repeat([]int{2}, 20), 0, 1)...))),
	}
	encoder := digits(t)
	rapid.Check(t, func(rt *rapid.T) {
		folder := rapid.SampledFrom(folders).Draw(rt, "folder")
		options := decode.Options{
			BatchSize: rapid.IntRange(2, 6).Draw(rt, "batch"), World: rapid.IntRange(1, 6).Draw(rt, "world"),
			Shuffle: rapid.SampledFrom(shuffles).Draw(rt, "shuffle"), DropLast: rapid.Bool().Draw(rt, "drop"),
			Seed: rapid.Uint64().Draw(rt, "seed"), MinAfterDequeue: 3, Encoder: encoder,
		}
		var keys []string
		for options.Rank = range options.World {
			loader := newLoader(rt, folder, options)
			batches := collect(rt, loader.Epoch(t.Context(), 1))
			steps, err := loader.Steps(t.Context())
			require.NoError(rt, err)
			require.Len(rt, batches, int(steps))
			for _, batch := range batches {
				require.NotEmpty(rt, batch.Keys)
			}
			keys = append(keys, keysOf(batches)...)
		}
		want := samples
		if options.DropLast {
			want -= samples % (options.BatchSize * options.World)
		}
		require.Len(rt, keys, want)
		require.Len(rt, slices.Compact(slices.Sorted(slices.Values(keys))), want)
	})
}

func TestOrderDependsOnSeedAndEpochAlone(t *testing.T) {
	folder := publish(t, record.None, numbered(square, 30, 30, 30))
	for _, shuffle := range shuffles[:2] {
		epoch := func(seed uint64, epoch, workers int) []seen {
			options := decode.Options{BatchSize: 20, Shuffle: shuffle, Seed: seed, Workers: workers, Transform: pipeline(t, "random-crop=4,flip")}
			return collect(t, newLoader(t, folder, options).Epoch(t.Context(), epoch))
		}
		assert.Equal(t, epoch(1, 0, 1), epoch(1, 0, 7))
		assert.NotEqual(t, keysOf(epoch(1, 0, 1)), keysOf(epoch(1, 1, 1)))
		assert.NotEqual(t, keysOf(epoch(1, 0, 1)), keysOf(epoch(2, 0, 1)))
	}
	assert.Equal(t, keysBelow(90), keysOf(collect(t, newLoader(t, folder, decode.Options{Shuffle: decode.ShuffleNone}).Epoch(t.Context(), 3))))
}

func TestBufferHoldsMinAfterDequeuePlusThreeBatches(t *testing.T) {
	folder := publish(t, record.None, numbered(square, 1500))
	options := decode.Options{BatchSize: 2, MinAfterDequeue: 10, FeaturesOnly: true}
	earliest := 0
	for position, key := range keysOf(collect(t, newLoader(t, folder, options).Epoch(t.Context(), 0))) {
		n, _ := strconv.Atoi(key)
		earliest = max(earliest, n-position)
	}
	assert.Equal(t, 10+3*2-1, earliest)
}

func TestResumeAtEveryStep(t *testing.T) {
	testenv.Heavy(t)
	line := func(n int) []byte { return example(n, fixture.PNG(5+n*7%9, 5, n)) }
	shards := numbered(line, append(slices.Repeat([]int{1}, 16), 9, 0, 6)...)
	sets := map[string]string{
		"plain": publish(t, record.None, shards), "snappy": publish(t, record.Snappy, shards),
		"foreign": foreign(t, publish(t, record.None, shards)), "foreign zlib": foreign(t, publish(t, record.Zlib, shards)),
	}
	for name, folder := range sets {
		for _, options := range []decode.Options{
			{}, {DropLast: true}, {World: 3, Rank: 2}, {Bucket: 3}, {Shuffle: decode.ShuffleNone, World: 2, Rank: 1},
			{Shuffle: decode.ShuffleGlobal, World: 2, Bucket: 2},
		} {
			if name == "foreign zlib" && options.Shuffle == decode.ShuffleGlobal {
				continue
			}
			options.BatchSize, options.MinAfterDequeue, options.Pad = 3, 2, true
			options.Encoder, options.Transform = digits(t), pipeline(t, "flip")
			unbroken := collect(t, newLoader(t, folder, options).Epochs(t.Context(), 2))
			for step, last := range unbroken {
				options.Resume, options.Workers = &last.State, 1+step%3
				resumed := collect(t, newLoader(t, folder, options).Epochs(t.Context(), 2))
				require.Equal(t, unbroken[step+1:], append([]seen{}, resumed...), "%s, %+v, after step %d", name, options, step)
			}
		}
	}
}

func TestOneRanksStateResumesAnyWorldUnderGlobalShuffle(t *testing.T) {
	folder := publish(t, record.Gzip, numbered(square, 20, 17))
	run := func(world int, resume *decode.State) (ranks [][]seen) {
		for rank := range world {
			options := decode.Options{BatchSize: 3, Shuffle: decode.ShuffleGlobal, Rank: rank, World: world, Resume: resume}
			ranks = append(ranks, collect(t, newLoader(t, folder, options).Epoch(t.Context(), 0)))
		}
		return ranks
	}
	before := run(4, nil)
	for steps := 1; steps <= len(before[0]); steps++ {
		var keys []string
		for _, batches := range before {
			keys = append(keys, keysOf(batches[:steps])...)
			require.Equal(t, before[0][steps-1].State, batches[steps-1].State)
		}
		after := run(3, &before[0][steps-1].State)
		for _, batches := range after {
			keys = append(keys, keysOf(batches)...)
			require.Len(t, batches, len(after[0]))
		}
		require.ElementsMatch(t, keysBelow(37), keys)
	}
}

func TestAStateFromAnotherRunIsRefusedByName(t *testing.T) {
	folder := publish(t, record.None, numbered(square, 9))
	state := newLoader(t, folder, decode.Options{}).State()
	for want, options := range map[string]decode.Options{
		"batch was 64 and is 2":              {BatchSize: 2},
		"seed was 0 and is 5":                {Seed: 5},
		"transform was unset and is gray":    {Transform: pipeline(t, "gray")},
		"charset was":                        {Labels: label.Options{Numbering: label.BlankFirst}},
		"only Options.Shuffle=global allows": {World: 2},
	} {
		options.Resume = &state
		_, err := tryLoader(folder, shard.Options{}, options)
		assert.ErrorContains(t, err, want)
	}
	other := publish(t, record.None, numbered(func(n int) []byte { return square(8 - n) }, 9))
	_, err := tryLoader(other, shard.Options{}, decode.Options{Resume: &state})
	assert.ErrorContains(t, err, "data was")
}

func TestImpossiblePlansAreRefusedAtTheStart(t *testing.T) {
	folder := foreign(t, publish(t, record.Gzip, numbered(square, 5)))
	for want, options := range map[string]decode.Options{
		"use at most 5 ranks":    {World: 6},
		"or Options.DropLast":    {World: 2, BatchSize: 1},
		"or no Options.DropLast": {World: 2, DropLast: true},
		"reshard.Run":            {Shuffle: decode.ShuffleGlobal},
		"must be from 0 to 1":    {World: 2, Rank: 2},
	} {
		options.Encoder = digits(t)
		_, err := tryLoader(folder, shard.Options{}, options)
		assert.Equal(t, problem.Usage, problem.KindOf(err))
		assert.ErrorContains(t, err, want)
	}
}

func TestARankAndAResumeReadOnlyTheirOwnBytes(t *testing.T) {
	const samples, size = 400, 12000
	big := func(n int) []byte { return example(n, fixture.PNG(63, 63, n)) }
	for _, compression := range []record.Compression{record.None, record.Snappy} {
		folder := publish(t, compression, numbered(big, samples))
		options := decode.Options{BatchSize: 4, MinAfterDequeue: 4, FeaturesOnly: true}
		late := collect(t, newLoader(t, folder, options).Epoch(t.Context(), 0))[94].State
		ranked, resumed := options, options
		ranked.Rank, ranked.World, resumed.Resume = 3, 4, &late
		for _, options := range []decode.Options{ranked, resumed} {
			var disk storetest.Spy
			loader, err := tryLoader(folder, shard.Options{Store: &disk}, options)
			require.NoError(t, err)
			collect(t, loader.Epoch(t.Context(), 0))
			assert.Less(t, disk.BytesRead.Load(), int64(samples*size*0.32), fmt.Sprint(compression, options.World))
		}
	}
}

func TestLargeRecordsAreBufferedAsNumbers(t *testing.T) {
	testenv.Heavy(t)
	filler := make([]byte, 1<<20)
	large := publish(t, record.None, numbered(func(n int) []byte { return example(n, filler) }, 200, 100))
	options := decode.Options{BatchSize: 4, FeaturesOnly: true, Features: []decode.Feature{{Name: "n", Kind: proto.Int64}}}
	want := collect(t, newLoader(t, publish(t, record.None, numbered(square, 200, 100)), options).Epoch(t.Context(), 0))

	var disk storetest.Spy
	loader, err := tryLoader(large, shard.Options{Store: &disk}, options)
	require.NoError(t, err)
	_, err = firstBatch(t, loader)
	require.NoError(t, err)
	assert.Less(t, disk.BytesRead.Load(), int64(100<<20))
	assert.Equal(t, keysOf(want), keysOf(collect(t, loader.Epoch(t.Context(), 0))))
}
