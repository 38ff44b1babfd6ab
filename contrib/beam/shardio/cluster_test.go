package shardio

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/testing/cloudtest"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store/cloud"
)

func pack(ctx context.Context, from, to string, on cluster.Cluster) error {
	_, err := encode.Pack(ctx, source.At(from, source.Options{}), to, encode.Options{Shards: 4, Compression: record.Gzip, Cluster: on})
	return err
}

func packedLocally(t *testing.T, images fixture.Files) fixture.Files {
	folder := t.TempDir()
	require.NoError(t, pack(t.Context(), images.Write(t), folder, nil))
	return fixture.Read(t, folder)
}

func upload(t *testing.T, images fixture.Files, folder string) {
	for name, content := range images {
		path := address.Join(folder, name)
		require.NoError(t, errors.Join(files.MakeFolder(t.Context(), address.Dir(path)), fileio.WriteFile(t.Context(), files, path, content)))
	}
}

func replacePackWork(t *testing.T, work cluster.Work) {
	works["pack"] = work
	t.Cleanup(func() { works["pack"] = encode.Work })
}

func TestPackAndVerifyInS3WithATaskThatFailsOnce(t *testing.T) {
	var uploads atomic.Int64
	cloud.Register(cloud.Options{S3Endpoint: cloudtest.Proxy(t, cloudtest.S3.Endpoint(t), func(r *http.Request) cloudtest.Fault {
		isShard := strings.HasPrefix(address.Base(r.URL.Path), "train-00002-") && strings.HasSuffix(address.Dir(r.URL.Path), ".tfshard-stage")
		if r.Method == http.MethodPut && isShard && uploads.Add(1) == 1 {
			return cloudtest.Forbidden // Which the store itself does not try again.
		}
		return cloudtest.None
	})})
	defer cloud.Register(cloud.Options{})
	var tasks atomic.Int64
	replacePackWork(t, func(ctx context.Context, worker cluster.Worker, shared, task []byte) ([]byte, error) {
		tasks.Add(1)
		return encode.Work(ctx, worker, shared, task)
	})
	images, from, to, on := photos(20), cloudtest.S3.Folder(t), cloudtest.S3.Folder(t), Cluster{WorkFolder: cloudtest.S3.Folder(t)}
	upload(t, images, from)

	require.NoError(t, pack(t.Context(), from, to, on))
	assert.EqualValues(t, 3+4+1, tasks.Load(), "three folders, four shards, and one of those again")
	assert.Equal(t, packedLocally(t, images), contentOf(t, to))

	report, err := check.Verify(t.Context(), []string{to}, check.Options{Deep: true, Cluster: on})
	require.NoError(t, err)
	assert.EqualValues(t, len(images), report.Records)
	assert.Empty(t, contentOf(t, on.WorkFolder))
}

func TestPrismRetriesNothingAndAFailedJobLeavesNothing(t *testing.T) {
	var tries atomic.Int64
	replacePackWork(t, func(context.Context, cluster.Worker, []byte, []byte) ([]byte, error) {
		tries.Add(1)
		return nil, errors.New("the disk is full")
	})
	to, on := t.TempDir(), Cluster{WorkFolder: t.TempDir()}
	from := photos(1).Write(t)
	require.EqualError(t, pack(t.Context(), from, to, on), from+": a worker gave up on task 0: the disk is full (tried 3 times)")
	assert.EqualValues(t, attempts, tries.Load())
	assert.Empty(t, contentOf(t, to))
	assert.Empty(t, contentOf(t, on.WorkFolder))
}

func TestARerunReadsOnlyTheImagesOfUnfinishedShards(t *testing.T) {
	if runtime.GOOS == "linux" { // Elsewhere local files have no versions.
		t.Run("disk", func(t *testing.T) { failAndRerun(t, t.TempDir(), t.TempDir()) })
	}
	t.Run("s3", func(t *testing.T) { failAndRerun(t, cloudtest.S3.Folder(t), cloudtest.S3.Folder(t)) })
	t.Run("gs", func(t *testing.T) { failAndRerun(t, cloudtest.GCS.Folder(t), cloudtest.GCS.Folder(t)) })
}

func failAndRerun(t *testing.T, from, to string) {
	var oneAtATime sync.Mutex
	read, limit := 0, 30
	counting := &storetest.Spy{Fail: func(operation, path string) error {
		if operation == "Open" && strings.HasSuffix(path, ".png") {
			read++
		}
		return nil
	}}
	replacePackWork(t, func(ctx context.Context, _ cluster.Worker, shared, task []byte) ([]byte, error) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if read >= limit {
			return nil, errors.New("the machine is gone")
		}
		return encode.Work(ctx, cluster.Worker{Cores: 1, Store: counting}, shared, task)
	})
	images := photos(40)
	upload(t, images, from)
	require.ErrorContains(t, pack(t.Context(), from, to, Cluster{}), "the finished work stays in")
	for name := range contentOf(t, to) {
		assert.True(t, strings.HasPrefix(name, "."), "%s is published", name)
	}

	oneAtATime.Lock()
	read = 0
	oneAtATime.Unlock()
	require.NoError(t, pack(t.Context(), from, to, Cluster{}))
	assert.Equal(t, 10, read)
	assert.Equal(t, packedLocally(t, images), contentOf(t, to))
}

func TestTwoCopiesOfAJobAtOnceAreHarmless(t *testing.T) {
	beam.RegisterRunner("twice", func(ctx context.Context, pipeline *beam.Pipeline) (beam.PipelineResult, error) {
		edges, _, err := pipeline.Build()
		require.NoError(t, err)
		var fn *workFn
		for i := 0; fn == nil; i++ {
			if edges[i].DoFn != nil {
				fn, _ = edges[i].DoFn.Recv.(*workFn)
			}
		}
		var copies sync.WaitGroup
		tasks, _ := filepath.Glob(fn.Box.path("*.task"))
		for n := range 2 * len(tasks) {
			copies.Go(func() {
				assert.NoError(t, new(*fn).ProcessElement(ctx, n/2, nil))
			})
		}
		copies.Wait()
		return nil, nil
	})
	images, to := photos(40), t.TempDir()
	require.NoError(t, pack(t.Context(), images.Write(t), to, Cluster{Runner: "twice", WorkFolder: t.TempDir()}))
	assert.Equal(t, packedLocally(t, images), contentOf(t, to))
}

func TestARunnerElsewhereSearchesForRepeats(t *testing.T) {
	beam.RegisterRunner("elsewhere", prism.Execute)
	var groups atomic.Int64
	reduces["verify"] = func(ctx context.Context, shared []byte, values iter.Seq[[]byte]) ([]byte, error) {
		groups.Add(1)
		return check.Reduce(ctx, shared, values)
	}
	defer func() { reduces["verify"] = check.Reduce }()
	images, to := photos(20), t.TempDir()
	images["class1/copy.png"] = images["class0/000.png"]
	require.NoError(t, pack(t.Context(), images.Write(t), to, nil))

	_, want := check.Verify(t.Context(), []string{to}, check.Options{Deep: true})
	require.ErrorContains(t, want, "its image is under two labels")
	_, err := check.Verify(t.Context(), []string{to}, check.Options{Deep: true, Cluster: Cluster{Runner: "elsewhere", WorkFolder: t.TempDir()}})
	require.EqualError(t, err, want.Error())
	assert.EqualValues(t, 2, groups.Load())
}

func TestACancelledJobPublishesNothing(t *testing.T) {
	beam.RegisterRunner("cancelled", func(context.Context, *beam.Pipeline) (beam.PipelineResult, error) { return nil, nil })
	to := t.TempDir()
	require.ErrorContains(t, pack(t.Context(), photos(1).Write(t), to, Cluster{Runner: "cancelled", WorkFolder: t.TempDir()}), "was it cancelled?")
	assert.Empty(t, contentOf(t, to))
}

func TestAnInterruptStopsTheWorkers(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	stopped := make(chan bool)
	replacePackWork(t, func(ctx context.Context, _ cluster.Worker, _, _ []byte) ([]byte, error) {
		interrupt()
		<-ctx.Done()
		close(stopped)
		return nil, ctx.Err()
	})
	to := t.TempDir() + "/data"
	require.ErrorIs(t, pack(ctx, photos(1).Write(t), to, Cluster{}), context.Canceled)
	<-stopped
	_, err := os.Stat(to)
	assert.ErrorIs(t, err, os.ErrNotExist)
}
