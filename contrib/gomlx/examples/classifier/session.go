package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gomlx/gomlx/backends/simplego"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/context/checkpoints"
	"github.com/gomlx/gomlx/pkg/ml/layers"
	"github.com/gomlx/gomlx/pkg/ml/layers/activations"
	"github.com/gomlx/gomlx/pkg/ml/train"
	"github.com/gomlx/gomlx/pkg/ml/train/losses"
	"github.com/gomlx/gomlx/pkg/ml/train/metrics"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"

	"github.com/tfshard/tfshard/contrib/gomlx"
	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/transform"
)

func classify(model *mlcontext.Context, _ any, inputs []*graph.Node) []*graph.Node {
	images := inputs[0]
	x := graph.Reshape(images, images.Shape().Dim(0), -1)
	x = activations.Relu(layers.DenseWithBias(model.In("first"), x, 48))
	return []*graph.Node{layers.DenseWithBias(model.In("logits"), x, 10)}
}

// session is what one process holds of a run.
type session struct {
	trainer    *train.Trainer
	checkpoint *checkpoints.Handler
}

// openSession loads the last checkpoint in a folder, if there is one.
func openSession(folder string) (*session, error) {
	if err := removeUnfinished(folder); err != nil {
		return nil, err
	}
	model := mlcontext.New()
	model.SetParam(mlcontext.ParamInitialSeed, int64(1))
	checkpoint, err := checkpoints.Build(model).Dir(folder).WithCompression(checkpoints.BinUncompressed).Done()
	if err != nil {
		return nil, err
	}
	accuracy := metrics.NewSparseCategoricalAccuracy("accuracy", "acc")
	return &session{
		trainer: train.NewTrainer(simplego.GetBackend(), model, classify, losses.SparseCategoricalCrossEntropyLogits,
			optimizers.Adam().LearningRate(2e-3).Done(), nil, []metrics.Interface{accuracy}),
		checkpoint: checkpoint,
	}, nil
}

// removeUnfinished lets GoMLX load the checkpoint before one that it was killed
// while saving. It fills the JSON file last, and cannot get past an empty one.
func removeUnfinished(folder string) error {
	entries, _ := os.ReadDir(folder) // GoMLX makes the folder, or reports it.
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && info.Size() == 0 && strings.HasSuffix(entry.Name(), checkpoints.JsonNameSuffix) {
			err = os.Remove(filepath.Join(folder, entry.Name()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// train goes on from the checkpoint until the given step, or until ctx is cancelled.
func (s *session) train(ctx context.Context, data string, until int) error {
	resume, err := gomlx.SavedState(s.trainer.Context())
	if err != nil {
		return err
	}
	loader, err := newLoader(ctx, data, "train", transform.RandomCrop(24, 24), resume)
	if err != nil {
		return err
	}
	loop := train.NewLoop(s.trainer)
	dataset := gomlx.NewDataset(ctx, loader, gomlx.Options{Loop: loop, Endless: true})
	defer dataset.Close()

	train.PeriodicCallback(loop, 2*time.Second, true, "checkpoint", 0, s.checkpoint.OnStepFn)
	if _, err = loop.RunToGlobalStep(dataset, until); err != nil && ctx.Err() != nil {
		return errors.Join(fmt.Errorf("stopped at step %d: %w", s.trainer.GlobalStep(), context.Cause(ctx)), s.checkpoint.Save())
	}
	return err
}

// test returns the accuracy on images that the model has not trained on.
func (s *session) test(ctx context.Context, data string) (float32, error) {
	loader, err := newLoader(ctx, data, "test", transform.CenterCrop(24, 24), nil)
	if err != nil {
		return 0, err
	}
	dataset := gomlx.NewDataset(ctx, loader, gomlx.Options{})
	defer dataset.Close()
	results, err := s.trainer.Eval(dataset)
	if err != nil {
		return 0, err
	}
	return tensors.ToScalar[float32](results[len(results)-1]), nil
}

func newLoader(ctx context.Context, data, split string, crop transform.Step, resume *decode.State) (*decode.Loader, error) {
	set, err := shard.Open(ctx, data, shard.Options{Split: split})
	if err != nil {
		return nil, err
	}
	return decode.NewLoader(ctx, set, decode.Options{
		Resume: resume,
		Transform: transform.Pipeline{
			transform.Gray(), crop, transform.Resize(16, 16, transform.Bilinear), transform.Normalize([]float64{0.75}, []float64{0.25}),
		},
	})
}
