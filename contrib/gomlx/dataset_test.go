package gomlx_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/gomlx/gomlx/backends/simplego"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/context/checkpoints"
	"github.com/gomlx/gomlx/pkg/ml/datasets"
	"github.com/gomlx/gomlx/pkg/ml/layers"
	"github.com/gomlx/gomlx/pkg/ml/train"
	"github.com/gomlx/gomlx/pkg/ml/train/losses"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/contrib/gomlx"
	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

const samples = 12

// numbered makes a folder in which each image is its own class.
func numbered(t *testing.T) string {
	files := fixture.Files{}
	for i := range samples {
		files[fmt.Sprintf("%02d/a.png", i)] = fixture.PNG(3, 2, i)
	}
	return files.Write(t)
}

func spoil(t *testing.T, folder string, classes ...int) {
	for _, class := range classes {
		require.NoError(t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%02d/a.png", class)), []byte("no image"), 0o644))
	}
}

func load(t *testing.T, folder, pattern string, options decode.Options) *decode.Loader {
	listing, err := source.Folder(folder, source.Options{LabelPattern: pattern}).List(t.Context())
	require.NoError(t, err)
	loader, err := decode.NewSourceLoader(t.Context(), listing, "", options)
	require.NoError(t, err)
	return loader
}

// classes reads at most so many batches.
func classes(t *testing.T, dataset train.Dataset, batches int) (ids []int64) {
	for range batches {
		_, _, labels, err := dataset.Yield()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		ids = append(ids, tensors.MustCopyFlatData[int64](labels[0])...)
	}
	return ids
}

// reference returns the classes in the loader's own batches, and the state after each.
func reference(t *testing.T, loader *decode.Loader, epochs int) (ids []int64, states []decode.State) {
	for batch, err := range loader.Epochs(t.Context(), epochs) {
		require.NoError(t, err)
		ids, states = append(ids, batch.Classes...), append(states, batch.State())
	}
	return ids, states
}

func newLoop(model *mlcontext.Context) *train.Loop {
	classify := func(model *mlcontext.Context, _ any, inputs []*graph.Node) []*graph.Node {
		pixels := graph.Reshape(graph.ConvertDType(inputs[0], dtypes.Float32), inputs[0].Shape().Dim(0), -1)
		return []*graph.Node{layers.DenseWithBias(model, pixels, samples)}
	}
	return train.NewLoop(train.NewTrainer(simplego.GetBackend(), model, classify,
		losses.SparseCategoricalCrossEntropyLogits, optimizers.Adam().Done(), nil, nil))
}

func TestResetMovesToTheNextEpoch(t *testing.T) {
	loader := load(t, numbered(t), "", decode.Options{BatchSize: 5})
	want, states := reference(t, loader, 3)
	dataset := gomlx.NewDataset(t.Context(), loader, gomlx.Options{})
	assert.Equal(t, want[:5], classes(t, dataset, 1))
	assert.Equal(t, states[0], dataset.State())
	for epoch := range slices.Chunk(want, samples) {
		dataset.Reset()
		assert.Equal(t, epoch, classes(t, dataset, 99))
		assert.Empty(t, classes(t, dataset, 1))
	}
	assert.Equal(t, want, classes(t, gomlx.NewDataset(t.Context(), loader, gomlx.Options{Endless: true}), 9))
}

func TestTextBecomesDenseTargets(t *testing.T) {
	folder := fixture.Files{"aba_.png": fixture.PNG(4, 1, 51), "b_.png": fixture.PNG(2, 1, 255)}.Write(t)
	options := decode.Options{Shuffle: decode.ShuffleNone, Pad: true, Transform: transform.Pipeline{transform.Unit()}}
	_, _, _, err := gomlx.NewDataset(t.Context(), load(t, folder, "^[^_]+", options), gomlx.Options{}).Yield()
	require.ErrorContains(t, err, "set decode.Options.Dense")

	options.Dense, options.DenseLength = true, 4
	_, inputs, labels, err := gomlx.NewDataset(t.Context(), load(t, folder, "^[^_]+", options), gomlx.Options{}).Yield()
	require.NoError(t, err)
	images := inputs[0].Value().([][][][]float32)
	assert.InDeltaSlice(t, []float32{0.2, 1, 0}, []float32{images[0][0][3][0], images[1][0][1][0], images[1][0][2][0]}, 1e-6)
	assert.Equal(t, []int32{4, 2}, inputs[1].Value())
	assert.Equal(t, [][]int32{{0, 1, 0, 2}, {1, 2, 2, 2}}, labels[0].Value())
	assert.Equal(t, []int32{3, 1}, labels[1].Value())
}

func TestACheckpointHoldsTheStateOfItsStepUnderReadAhead(t *testing.T) {
	folder, options := numbered(t), decode.Options{BatchSize: 4}
	loader := load(t, folder, "", options)
	want, states := reference(t, loader, 4)
	for _, endless := range []bool{false, true} {
		model, saved, steps := mlcontext.New(), t.TempDir(), 0
		checkpoint, loop := checkpoints.Build(model).Dir(saved).MustDone(), newLoop(model)
		loop.OnStep("save", -100, checkpoint.OnStepFn)
		dataset := gomlx.NewDataset(t.Context(), loader, gomlx.Options{Loop: loop, Endless: endless})
		loop.OnStep("check", 0, func(*train.Loop, []*tensors.Tensor) (err error) {
			restored := mlcontext.New()
			checkpoints.Load(restored).Dir(saved).MustDone()
			options.Resume, err = gomlx.SavedState(restored)
			require.NoError(t, err)
			assert.Equal(t, &states[steps], options.Resume)
			assert.Equal(t, states[steps], dataset.State())
			steps++
			resumed := gomlx.NewDataset(t.Context(), load(t, folder, "", options), gomlx.Options{Endless: true})
			assert.Equal(t, want[4*steps:], classes(t, resumed, 12-steps))
			return resumed.Close()
		})
		ahead := datasets.CustomParallel(dataset).Parallelism(1).Buffer(4).Start()
		var err error
		if endless {
			_, err = loop.RunSteps(ahead, 9)
			ahead.Done()
		} else {
			_, err = loop.RunEpochs(ahead, 3)
			classes(t, ahead, 99) // It has begun a fourth.
		}
		require.NoError(t, errors.Join(err, dataset.Close()))
		assert.Equal(t, 9, steps)
	}
}

func TestALoopOnOtherDataIsAnError(t *testing.T) {
	loader, loop := load(t, numbered(t), "", decode.Options{}), newLoop(mlcontext.New())
	gomlx.NewDataset(t.Context(), loader, gomlx.Options{Loop: loop})
	_, err := loop.RunSteps(gomlx.NewDataset(t.Context(), loader, gomlx.Options{}), 1)
	assert.ErrorContains(t, err, "a step on other data")
}

func TestBadSamples(t *testing.T) {
	folder := numbered(t)
	spoil(t, folder, 2, 3, 4)
	options := decode.Options{BatchSize: 2, Shuffle: decode.ShuffleNone}

	t.Run("end the run", func(t *testing.T) {
		dataset := gomlx.NewDataset(t.Context(), load(t, folder, "", options), gomlx.Options{})
		_, err := newLoop(mlcontext.New()).RunEpochs(dataset, 1)
		assert.ErrorContains(t, err, "02/a.png")
		dataset.Reset()
		_, _, _, err = dataset.Yield()
		assert.ErrorContains(t, err, "02/a.png")
		assert.Equal(t, err, dataset.Close())
	})
	options.SkipBad = true
	t.Run("or are skipped", func(t *testing.T) {
		var skipped []error
		dataset := gomlx.NewDataset(t.Context(), load(t, folder, "", options), gomlx.Options{Warn: func(err error) { skipped = append(skipped, err) }})
		assert.Equal(t, []int64{0, 1, 5}, classes(t, dataset, 2))
		assert.Len(t, skipped, 3)
	})
	t.Run("but not for ever", func(t *testing.T) {
		spoil(t, folder, 0, 1, 5, 6, 7, 8, 9, 10, 11)
		_, _, _, err := gomlx.NewDataset(t.Context(), load(t, folder, "", options), gomlx.Options{Endless: true}).Yield()
		assert.ErrorContains(t, err, "no good sample")
	})
}

// synctest fails a test if a goroutine outlives it.
func TestNoGoroutineOutlivesCloseOrCancel(t *testing.T) {
	folder := numbered(t)
	for want, end := range map[string]func(*gomlx.Dataset, context.CancelFunc){
		"the dataset is closed": func(dataset *gomlx.Dataset, _ context.CancelFunc) { _ = dataset.Close() },
		"context canceled":      func(_ *gomlx.Dataset, cancel context.CancelFunc) { cancel() },
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
			dataset := gomlx.NewDataset(ctx, load(t, folder, "", decode.Options{BatchSize: 1}), gomlx.Options{})
			classes(t, dataset, 1)
			end(dataset, cancel)
			_, _, _, err := dataset.Yield()
			assert.EqualError(t, err, want)
		})
	}
}
