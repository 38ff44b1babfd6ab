// Segmentation draws noisy discs and their masks, packs the folders, and trains a model to give each pixel its class.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/gomlx/gomlx/backends/simplego"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/layers"
	"github.com/gomlx/gomlx/pkg/ml/layers/activations"
	"github.com/gomlx/gomlx/pkg/ml/train"
	"github.com/gomlx/gomlx/pkg/ml/train/losses"
	"github.com/gomlx/gomlx/pkg/ml/train/metrics"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"

	"github.com/tfshard/tfshard/contrib/gomlx"
	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

const (
	classes  = 3   // The background, red discs and green discs.
	ignoreID = 255 // Marks the pixels that steps add, such as the corners after a rotation.
)

func main() {
	steps := flag.Int("steps", 400, "the number of training steps")
	flag.Parse()
	accuracy, err := run(context.Background(), *steps)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("held-out pixel accuracy %.1f%%\n", 100*accuracy)
}

func run(ctx context.Context, steps int) (accuracy float32, err error) {
	folder, err := os.MkdirTemp("", "tfshard")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(folder)
	files, data := filepath.Join(folder, "files"), filepath.Join(folder, "data")
	if err := drawDiscs(files); err != nil {
		return 0, err
	}
	if _, err := encode.Pack(ctx, source.Folder(files, source.Options{}), data, encode.Options{}); err != nil {
		return 0, err
	}
	training, err := open(ctx, data, "train", "random-crop=16,flip,random-rotate=30,normalize=0.5:0.25")
	if err != nil {
		return 0, err
	}
	defer training.Close()
	heldOut, err := open(ctx, data, "val", "normalize=0.5:0.25")
	if err != nil {
		return 0, err
	}
	defer heldOut.Close()

	model := mlcontext.New()
	model.SetParam(mlcontext.ParamInitialSeed, int64(1))
	trainer := train.NewTrainer(simplego.GetBackend(), model, segment, loss, optimizers.Adam().LearningRate(0.02).Done(),
		nil, []metrics.Interface{metrics.NewSparseCategoricalAccuracy("accuracy", "acc")})
	if _, err := train.NewLoop(trainer).RunSteps(training, steps); err != nil {
		return 0, err
	}
	results, err := trainer.Eval(heldOut)
	if err != nil {
		return 0, err
	}
	return tensors.ToScalar[float32](results[len(results)-1]), nil
}

// open returns a split's batches. The masks follow the images through the steps.
func open(ctx context.Context, data, split, steps string) (*gomlx.Dataset, error) {
	set, err := shard.Open(ctx, data, shard.Options{Split: split})
	if err != nil {
		return nil, err
	}
	pipeline, err := transform.Parse(steps)
	if err != nil {
		return nil, err
	}
	loader, err := decode.NewLoader(ctx, set, decode.Options{BatchSize: 4, Transform: pipeline})
	if err != nil {
		return nil, err
	}
	return gomlx.NewDataset(ctx, loader, gomlx.Options{Endless: split == "train"}), nil
}

// segment returns logits for each pixel: rows × height × width × classes.
func segment(model *mlcontext.Context, _ any, inputs []*graph.Node) []*graph.Node {
	x := activations.Relu(layers.DenseWithBias(model.In("colours"), withNeighbours(inputs[0]), 8))
	return []*graph.Node{layers.DenseWithBias(model.In("logits"), x, classes)}
}

// withNeighbours joins each pixel to the eight around it. A dense layer on top is then
// a convolution, which GoMLX's pure-Go back end cannot train otherwise.
func withNeighbours(images *graph.Node) *graph.Node {
	height, width, margin := images.Shape().Dim(1), images.Shape().Dim(2), graph.PadAxis{Start: 1, End: 1}
	padded := graph.Pad(images, graph.ScalarZero(images.Graph(), images.DType()), graph.PadAxis{}, margin, margin)
	var shifted []*graph.Node
	for i := range 9 {
		shifted = append(shifted, graph.Slice(padded, graph.AxisRange(), graph.AxisRange(i/3, i/3+height), graph.AxisRange(i%3, i%3+width)))
	}
	return graph.StopGradient(graph.Concatenate(shifted, 3))
}

// loss is the cross-entropy of the pixels that have a class.
func loss(labels, logits []*graph.Node) *graph.Node {
	ids := labels[0]
	counts := graph.NotEqual(ids, graph.ConstAs(ids, ignoreID))
	return losses.SparseCategoricalCrossEntropyLogits([]*graph.Node{graph.Where(counts, ids, graph.ZerosLike(ids)), graph.Squeeze(counts, -1)}, logits)
}
