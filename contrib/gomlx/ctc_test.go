package gomlx_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/gomlx/gomlx/backends/simplego"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/contrib/gomlx"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/label"
)

// ctcBatch is what the judge reads.
type ctcBatch struct {
	Time, Length            int
	Logits                  []float32
	Steps, Targets, Lengths []int32
	Blank                   int32

	encoder label.Encoder
}

type ctcResult struct {
	Losses, Gradient []float32
	Mean             float32
}

func abc(t testing.TB, numbering label.Numbering) label.Encoder {
	charset, err := label.ParseCharset("abc", label.Options{Numbering: numbering})
	require.NoError(t, err)
	return charset
}

// randomBatch has labels of every length from 0, with many repeats. With allFit
// each has enough steps, and otherwise any number from 0.
func randomBatch(t testing.TB, encoder label.Encoder, rows, time, length int, spread float64, allFit bool) *ctcBatch {
	random := rand.New(rand.NewPCG(uint64(time), uint64(length)))
	b := &ctcBatch{Time: time, Length: length, Targets: []int32{}, Blank: encoder.Blank(), encoder: encoder}
	for row := range rows {
		text := make([]byte, length) // The ids past a label's end are padding that must not count.
		for i := range text {
			text[i] = "abc"[random.IntN(3)]
		}
		ids, err := encoder.Append(nil, text)
		require.NoError(t, err)
		used, least := row%(length+1), 0
		if allFit {
			least = label.MinSteps(ids[:used])
		}
		b.Targets, b.Lengths = append(b.Targets, ids...), append(b.Lengths, int32(used))
		b.Steps = append(b.Steps, int32(least+random.IntN(time-least+1)))
		for range time * encoder.Classes() {
			b.Logits = append(b.Logits, float32(spread*random.NormFloat64()))
		}
	}
	return b
}

func (b *ctcBatch) run() (result ctcResult, err error) {
	rows := len(b.Steps)
	exec := graph.MustNewExec(simplego.GetBackend(), func(logits, steps, targets, lengths *graph.Node) []*graph.Node {
		mean := gomlx.CTC(b.encoder)([]*graph.Node{targets, lengths}, []*graph.Node{logits, steps})
		return []*graph.Node{gomlx.CTCLosses(logits, steps, targets, lengths, b.Blank), mean, graph.Gradient(mean, logits)[0]}
	})
	defer exec.Finalize()
	outputs, err := exec.Exec(
		tensors.FromFlatDataAndDimensions(b.Logits, rows, b.Time, len(b.Logits)/rows/b.Time), b.Steps,
		tensors.FromFlatDataAndDimensions(b.Targets, rows, b.Length), b.Lengths)
	if err != nil {
		return result, err
	}
	return ctcResult{
		Losses: tensors.MustCopyFlatData[float32](outputs[0]), Mean: tensors.ToScalar[float32](outputs[1]),
		Gradient: tensors.MustCopyFlatData[float32](outputs[2]),
	}, nil
}

func (b *ctcBatch) mustRun(t *testing.T) ctcResult {
	result, err := b.run()
	require.NoError(t, err)
	return result
}

func TestCTCEqualsPyTorch(t *testing.T) {
	batches := []*ctcBatch{
		randomBatch(t, abc(t, label.BlankFirst), 40, 12, 6, 1, true),
		randomBatch(t, abc(t, label.BlankLast), 100, 8, 6, 3, false),
		randomBatch(t, abc(t, label.CaptchaTrainer), 20, 9, 4, 30, true),
		randomBatch(t, abc(t, label.BlankLast), 41, 200, 40, 2, true),
		randomBatch(t, abc(t, label.BlankLast), 8, 1, 1, 1, false),
		randomBatch(t, abc(t, label.BlankLast), 1, 5, 2, 1, true),
	}
	input, err := json.Marshal(batches)
	require.NoError(t, err)
	path := filepath.Join(fixture.Files{"batches.json": input}.Write(t), "batches.json")
	var verdicts []ctcResult
	require.NoError(t, json.Unmarshal(testenv.Python(t, "torch", "testdata/ctc_torch.py", path), &verdicts))

	misfits := 0
	for i, b := range batches {
		got, want, earlier := b.mustRun(t), verdicts[i], misfits
		for row, loss := range got.Losses {
			if label.MinSteps(b.Targets[row*b.Length:][:b.Lengths[row]]) > int(b.Steps[row]) {
				assert.True(t, math.IsInf(float64(loss), 1), "batch %d, row %d has the loss %v", i, row, loss)
				loss, misfits = 0, misfits+1
			}
			assert.InDelta(t, want.Losses[row], loss, 1e-5*float64(1+want.Losses[row]), "batch %d, row %d", i, row)
		}
		if misfits == earlier {
			assert.InEpsilon(t, want.Mean, got.Mean, 1e-5, "batch %d", i)
		}
		// No element of the gradient exceeds one over the rows.
		require.InDeltaSlice(t, want.Gradient, got.Gradient, 1e-4/float64(len(b.Steps)), "batch %d", i)
	}
	assert.Positive(t, misfits)
}

func TestCTCCountsPaths(t *testing.T) {
	// All 64 paths of three steps are equally likely. One spells "aa", five "ab", six "a", and one nothing.
	b := &ctcBatch{
		Time: 3, Length: 2, Logits: make([]float32, 4*3*4), Blank: 3, encoder: abc(t, label.BlankLast),
		Steps: []int32{3, 3, 3, 3}, Targets: []int32{0, 0, 0, 1, 0, -1, 99, 3}, Lengths: []int32{2, 2, 1, 0},
	}
	assert.InDeltaSlice(t, []float64{math.Log(64), math.Log(64. / 5), math.Log(64. / 6), math.Log(64)}, b.mustRun(t).Losses, 1e-5)

	b.Length, b.Targets, b.Lengths = 0, nil, make([]int32, 4)
	assert.InDelta(t, math.Log(64), b.mustRun(t).Mean, 1e-5, "targets of no length")
}

func TestCTCGivesNaNForRowsThatMakeNoSense(t *testing.T) {
	b := &ctcBatch{
		Time: 3, Length: 1, Logits: make([]float32, 8*3*4), Blank: 3, encoder: abc(t, label.BlankLast),
		Steps:   []int32{3, 4, -1, 3, 3, 3, 3, 3},
		Lengths: []int32{1, 1, 1, 2, -1, 1, 1, 1},
		Targets: []int32{0, 0, 0, 0, 0, 3, 4, -1},
	}
	for row, loss := range b.mustRun(t).Losses {
		assert.Equal(t, row > 0, math.IsNaN(float64(loss)), "row %d", row)
	}
}

func TestCTCRefusesAModelWithOtherClasses(t *testing.T) {
	b := randomBatch(t, abc(t, label.BlankFirst), 2, 4, 1, 1, true)
	b.encoder = abc(t, label.CaptchaTrainer)
	_, err := b.run()
	assert.ErrorContains(t, err, "the model gives 4 classes, and the labels have 6")
}
