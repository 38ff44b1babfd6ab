package shardio

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/rtrackers/offsetrange"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/jobs/wire"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/testing/cloudtest"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
)

func payloads(count int) (all [][]byte) {
	for n := range count {
		all = append(all, fmt.Appendf(nil, "record %d", n%(count-1))) // One comes twice.
	}
	return all
}

func published(t *testing.T, compression record.Compression, records [][]byte) string {
	folder := t.TempDir()
	require.NoError(t, fixture.Publish(t.Context(), folder, publishing.Options{}, shard.Manifest{}, compression, records))
	return folder
}

func write(t *testing.T, folder string, options WriteOptions, records [][]byte) error {
	return runPipeline(t, func(s beam.Scope) {
		passert.Equals(s, Write(s, folder, options, beam.CreateList(s, records)), int64(len(records)))
	})
}

func TestWriteThenRead(t *testing.T) {
	for name, newFolder := range map[string]func(testing.TB) string{"local": testing.TB.TempDir, "s3": cloudtest.S3.Folder} {
		t.Run(name, func(t *testing.T) {
			records, folder, again := payloads(100), newFolder(t), t.TempDir()
			options := WriteOptions{Split: "test", Shards: 3, Compression: record.Snappy, Classes: []string{"a"}}
			require.NoError(t, write(t, folder, options, records))
			report, err := check.Verify(t.Context(), []string{folder}, check.Options{Expect: map[string]int64{"test": 100}})
			require.NoError(t, err)
			assert.Len(t, report.Shards, 3)

			require.NoError(t, runPipeline(t, func(s beam.Scope) {
				read := Read(s, folder, ReadOptions{})
				passert.EqualsList(s, read, records)
				Write(s, again, options, read)
			}))
			assert.Equal(t, contentOf(t, folder), contentOf(t, again), "the records' order does not matter")
		})
	}
}

func TestWriteReplacesASetOnlyWithLeave(t *testing.T) {
	folder := published(t, record.None, payloads(5))
	before := contentOf(t, folder)
	require.ErrorContains(t, write(t, folder, WriteOptions{}, payloads(9)), publishing.ErrExists.Error())
	require.ErrorContains(t, write(t, folder, WriteOptions{Overwrite: true}, [][]byte{}), errNoRecords.Error())
	assert.Equal(t, before, contentOf(t, folder))

	require.NoError(t, write(t, folder, WriteOptions{Overwrite: true, Shards: 50}, payloads(9)))
	_, err := check.Verify(t.Context(), []string{folder}, check.Options{Expect: map[string]int64{"train": 9}})
	require.NoError(t, err)
}

func each[T any](values ...T) func(*T) bool {
	return func(into *T) (more bool) {
		if more = len(values) > 0; more {
			*into, values = values[0], values[1:]
		}
		return more
	}
}

func TestEachStepOfWriteCanBeRepeated(t *testing.T) {
	set := target{t.TempDir(), "job", WriteOptions{Split: "train"}}
	var staged []byte
	for range 2 {
		_, err := (&beginFn{set}).ProcessElement(t.Context(), nil, each[int64](1))
		require.NoError(t, err)
		entry, err := (&stageFn{set}).ProcessElement(t.Context(), 0, each(payloads(5)...))
		require.NoError(t, err)
		if staged == nil {
			staged = entry
		}
	}
	commit := func(records int) error {
		return (&commitFn{set}).ProcessElement(t.Context(), nil, each(staged), each(records), func(int64) {})
	}
	require.ErrorContains(t, commit(8), "5 of 8 records were staged")
	for range 2 {
		require.NoError(t, commit(5))
		_, err := check.Verify(t.Context(), []string{set.Folder}, check.Options{Expect: map[string]int64{"": 5}})
		require.NoError(t, err)
		assert.Len(t, contentOf(t, set.Folder), 3, "a shard, its index and the manifest")
	}

	before, late := contentOf(t, set.Folder), shard.Entry{Name: "of another job", Records: 1}
	staged, _ = wire.Marshal(late)
	require.Error(t, commit(1))
	assert.Subset(t, contentOf(t, set.Folder), before)
}

// readWithSplits reads a part as a runner would that takes half of what is left after each record.
func readWithSplits(t *testing.T, f found, part offsetrange.Restriction) (records [][]byte, parts int) {
	fn, residuals := new(readFn), []offsetrange.Restriction{}
	tracker := fn.CreateTracker(part)
	require.NoError(t, fn.ProcessElement(t.Context(), tracker, f, func(payload []byte) {
		records = append(records, payload)
		if _, residual, _ := tracker.TrySplit(0.5); residual != nil {
			residuals = append(residuals, residual.(offsetrange.Restriction))
		}
	}))
	require.True(t, tracker.IsDone())
	for _, residual := range slices.Backward(residuals) {
		more, moreParts := readWithSplits(t, f, residual)
		records, parts = append(records, more...), parts+moreParts
	}
	return records, parts + 1
}

func TestReadGivesEachRecordOnceHoweverItIsSplit(t *testing.T) {
	records := payloads(40)
	for name, test := range map[string]struct {
		path   string
		splits bool
	}{
		"plain":    {published(t, record.None, records), true},
		"gzip":     {published(t, record.Gzip, records), true},
		"zlib":     {published(t, record.Zlib, records), false},
		"no index": {fixture.Files{"a.tfrecord": fixture.Records(record.None, records...)}.Write(t), false},
	} {
		var f found
		require.NoError(t, (&findFn{Path: test.path}).ProcessElement(t.Context(), nil, func(only found) { f = only }))
		f, err := measure(t.Context(), f)
		require.NoError(t, err)
		read, parts := readWithSplits(t, f, new(readFn).CreateInitialRestriction(f))
		assert.Equal(t, records, read, name)
		assert.Equal(t, test.splits, parts > 1, name)
	}
}

func TestReadFailsOnDamageAndOnASwappedShard(t *testing.T) {
	const name = "train-00000-of-00001.tfrecord"
	sound := fixture.Records(record.None, payloads(5)...)
	swapped := payloads(5)
	swapped[2] = []byte("record X")
	for message, content := range map[string][]byte{
		"record 2 at byte 48: payload checksum mismatch": bytes.Replace(sound, []byte("record 2"), swapped[2], 1),
		"the shard was swapped or replaced":              fixture.Records(record.None, swapped...),
	} {
		folder := published(t, record.None, payloads(5))
		fixture.Files{name: content}.Add(t, folder)
		assert.ErrorContains(t, runPipeline(t, func(s beam.Scope) { Read(s, folder, ReadOptions{}) }), message)
	}
}
