package decode

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/sample"
)

// ordered is the first stage alone, on samples in their stored order.
func ordered(t *testing.T, options *Options, samples int64, from place) stage {
	options.Shuffle = ShuffleNone
	require.NoError(t, options.complete())
	return (&orderer{options: options, numbering: numbering{starts: []int64{0, samples}}, spare: new(spareJobs)}).epochs(from, from.epoch+1)
}

// drain returns each job's sample numbers, and the place after it.
func drain(t *testing.T, jobs stage) (all []string, err error) {
	err = jobs(t.Context(), func(j *job) error {
		var numbers []int64
		for _, it := range j.items {
			numbers = append(numbers, it.Place.Record)
		}
		if numbers != nil {
			all = append(all, fmt.Sprint(numbers, j.next))
		}
		return nil
	})
	return all, err
}

func TestOrderCutsARanksShareIntoJobs(t *testing.T) {
	jobs, err := drain(t, ordered(t, &Options{BatchSize: 2, World: 2, Rank: 1}, 11, place{epoch: 3, position: 4}))
	require.NoError(t, err)
	assert.Equal(t, []string{"[6 7] {3 8 0}", "[10] {3 11 0}"}, jobs)
}

func TestFetchingAheadKeepsTheOrderUpToAFailure(t *testing.T) {
	in := &sampleInput{blame: blameNumber, load: func(_ context.Context, n int, _ *sample.Sample) error {
		return map[int]error{1: errors.New("bad sample"), 5: syscall.EIO}[n]
	}}
	jobs, err := drain(t, (&lookAhead{memory: 1 << 20, recordSize: 1}).fetched(ordered(t, &Options{BatchSize: 2}, 20, place{}), in))
	assert.ErrorIs(t, err, syscall.EIO)
	assert.Equal(t, []string{"[0 1] {0 2 0}", "[2 3] {0 4 0}"}, jobs)
}

func TestBucketingGroupsByAspectAndResumesWithin(t *testing.T) {
	run := func(from place) []string {
		options := &Options{BatchSize: 2, Pad: true, Bucket: 2}
		oddAreWide := visitItems(ordered(t, options, 6, from), new(sampleInput), 2, 1, func(_ context.Context, _ reader, it *item) error {
			it.aspect = float64(it.Place.Record % 2)
			return nil
		})
		jobs, err := drain(t, bucketed(oddAreWide, options, from, new(spareJobs)))
		require.NoError(t, err)
		return jobs
	}
	jobs := run(place{})
	assert.Contains(t, []string{"[[0 2] {0 0 1} [1 3] {0 4 0} [4 5] {0 6 0}]", "[[1 3] {0 0 1} [0 2] {0 4 0} [4 5] {0 6 0}]"}, fmt.Sprint(jobs))
	assert.Equal(t, jobs[1:], run(place{bucketed: 1}))
}

func TestCollatingJoinsPartsAndListsTheirBadSamples(t *testing.T) {
	spec, batch := sample.Spec{{Name: sample.Label, Kind: "class"}}, new(Batch)
	batch.scratch.parts = make([]rows, 2)
	for i, key := range []string{"a", "bc"} {
		part := &batch.scratch.parts[i]
		part.reset(spec, nil, 1, nil, "")
		require.NoError(t, part.collator.Add(sample.New(key, &sample.Class{ID: int64(7 + i)})))
		part.keys, part.keyEnds = []byte(key), []int{len(key)}
	}
	fault := blameNumber(2, errors.New("bad"))
	batch.scratch.parts[1].bad = append(batch.scratch.parts[1].bad, fault)
	assert.ErrorIs(t, joinRows(batch, false), fault)
	require.NoError(t, joinRows(batch, true))
	assert.Equal(t, []string{"a", "bc"}, batch.Keys)
	assert.Equal(t, []int64{7, 8}, batch.Classes)
	assert.Len(t, batch.Skipped, 1)
}
