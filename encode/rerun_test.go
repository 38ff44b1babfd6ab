package encode_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
)

var errOutage = errors.New("the workers are gone")

// rerun is a pack of 12 images into 4 shards, which has failed once three were finished.
type rerun struct {
	*testing.T
	in, out string
	from    source.Options
	to      encode.Options
}

func failedRun(t *testing.T, change func(*rerun)) *rerun {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux gives local files a version")
	}
	files := fixture.Files{"rows.csv": []byte("path,label,age\n")}
	for n := range 12 {
		name := fmt.Sprintf("%c/%02d.png", 'a'+n%2, n)
		files[name], files["rows.csv"] = fixture.PNG(4, 4, n), fmt.Appendf(files["rows.csv"], "%s,%c,%d\n", name, 'a'+n%2, n)
	}
	r := &rerun{T: t, in: files.Write(t), out: t.TempDir(), to: encode.Options{Shards: 4}}
	change(r)
	r.fail("train-00003")
	return r
}

// fail runs the pack until the workers get to a file.
func (r *rerun) fail(name string) {
	options := r.to
	options.Cluster = inTurn(&storetest.Spy{Fail: func(_, path string) error {
		if strings.Contains(path, name) {
			return errOutage
		}
		return nil
	}})
	_, err := encode.Pack(r.Context(), source.At(r.in, r.from), r.out, options)
	require.ErrorContains(r, err, "the workers are gone; the finished work stays in "+filepath.Join(r.out, setfile.Stage))
	entries, _ := os.ReadDir(r.out)
	require.Len(r, entries, 1, "nothing but the stage")
}

// finish returns the shards that were kept and the images that were read. It compares the outcome with that of a local run from nothing.
func (r *rerun) finish() [2]int {
	var read atomic.Int64
	spy := &storetest.Spy{Fail: func(operation, path string) error {
		if operation == "Open" && strings.HasSuffix(path, ".png") {
			read.Add(1)
		}
		return nil
	}}
	fresh, from, to := r.TempDir(), r.from, r.to
	want, err := encode.Pack(r.Context(), source.At(r.in, from), fresh, to)
	require.NoError(r, err)
	from.Store, to.Cluster = spy, inTurn(spy)
	got, err := encode.Pack(r.Context(), source.At(r.in, from), r.out, to)
	require.NoError(r, err)
	assert.Equal(r, fixture.Read(r, fresh), fixture.Read(r, r.out))
	assert.Equal(r, fmt.Sprint(want.Problems, want.Copies), fmt.Sprint(got.Problems, got.Copies))
	return [2]int{got.Reused, int(read.Load())}
}

// edit changes bytes in a file, but neither its size nor its time.
func (r *rerun) edit(pattern string, change func(content []byte)) {
	paths, _ := filepath.Glob(pattern)
	require.Len(r, paths, 1)
	info, _ := os.Stat(paths[0])
	content, _ := os.ReadFile(paths[0])
	change(content)
	require.NoError(r, errors.Join(os.WriteFile(paths[0], content, 0o666), os.Chtimes(paths[0], info.ModTime(), info.ModTime())))
}

// firstImage returns the path of an image in the first shard.
func (r *rerun) firstImage() string {
	options := r.to
	options.DryRun = true
	report, _ := encode.Pack(r.Context(), source.At(r.in, r.from), r.TempDir(), options)
	return filepath.Join(r.in, report.Samples[0].Key)
}

func TestARerunOnAClusterReadsOnlyWhatWasUnfinishedOrHasChanged(t *testing.T) {
	nothing := func(*rerun) {}
	skipping := func(r *rerun) { r.to.SkipBad = true }
	damage := func(content []byte) { content[len(content)/2]++ }
	staged := func(r *rerun, pattern string) string { return filepath.Join(r.out, setfile.Stage, pattern) }
	withAges := func(r *rerun) {
		r.from = source.Options{Table: filepath.Join(r.in, "rows.csv"), Columns: []source.Column{{Name: "age", Type: "int"}}}
	}
	all, oneMore, none := [2]int{3, 3}, [2]int{2, 6}, [2]int{0, 12}
	for name, test := range map[string]struct {
		before, between func(*rerun)
		want            [2]int
	}{
		"the same":           {nothing, nothing, all},
		"other workers":      {nothing, func(r *rerun) { r.to.Workers = 7 }, all},
		"another file":       {nothing, func(r *rerun) { fixture.Files{"job.log": {1}}.Add(r.T, r.in) }, all},
		"a second failure":   {nothing, func(r *rerun) { r.fail(filepath.Join(r.in, "a")) }, all},
		"a bad image":        {func(r *rerun) { skipping(r); r.edit(r.firstImage(), damage) }, nothing, all},
		"columns":            {withAges, nothing, all},
		"a charset":          {func(r *rerun) { r.from.LabelPattern, r.to.Charset = `\d+`, digits(r.T, "0") }, func(r *rerun) { r.to.Charset = digits(r.T, "0") }, all},
		"an edited image":    {skipping, func(r *rerun) { r.edit(r.firstImage(), damage) }, oneMore},
		"a damaged shard":    {nothing, func(r *rerun) { r.edit(staged(r, "train-00001*"), damage) }, oneMore},
		"a damaged table":    {nothing, func(r *rerun) { r.edit(staged(r, "index/train-00001*.keys"), damage) }, oneMore},
		"another seed":       {nothing, func(r *rerun) { r.to.Seed++ }, none},
		"a prefix":           {nothing, func(r *rerun) { r.to.KeyPrefix = "new/" }, none},
		"other labels":       {nothing, func(r *rerun) { r.from.LabelPattern = `\d+` }, none},
		"other replacements": {func(r *rerun) { r.from.LabelPattern, r.to.Charset = `\d+`, digits(r.T, "0") }, func(r *rerun) { r.to.Charset = digits(r.T, "1") }, none},
		"an edited cell": {withAges, func(r *rerun) {
			row := filepath.Base(r.firstImage())
			r.edit(r.from.Table, func(content []byte) { content[strings.Index(string(content), row)+len(row+",a,")] ^= 1 })
		}, oneMore},
	} {
		t.Run(name, func(t *testing.T) {
			r := failedRun(t, test.before)
			test.between(r)
			assert.Equal(t, test.want, r.finish(), "shards kept, and images read")
		})
	}
}

func digits(t *testing.T, nine string) *label.Charset {
	charset, err := label.ParseCharset("012345678", label.Options{Replace: map[string]string{"9": nine, "O": "0", "l": "1"}})
	require.NoError(t, err)
	return charset
}

func TestARerunOnAClusterKeepsTheSurvey(t *testing.T) {
	r := failedRun(t, func(r *rerun) { r.to.Shares = encode.Shares{"train": 2.0 / 3, "test": 1.0 / 3} })
	assert.Equal(t, [2]int{7, 2}, r.finish())
}

func TestARerunOnAClusterNoticesNewPicturesInOtherSplits(t *testing.T) {
	r := failedRun(t, func(r *rerun) {
		require.NoError(t, os.Remove(filepath.Join(r.in, "rows.csv")))
		whole := t.TempDir()
		require.NoError(t, os.Rename(r.in, filepath.Join(whole, "train")))
		r.in = whole
		fixture.Files{"test/a/0.png": fixture.PNG(4, 4, 99)}.Add(t, r.in)
	})
	fixture.Files{"test/a/0.png": fixture.PNG(4, 4, 0)}.Add(t, r.in)
	assert.Equal(t, [2]int{0, 13}, r.finish())
}

func TestARerunOnAClusterTriesAnUnreadableImageAgain(t *testing.T) {
	r := failedRun(t, func(r *rerun) { r.to.SkipBad = true })
	require.NoError(t, os.RemoveAll(r.out))
	image, options := r.firstImage(), r.to
	flaky := inTurn(&storetest.Spy{Fail: func(operation, path string) error {
		if operation == "ReadAt" && path == image {
			return errOutage
		}
		return nil
	}})
	options.Cluster = clusterFunc(func(ctx context.Context, job cluster.Job) error {
		if err := flaky(ctx, job); err != nil || job.Tasks < options.Shards {
			return err
		}
		return errOutage
	})
	_, err := encode.Pack(t.Context(), source.At(r.in, r.from), r.out, options)
	require.ErrorIs(t, err, errOutage)
	assert.Equal(t, [2]int{3, 3}, r.finish())
}

func TestALocalPackKeepsItsShardsAfterAnOutage(t *testing.T) {
	disk := storetest.NewMemory(t, "in", classFolders(6))
	_, err := packOn(t, &storetest.Spy{Store: disk, Fail: func(_, path string) error {
		if strings.Contains(path, "train-00002") {
			return store.ErrUnavailable
		}
		return nil
	}}, "in", encode.Options{Shards: 3})
	require.ErrorIs(t, err, store.ErrUnavailable)
	report, err := packOn(t, disk, "in", encode.Options{Shards: 3})
	require.NoError(t, err)
	assert.Equal(t, 2, report.Reused)
}
