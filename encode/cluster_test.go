package encode_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/internal/testing/clustertest"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/transform"
)

var twice = clustertest.Twice{Work: encode.Work}

// archived writes a folder as a .zip, a .tar or a .tar.gz file.
func archived(t *testing.T, folder, name string) string {
	var content bytes.Buffer
	zipped := gzip.NewWriter(&content)
	writer := map[string]interface {
		AddFS(fs.FS) error
		io.Closer
	}{".zip": zip.NewWriter(&content), ".tar": tar.NewWriter(&content), ".gz": tar.NewWriter(zipped)}[filepath.Ext(name)]
	require.NoError(t, writer.AddFS(os.DirFS(folder)))
	require.NoError(t, writer.Close())
	if filepath.Ext(name) == ".gz" {
		require.NoError(t, zipped.Close())
	}
	return filepath.Join(fixture.Files{name: content.Bytes()}.Write(t), name)
}

func TestClusterGivesTheLocalBytesAndReport(t *testing.T) {
	files := classFolders(12)
	files["class0/copy.png"], files["class1/bad.png"] = files["class1/011.png"], files["class1/011.png"][:40]
	files["rows.csv"] = []byte("path,label,tags,age,x,y,w,h,kind,scan,patient\n")
	for n := range 6 {
		files["rows.csv"] = fmt.Appendf(files["rows.csv"], "class0/%03d.png,l%d,t%d|all,%d,1,2,%d,4,k%d,s%d,p%d\n", n, n/2, n/2, n/2, n+1, n%3, n/2, n/4)
	}
	files["database.yml"] = []byte("Databases:\n  D: class0/{uri}.png\nProtocols:\n  D:\n    T:\n      P:\n        train:\n          uri: uris.txt\n")
	files["uris.txt"] = []byte("000\n001\n002\n")
	folder := files.Write(t)
	classes := source.At(folder, source.Options{})
	numbers := source.At(folder, source.Options{LabelPattern: `\d+`})
	volumes := source.Options{
		Table: filepath.Join(folder, "rows.csv"), Columns: []source.Column{{Name: "tags", Type: "classes"}, {Name: "age", Type: "int"}},
		Boxes: []string{"x", "y", "w", "h"}, BoxPixels: true, BoxClassColumn: "kind", VolumeColumn: "scan", GroupColumn: "patient",
	}
	charset, err := label.ParseCharset("01234", label.Options{Replace: map[string]string{"9": "4"}})
	require.NoError(t, err)
	steps, err := transform.Parse("random-crop=8,flip")
	require.NoError(t, err)

	for name, test := range map[string]struct {
		from    source.Source
		options encode.Options
		fails   bool
	}{
		"a bad sample": {classes, encode.Options{}, true},
		"a dry run":    {classes, encode.Options{DryRun: true, SkipBad: true}, false},
		"splits":       {classes, encode.Options{SkipBad: true, Shares: encode.Shares{"train": 0.5, "test": 0.5}, Compression: record.Gzip, Seed: 7}, false},
		"imagenet":     {classes, encode.Options{SkipBad: true, Schema: schema.ImageNet}, false},
		"an append":    {classes, encode.Options{SkipBad: true, Name: "extra"}, false},
		"a charset":    {numbers, encode.Options{SkipBad: true, Charset: charset}, false},
		"volumes":      {source.At(folder, volumes), encode.Options{Transform: steps}, false},
		"a tar":        {source.At(archived(t, folder, "a.tar"), volumes), encode.Options{}, false},
		"a zip":        {source.At(archived(t, folder, "a.zip"), source.Options{Root: "class1", LabelPattern: "."}), encode.Options{SkipBad: true}, false},
		"a protocol":   {source.At(filepath.Join(folder, "database.yml"), source.Options{Protocol: "D.T.P", LabelFrom: "none"}), encode.Options{}, false},
	} {
		t.Run(name, func(t *testing.T) {
			run := func(on cluster.Cluster) (string, fixture.Files) {
				out, options := t.TempDir(), test.options
				if options.Shards = 2; options.Name != "" {
					first := options
					first.Name = ""
					_, err := encode.Pack(t.Context(), source.At(classFolders(4).Write(t), source.Options{}), out, first)
					require.NoError(t, err)
				}
				options.Cluster = on
				report, err := encode.Pack(t.Context(), test.from, out, options)
				require.Equal(t, test.fails, err != nil, "%v", err)
				text, _ := json.Marshal(report)
				return string(text), fixture.Read(t, out)
			}
			wantReport, wantFiles := run(nil)
			report, files := run(twice)
			assert.Equal(t, wantReport, report)
			assert.Equal(t, wantFiles, files)
		})
	}
}

// clusterFunc makes a Cluster of a function.
type clusterFunc func(context.Context, cluster.Job) error

func (f clusterFunc) Run(ctx context.Context, job cluster.Job) error { return f(ctx, job) }

func TestLateCopyOfATaskTouchesNoAcceptedShard(t *testing.T) {
	files := classFolders(4)
	want, _, err := pack(t, files, encode.Options{})
	require.NoError(t, err)
	from, out := files.Write(t), t.TempDir()
	late := func(ctx context.Context, job cluster.Job) error {
		if err := twice.Run(ctx, job); err != nil || job.Tasks > 1 { // Those list the class folders.
			return err
		}
		require.NoError(t, os.Remove(filepath.Join(from, "class0/000.png"))) // So that its shard would differ.
		job.Result = func(int, []byte) error { return nil }
		return twice.Run(ctx, job)
	}
	_, err = encode.Pack(t.Context(), source.At(from, source.Options{}), out, encode.Options{Cluster: clusterFunc(late)})
	require.NoError(t, err)
	assert.Equal(t, fixture.Read(t, want), fixture.Read(t, out))
}

func TestTaskHoldsOnlyItsOwnSamples(t *testing.T) {
	size := func(shards int) (size int) {
		files := fixture.Files{}
		for n := range 2 * shards {
			files[fmt.Sprintf("class%03d/a.png", n)] = nil
		}
		_, _, err := pack(t, files, encode.Options{Shards: shards, Cluster: clusterFunc(func(ctx context.Context, job cluster.Job) error {
			if job.Tasks != shards { // It lists the class folders.
				return twice.Run(ctx, job)
			}
			task, err := job.Task(0)
			require.NoError(t, err)
			size = len(job.Shared) + len(task)
			return io.EOF
		})})
		require.ErrorIs(t, err, io.EOF)
		return size
	}
	assert.InDelta(t, size(1), size(50), 30)
}

func TestClusterRefusesWhatWorkersCannotRead(t *testing.T) {
	folder := classFolders(4).Write(t)
	_, err := encode.Pack(t.Context(), source.At(archived(t, folder, "a.tar.gz"), source.Options{}), t.TempDir(), encode.Options{Cluster: twice})
	require.ErrorContains(t, err, "decompress it to a tar first")
	require.Equal(t, problem.Usage, problem.KindOf(err))

	path := archived(t, folder, "a.tar")
	touching := func(ctx context.Context, job cluster.Job) error {
		task, err := job.Task(0)
		require.NoError(t, err)
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
		_, err = encode.Work(ctx, cluster.Worker{}, job.Shared, task)
		return err
	}
	_, err = encode.Pack(t.Context(), source.At(path, source.Options{}), t.TempDir(), encode.Options{Cluster: clusterFunc(touching)})
	require.ErrorIs(t, err, store.ErrChanged)

	for _, jobs := range []int{1, 2} { // Before the listing, and before the staging.
		folder := classFolders(4).Write(t)
		unmounting := func(ctx context.Context, job cluster.Job) error {
			if jobs--; jobs == 0 {
				require.NoError(t, os.RemoveAll(folder))
			}
			return twice.Run(ctx, job)
		}
		report, err := encode.Pack(t.Context(), source.At(folder, source.Options{}), t.TempDir(), encode.Options{SkipBad: true, Cluster: clusterFunc(unmounting)})
		require.ErrorIs(t, err, fs.ErrNotExist)
		require.Empty(t, report.Problems, "no sample is to blame")
	}
}

func TestWorkersCompareTheSamplesThatAnAppendRepeats(t *testing.T) {
	files := classFolders(8)
	old := files.Write(t)
	files["class0/000.png"], files["class0/001.png"], files["class0/new.png"] = fixture.PNG(4, 4, 98), nil, fixture.PNG(4, 4, 99)
	grown := files.Write(t)
	run := func(on cluster.Cluster, files store.Store) []any {
		out := t.TempDir()
		_, err := encode.Pack(t.Context(), source.At(old, source.Options{}), out, encode.Options{})
		require.NoError(t, err)
		report, err := encode.Pack(t.Context(), source.At(grown, source.Options{Store: files}), out, encode.Options{Append: true, SkipBad: true, Cluster: on})
		require.NoError(t, err)
		require.Len(t, report.Problems, 2)
		require.Positive(t, report.Repeated)
		text, _ := json.Marshal(report)
		return []any{string(text), fixture.Read(t, out)}
	}
	assert.Equal(t, run(nil, nil), run(twice, coordinatorStore(t, grown)))
}

// coordinatorStore fails a test that reads an image through it, or lists any folder but the top.
func coordinatorStore(t *testing.T, top string) store.Store {
	return &storetest.Spy{Fail: func(operation, path string) error {
		assert.False(t, (operation == "List" && path != top) || strings.HasSuffix(path, ".png"), "the coordinator does %s %s", operation, path)
		return nil
	}}
}

func TestWorkersListShuffleAndReadAsALocalPackDoes(t *testing.T) {
	files := fixture.Files{"train/a/.hidden.png": nil, "train/a/notes.txt": nil}
	for n := range 400 {
		files[fmt.Sprintf("%s/%c/%d/%d.png", []string{"train", "train", "test"}[n%3], 'a'+n%2, n%50, n)] = fixture.PNG(2+n%9, 3+n/200, n)
	}
	files["train/a/copy.png"] = files["test/a/2/2.png"]
	folder := files.Write(t)
	for link, target := range map[string]string{"train/a/4/loop": "../..", "train/a/4/out": "../../../..", "train/b/gone.png": "nowhere", "train/b/more": "../a/6"} {
		require.NoError(t, os.Symlink(target, filepath.Join(folder, link)))
	}
	defer func(usual int) { spill.ListLimit = usual }(spill.ListLimit)
	spill.ListLimit = 100
	for _, options := range []encode.Options{{Shards: 3}, {ShardSize: 9000, Shares: encode.Shares{"train": 0.8, "val": 0.2}}, {ShardSize: 9000, DryRun: true}} {
		run := func(on cluster.Cluster, files store.Store) []any {
			out := t.TempDir()
			options.Cluster, options.SkipBad = on, true
			report, err := encode.Pack(t.Context(), source.At(folder, source.Options{Store: files}), out, options)
			require.NoError(t, err)
			text, _ := json.Marshal(report)
			return []any{string(text), fixture.Read(t, out)}
		}
		assert.Equal(t, run(nil, nil), run(twice, coordinatorStore(t, folder)))
	}
}

// inTurn keeps the operations on the store in one order, as a test of each fault needs.
func inTurn(files store.Store) clusterFunc {
	return func(ctx context.Context, job cluster.Job) (err error) {
		for i := 0; i < job.Tasks && err == nil; i++ {
			task, _ := job.Task(i)
			var result []byte
			if result, err = encode.Work(ctx, cluster.Worker{Store: files}, job.Shared, task); err == nil {
				err = job.Result(i, result)
			}
		}
		return err
	}
}

func TestPackOnAClusterSurvivesEachFault(t *testing.T) {
	disk := storetest.NewMemory(t, "in", classFolders(2))
	_, err := packOn(t, disk, "in", encode.Options{})
	require.NoError(t, err)
	storetest.Publisher{Disk: disk, Folder: "data", Run: func(files store.Store) error {
		_, err := packOn(t, files, "in", encode.Options{Overwrite: true, Compression: record.Gzip, Cluster: inTurn(files)})
		return err
	}}.KeepsItsPromise(t)
}
