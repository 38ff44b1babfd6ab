// OCR draws lines of one to six digits, packs them, and trains a model to read them with the CTC loss.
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
	"github.com/gomlx/gomlx/pkg/ml/train"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers/cosineschedule"

	"github.com/tfshard/tfshard/contrib/gomlx"
	"github.com/tfshard/tfshard/contrib/gomlx/examples/internal/digits"
	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

const maxDigits = 6

func main() {
	steps := flag.Int("steps", 4000, "the number of training steps")
	flag.Parse()
	score, err := run(context.Background(), 10_000, *steps)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("held-out accuracy %.1f%% on %d lines, character error rate %.2f%%\n",
		100*score.Accuracy(), score.Labels, 100*score.CharacterErrorRate())
}

func run(ctx context.Context, lines, steps int) (score label.Score, err error) {
	folder, err := os.MkdirTemp("", "tfshard")
	if err != nil {
		return score, err
	}
	defer os.RemoveAll(folder)
	images, data := filepath.Join(folder, "images"), filepath.Join(folder, "data")
	if err := digits.Draw(images, lines, maxDigits); err != nil {
		return score, err
	}
	if _, err := encode.Pack(ctx, source.Folder(images, source.Options{LabelPattern: digits.LabelPattern}), data, encode.Options{}); err != nil {
		return score, err
	}
	model := mlcontext.New()
	model.SetParam(mlcontext.ParamInitialSeed, int64(1))
	if err := learn(ctx, model, data, steps); err != nil {
		return score, err
	}
	return test(ctx, model.Reuse(), data)
}

func newLoader(ctx context.Context, data, split string) (*decode.Loader, error) {
	set, err := shard.Open(ctx, data, shard.Options{Split: split})
	if err != nil {
		return nil, err
	}
	return decode.NewLoader(ctx, set, decode.Options{
		BatchSize: 8,
		Transform: transform.Pipeline{
			transform.Gray(), transform.ResizeHeight(14, transform.Bilinear), transform.Transpose(),
			transform.Normalize([]float64{0.85}, []float64{0.25}),
		},
		// Lines of like width share a batch, so little time goes on padding.
		Pad: true, Bucket: 4,
		Dense: true, DenseLength: maxDigits,
		WidthReduction: stride,
	})
}

func learn(ctx context.Context, model *mlcontext.Context, data string, steps int) error {
	loader, err := newLoader(ctx, data, "train")
	if err != nil {
		return err
	}
	read := func(model *mlcontext.Context, _ any, inputs []*graph.Node) []*graph.Node {
		images, widths := inputs[0], inputs[1]
		cosineschedule.New(model, images.Graph(), images.DType()).LearningRate(0.008).PeriodSteps(steps).Done()
		return readLines(model, images, widths, loader.Encoder().Classes())
	}
	loop := train.NewLoop(train.NewTrainer(simplego.GetBackend(), model, read, gomlx.CTC(loader.Encoder()),
		optimizers.Adam().Done(), nil, nil))
	train.EveryNSteps(loop, 500, "report", 0, func(loop *train.Loop, metrics []*tensors.Tensor) error {
		fmt.Printf("step %d: loss %.3f\n", loop.LoopStep+1, metrics[1].Value()) // The moving average.
		return nil
	})
	dataset := gomlx.NewDataset(ctx, loader, gomlx.Options{Endless: true})
	defer dataset.Close()
	_, err = loop.RunSteps(dataset, steps)
	return err
}

// test scores the model on lines that it has not trained on.
func test(ctx context.Context, model *mlcontext.Context, data string) (score label.Score, err error) {
	loader, err := newLoader(ctx, data, "test")
	if err != nil {
		return score, err
	}
	encoder := loader.Encoder()
	read, err := mlcontext.NewExec(simplego.GetBackend(), model, func(model *mlcontext.Context, images, widths *graph.Node) *graph.Node {
		return readLines(model, images, widths, encoder.Classes())[0]
	})
	if err != nil {
		return score, err
	}
	for batch, err := range loader.Epoch(ctx, 0) {
		if err != nil {
			return score, err
		}
		output, err := read.Exec1(gomlx.Tensor(batch.Images), batch.SeqLens)
		if err != nil {
			return score, err
		}
		logits := tensors.MustCopyFlatData[float32](output)
		for row, truth := range batch.Texts {
			steps := int(batch.SeqLens[row]) / stride
			ids, err := label.DecodeGreedy(nil, logits[row*len(logits)/batch.Len():][:steps*encoder.Classes()], encoder)
			if err != nil {
				return score, err
			}
			score.Add(truth, encoder.Text(ids))
		}
		batch.Release()
	}
	return score, nil
}
