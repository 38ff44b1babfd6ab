package check_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

func repair(t *testing.T, files store.Store) (*check.RepairReport, error) {
	return check.Repair(t.Context(), "data", "new", check.RepairOptions{Shards: shard.Options{Store: files}, Store: files, Workers: 1})
}

func TestRepairKeepsTheSoundRecordsAndTheirMeaning(t *testing.T) {
	name := func(i int) string { return setfile.ShardName("train", i, 3) }
	files := publish(t, shard.Manifest{Description: schema.Description{Classes: []string{"a", "b"}}}, record.None, rows(0, 5), rows(5, 1), rows(6, 2))
	files[name(0)][48]++
	files[name(0)] = files[name(0)][:200]
	delete(files, name(1))
	disk := diskOf(t, files)
	report, err := repair(t, disk)
	require.NoError(t, err)

	assert.EqualValues(t, files, disk.Files("data"))
	assert.Equal(t, slices.Concat(rows(0, 1), rows(2, 2), rows(6, 2)), payloadsIn(t, disk, "new"))
	assert.Equal(t, []string{"a", "b"}, report.Manifest.Classes)
	first := filepath.Join("data", name(0))
	assert.Equal(t, []check.Loss{{File: first, Start: 48, End: 96}, {File: first, Start: 192, End: 200}}, report.Losses)
	assert.ErrorContains(t, report.Problems[len(report.Problems)-1], "kept 0 records, and the manifest lists 1")
	assert.Empty(t, faults(t, disk.Files("new"), deep))
}

func TestRepairOfAFlipInEachByteInventsNothingAndHidesNoLoss(t *testing.T) {
	testenv.Heavy(t)
	for _, compression := range compressions {
		file, kept := fixture.Records(compression, rows(0, 4)...), 0
		for at := range file {
			flipped := slices.Clone(file)
			flipped[at] ^= 1 << (at % 8)
			disk := diskOf(t, fixture.Files{"a.tfrecord": flipped})
			report, err := repair(t, disk)
			require.True(t, report.Records == 4 || len(report.Losses) > 0, "%s byte %d", compression, at)
			if kept += int(report.Records); err == nil {
				require.Subset(t, rows(0, 4), payloadsIn(t, disk, "new"))
			}
		}
		if compression == record.None {
			assert.Equal(t, 3*len(file), kept)
		}
	}
}

func TestRepairGoesOnWithoutADamagedManifest(t *testing.T) {
	files := publish(t, shard.Manifest{}, record.Snappy, rows(0, 2))
	files[setfile.Manifest] = nil
	report, err := repair(t, diskOf(t, files))
	require.NoError(t, err)
	assert.EqualValues(t, 2, report.Records)
	assert.Equal(t, record.Snappy, report.Manifest.Splits[0].Shards[0].Compression)
	assert.ErrorIs(t, report.Problems, setfile.ErrManifestDamaged)
	assert.ErrorContains(t, report.Problems[1], "no class names or charset")
}

func TestRepairWritesNothingOverAnything(t *testing.T) {
	files := fixture.Files{"in/a.tfrecord": plain(rows(0, 1)...), "junk.tfrecord": make([]byte, 99)}
	root := files.Write(t)
	run := func(path, folder string) error {
		_, err := check.Repair(t.Context(), filepath.Join(root, path), filepath.Join(root, folder), check.RepairOptions{})
		return err
	}
	assert.Equal(t, problem.Usage, problem.KindOf(run("in/a.tfrecord", "in")))
	assert.ErrorContains(t, run("junk.tfrecord", "out"), "no sound record")
	assert.Equal(t, files, fixture.Read(t, root))

	require.NoError(t, run("in", "out"))
	assert.ErrorContains(t, run("in", "out"), "repair replaces nothing")
	if os.Symlink("in", filepath.Join(root, "link")) == nil {
		assert.Equal(t, problem.Usage, problem.KindOf(run("in", "link")))
	}
}

func TestRepairSurvivesEachFault(t *testing.T) {
	files := publish(t, shard.Manifest{}, record.None, rows(0, 3), rows(3, 2))
	files[setfile.ShardName("train", 0, 2)][60]++
	storetest.Publisher{Disk: diskOf(t, files), Folder: "new", Run: func(files store.Store) error {
		_, err := repair(t, files)
		return err
	}}.KeepsItsPromise(t)
}

func TestRepairNeverJoinsSetsWhoseIDsDiffer(t *testing.T) {
	root := t.TempDir()
	for _, class := range []string{"cat", "dog"} {
		publish(t, shard.Manifest{Description: schema.Description{Classes: []string{class}}}, record.None, rows(0, 1)).Add(t, filepath.Join(root, class))
	}
	_, err := check.Repair(t.Context(), filepath.Join(root, "*", "train-*"), filepath.Join(root, "new"), check.RepairOptions{})
	assert.ErrorContains(t, err, "cannot be one set")
	assert.NoDirExists(t, filepath.Join(root, "new"))
}

func TestRepairSaysWhatAnotherFileIs(t *testing.T) {
	report, err := repair(t, diskOf(t, fixture.Files{"a.tfrecord": []byte("version https://git-lfs.github.com/spec/v1\n")}))
	assert.ErrorContains(t, err, "no sound record")
	assert.ErrorContains(t, report.Problems[1], "Git LFS pointer")
}

func TestRepairDoesNotPassOffAnotherShardAsItsOwn(t *testing.T) {
	for _, other := range [][][]byte{rows(5, 2), rows(0, 3)} {
		files := publish(t, shard.Manifest{}, record.None, rows(0, 2), rows(2, 2))
		files[setfile.ShardName("train", 0, 2)] = plain(other...)
		disk := diskOf(t, files)
		_, err := repair(t, disk)
		assert.ErrorContains(t, err, "not those that the manifest describes")
		assert.Empty(t, disk.Files("new"))
	}
}
