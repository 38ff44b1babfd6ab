package check_test

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

func TestEveryFlipAndCutIsReportedOrHarmless(t *testing.T) {
	testenv.Heavy(t)
	for _, compression := range compressions {
		t.Run(compression.String(), func(t *testing.T) {
			t.Parallel()
			files := publish(t, shard.Manifest{Description: schema.Description{Classes: []string{"cat", "dög"}}}, compression, rows(0, 3), rows(3, 2))
			var flips, cuts, harmless int
			for name, content := range maps.Clone(files) {
				judge := func(damaged []byte, mayBeHarmless bool) {
					if files[name] = damaged; len(verify(t, files, check.Options{Workers: 1}).Problems) == 0 {
						require.True(t, mayBeHarmless, "%s: %q", name, damaged)
						require.Equal(t, rows(0, 5), payloadsIn(t, diskOf(t, files), "data"))
						harmless++
					}
				}
				// Compression has bits that no reader uses, such as a time stamp.
				hasSlack := compression != record.None && strings.HasSuffix(name, ".tfrecord")
				for bit := range 8 * len(content) {
					flipped := slices.Clone(content)
					flipped[bit/8] ^= 1 << (bit % 8)
					judge(flipped, hasSlack)
				}
				for length := range content {
					judge(content[:length], name == setfile.Manifest && length == len(content)-1)
				}
				files[name], flips, cuts = content, flips+8*len(content), cuts+len(content)
			}
			t.Logf("%s: %d flips and %d cuts, of which %d were harmless", compression, flips, cuts, harmless)
		})
	}
}

func TestEveryBadFileIsReported(t *testing.T) {
	files := publish(t, shard.Manifest{}, record.None, rows(0, 2), rows(2, 2), rows(4, 2), rows(6, 2), rows(6, 2)[1:], rows(7, 1), rows(8, 1))
	require.Empty(t, faults(t, files, check.Options{}))

	name := func(i int) string { return setfile.ShardName("train", i, 7) }
	size := len(files[name(4)])
	files[name(0)][13]++
	files[name(0)][size+13]++
	files[name(1)] = files[name(1)][:size]
	delete(files, name(2))
	delete(files, "index/"+name(3)+".idx")
	files[name(5)], files[name(6)] = files[name(6)], files[name(5)]
	files["extra.tfrecord"], files["index/old.tfrecord.idx"] = files[name(3)], nil
	want := `extra.tfrecord: the manifest does not list this shard
index/old.tfrecord.idx: this index belongs to no shard of the manifest
train-00000-of-00007.tfrecord: record 0 at byte 0: payload checksum mismatch
train-00000-of-00007.tfrecord: record 1 at byte 48: payload checksum mismatch
train-00001-of-00007.tfrecord: it has 48 bytes, and the manifest says 96
train-00001-of-00007.tfrecord: it ends after 1 record, and the manifest says 2
train-00002-of-00007.tfrecord: the manifest lists this shard: file does not exist
index/train-00003-of-00007.tfrecord.idx: file does not exist: rebuild it with inspect.Index
train-00005-of-00007.tfrecord: its records are sound, but not those that the manifest describes: the shard was swapped or replaced
train-00006-of-00007.tfrecord: its records are sound, but not those that the manifest describes: the shard was swapped or replaced
`
	assert.Equal(t, want, faults(t, files, check.Options{}))
	assert.Equal(t, want, faults(t, files, check.Options{Require: map[string]proto.Kind{"n": proto.Int64}}))

	files[setfile.Manifest][0]++
	assert.Regexp(t, `(?s)^tfshard.json: the file is damaged.*payload checksum.*has a gap`, faults(t, files, check.Options{}))
}

func TestTextFilesMayHaveCRLF(t *testing.T) {
	files := publish(t, shard.Manifest{Description: schema.Description{Classes: []string{"a"}}}, record.Gzip, rows(0, 3))
	for name, content := range files {
		if !strings.HasSuffix(name, ".tfrecord") {
			files[name] = bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))
		}
	}
	assert.Empty(t, faults(t, files, check.Options{}))
}

func TestFaultsBehindADamagedHeaderAreFound(t *testing.T) {
	file := plain(rows(0, 5)...)
	file[48]++
	file[3*48+20]++
	report := verify(t, fixture.Files{"a.tfrecord": file}, check.Options{})
	assert.EqualValues(t, 3, report.Records)
	assert.Equal(t, "a.tfrecord: record 1 at byte 48: length checksum mismatch\na.tfrecord: at byte 144: payload checksum mismatch\n",
		faults(t, fixture.Files{"a.tfrecord": file}, check.Options{}))
}

// Payloads that hold framed records make a stretch guess its start wrongly.
func TestStretchesFindWhatOneWalkDoes(t *testing.T) {
	payload := rapid.SampledFrom([][]byte{nil, []byte("short"), example("key", "a"), example("n", 1), make([]byte, 700), plain(rows(0, 9)...), plain(make([]byte, 900))[:300]})
	rapid.Check(t, func(rt *rapid.T) {
		files := publish(t, shard.Manifest{}, record.None, rapid.SliceOfN(payload, 1, 30).Draw(rt, "payloads"))
		file := files[setfile.ShardName("train", 0, 1)]
		for _, at := range rapid.SliceOfN(rapid.IntRange(0, 1<<20), 0, 6).Draw(rt, "damage") {
			file[at*7919%len(file)]++
		}
		files[setfile.ShardName("train", 0, 1)] = file[:len(file)-rapid.SampledFrom([]int{0, 0, 0, 3, 16}).Draw(rt, "cut")]
		deep := rapid.Bool().Draw(rt, "deep")
		spread := check.Options{Workers: 3, Deep: deep}.WithStretchSize(rapid.Int64Range(8, 500).Draw(rt, "size"))
		require.Equal(rt, verify(t, files, check.Options{Workers: 1, Deep: deep}), verify(t, files, spread))
	})
}

func TestEmptyShardsNeedLeave(t *testing.T) {
	files := fixture.Files{"a.tfrecord": plain(rows(0, 1)...), "b.tfrecord": nil, "c.tfrecord.gz": fixture.Records(record.Gzip)}
	assert.Regexp(t, "^b.tfrecord: the shard is empty.*\nc.tfrecord.gz: the shard is empty.*\n$", faults(t, files, check.Options{}))
	assert.Empty(t, faults(t, files, check.Options{AllowEmpty: true}))
	assert.Empty(t, faults(t, publish(t, shard.Manifest{}, record.None, rows(0, 1), nil), check.Options{}))
	assert.Equal(t, "no records were found\n", faults(t, publish(t, shard.Manifest{}, record.None, nil), check.Options{}))
	assert.Contains(t, faults(t, fixture.Files{"notes.txt": nil}, check.Options{}), "no shards here")
}

func TestAManifestMayBeKeptElsewhere(t *testing.T) {
	name, published := setfile.ShardName("train", 0, 1), publish(t, shard.Manifest{}, record.None, rows(0, 2))
	files, elsewhere := fixture.Files{name: published[name], "kept/copy.json": published[setfile.Manifest]}, check.Options{}
	elsewhere.Shards.Manifest = "data/kept/copy.json"
	assert.Empty(t, faults(t, files, elsewhere))

	files[name] = files[name][:48]
	assert.Contains(t, faults(t, files, elsewhere), "it ends after 1 record")
	report := verify(t, files, check.Options{})
	assert.Empty(t, report.Problems)
	assert.Equal(t, []string{"no manifest lists 1 shard, so cuts between records went unchecked"}, report.Unchecked)
}

func TestGates(t *testing.T) {
	files := fixture.Files{"train.tfrecord": plain(example("a", 1, "b", 1), example("a", "x")), "test.tfrecord": plain(example("a", 1, "b", 2.0))}
	assert.Empty(t, faults(t, files, check.Options{Expect: map[string]int64{"": 3, "test": 1}, Require: map[string]proto.Kind{"a": proto.Missing}}))
	assert.Equal(t, `train.tfrecord: record 1 at byte 42: feature "a" is bytes, and is required to be int64
train.tfrecord: record 1 at byte 42: the required feature "b" is missing
expected 4 records, and found 3
expected 1 record in split val, and found 0
`, faults(t, files, check.Options{Expect: map[string]int64{"": 4, "val": 1}, Require: map[string]proto.Kind{"a": proto.Int64, "b": proto.Missing}}))
}

func TestPastTheLimitEachBadShardIsStillNamed(t *testing.T) {
	file := plain(rows(0, 5)...)
	for i := range 5 {
		file[i*48+20]++
	}
	assert.Regexp(t, "^(a.tfrecord: record .*\n){2}a.tfrecord: it has at least 3 problems .*\nb.tfrecord: it has at least 5 problems .*\n$",
		faults(t, fixture.Files{"a.tfrecord": file, "b.tfrecord": file}, check.Options{MaxProblems: 2}))
}

func TestNoFailedReadPassesForSuccess(t *testing.T) {
	disk := diskOf(t, publish(t, shard.Manifest{}, record.None, rows(0, 9)))
	for _, options := range []check.Options{{Workers: 1}, {Workers: 1, Deep: true}} {
		for trial := range disk.EachFault(func(files *storetest.Spy) error {
			options.Shards.Store = files
			_, err := check.Verify(t.Context(), []string{"data"}, options)
			assert.Zero(t, files.OpenFiles.Load())
			return err
		}) {
			if trial.Fault == storetest.Error {
				assert.ErrorIs(t, trial.Err, syscall.EIO, trial)
			}
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := check.Verify(ctx, []string{"data"}, check.Options{Shards: shard.Options{Store: disk}})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestJUnitListsEveryProblemAsText(t *testing.T) {
	const key = "</failure>]]>&\x1b[2J\x00\xff"
	repeated := slices.Repeat([][]byte{example("key", key)}, 60)
	report := verify(t, fixture.Files{"a<b>.tfrecord": plain(repeated...), "b.tfrecord": plain(example("key", "b"))}, check.Options{Deep: true, Expect: map[string]int64{"": 1}})
	var text bytes.Buffer
	require.NoError(t, report.WriteJUnit(&text))
	var parsed struct {
		Suite struct {
			Failures int `xml:"failures,attr"`
			Cases    []struct {
				Name    string `xml:"name,attr"`
				Failure string `xml:"failure"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	require.NoError(t, xml.Unmarshal(text.Bytes(), &parsed))
	require.Len(t, parsed.Suite.Cases, 3)
	assert.Equal(t, 2, parsed.Suite.Failures)
	assert.Contains(t, parsed.Suite.Cases[0].Name, "a<b>.tfrecord")
	assert.Equal(t, 59, strings.Count(parsed.Suite.Cases[0].Failure, `(</failure>]]>&\x1b[2J\x00\xff): its key is repeated`))
	assert.Empty(t, parsed.Suite.Cases[1].Failure)
}

func FuzzVerify(f *testing.F) {
	for _, compression := range compressions {
		f.Add(fixture.Records(compression, example("image", fixture.PNG(2, 2, 0), "label", 1, "key", "a"), example("key", "a")))
	}
	f.Add([]byte("<!DOCTYPE html>\r\n"))
	f.Fuzz(func(t *testing.T, file []byte) {
		files := fixture.Files{"a.tfrecord": file}
		whole := verify(t, files, check.Options{Workers: 1})
		require.Equal(t, whole, verify(t, files, check.Options{Workers: 2}.WithStretchSize(40)))
		if whole.Records > 0 {
			deep := verify(t, files, check.Options{Deep: true, Workers: 1, MaxPixels: 1 << 16})
			require.Equal(t, whole.Records, deep.Records)
			require.GreaterOrEqual(t, len(deep.Problems), len(whole.Problems))
		}
	})
}

func TestMemoryAndReadsGrowNoFasterThanTheJob(t *testing.T) {
	testenv.Heavy(t)
	for _, compression := range compressions {
		cost := func(records int) (allocated uint64) {
			file := fixture.Records(compression, slices.Repeat([][]byte{example("filler", make([]byte, 4000))}, records)...)
			disk := &storetest.Spy{Store: diskOf(t, fixture.Files{"a.tfrecord": file})}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := check.Verify(t.Context(), []string{"data"}, check.Options{Shards: shard.Options{Store: disk}, Workers: 1})
			runtime.ReadMemStats(&after)
			require.NoError(t, err)
			assert.EqualValues(t, len(file), disk.BytesRead.Load(), compression)
			return after.TotalAlloc - before.TotalAlloc
		}
		assert.Less(t, cost(10_000), cost(1000)+1<<20, compression)
	}
}

func TestOnePlainShardIsReadByAllWorkersAtOnce(t *testing.T) {
	readsAtOnce(t, check.Options{}, 1) // The first read finds the compression.
	readsAtOnce(t, deep, 2)            // Another finds the fields.
}

func readsAtOnce(t *testing.T, options check.Options, alone int64) {
	const workers = 3
	var reads atomic.Int64
	together := make(chan struct{})
	disk := &storetest.Spy{Store: diskOf(t, fixture.Files{"a.tfrecord": plain(rows(0, 30)...)}), Fail: func(operation, _ string) error {
		if operation != "ReadAt" {
			return nil
		}
		switch n := reads.Add(1); {
		case n <= alone:
			return nil
		case n == alone+workers:
			close(together)
		}
		select {
		case <-together:
			return nil
		case <-time.After(10 * time.Second):
			return errors.New("the other workers did not come")
		}
	}}
	options.Shards.Store, options.Workers = disk, workers
	_, err := check.Verify(t.Context(), []string{"data"}, options.WithStretchSize(200))
	assert.NoError(t, err)
}
