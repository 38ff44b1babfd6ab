package label_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/label"
)

func TestCheckSteps(t *testing.T) {
	ids := []int32{1, 1, 2, 1, 1, 1}
	assert.Equal(t, 9, label.MinSteps(ids))
	assert.NoError(t, label.CheckSteps(ids, 36, 4))
	assert.NoError(t, label.CheckSteps(nil, 0, 4))
	assert.ErrorContains(t, label.CheckSteps(ids, 35, 4), "needs 9 time steps, but a width of 35 reduced by 4 gives 8")
	assert.ErrorContains(t, label.CheckSteps(ids, 35, 0), "at least 1")
}

func TestDecodeGreedy(t *testing.T) {
	charset := charsetOf(t, "ab", label.Options{})
	ids, err := label.DecodeGreedy([]int32{1}, []float32{0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 1, 0, 1, 1, 1}, charset)
	require.NoError(t, err)
	assert.Equal(t, []int32{1, 1, 1, 0}, ids)

	_, err = label.DecodeGreedy(nil, make([]float32, 4), charset)
	assert.EqualError(t, err, "4 scores are not whole steps of 3 classes")
	_, err = label.DecodeGreedy(nil, []float32{1, 0, 0, 0, float32(math.NaN()), 1}, charset)
	assert.EqualError(t, err, "a score of step 1 is NaN")
}

const maxSteps = 8

// ctcBatch is what the judges read. Every label fits maxSteps, but not always
// its own number of steps.
type ctcBatch struct {
	Sparse  label.Sparse
	Dense   label.Dense
	Steps   []int
	Logits  []float32 // By row, step and class.
	Classes int
	Blank   int32
}

func randomBatch(t *testing.T, charset *label.Charset, shortest int) *ctcBatch {
	random := rand.New(rand.NewPCG(1, 2))
	batch := &ctcBatch{Classes: charset.Classes(), Blank: charset.Blank()}
	for range 200 {
		text := make([]byte, shortest+random.IntN(5-shortest))
		for i := range text {
			text[i] = "abc"[random.IntN(3)]
		}
		batch.Sparse.AppendRow(encode(t, charset, string(text)))
		batch.Steps = append(batch.Steps, 1+random.IntN(maxSteps))
		for range maxSteps * batch.Classes {
			batch.Logits = append(batch.Logits, float32(random.IntN(4))) // Few values make ties.
		}
	}
	padder, err := label.NewPadder(charset, 6)
	require.NoError(t, err)
	require.NoError(t, padder.Fill(&batch.Dense, &batch.Sparse))
	return batch
}

func (b *ctcBatch) logits(row, steps int) []float32 {
	return b.Logits[row*maxSteps*b.Classes:][:steps*b.Classes]
}

// loss sums the probability of each path that spells a row's label, without the
// usual recurrence, so that it shares nothing with the judges.
func (b *ctcBatch) loss(row int) float64 {
	var sum func(logits []float32, ids []int32, previous int32) float64
	sum = func(logits []float32, ids []int32, previous int32) float64 {
		if len(logits) == 0 {
			return float64(1 - min(len(ids), 1))
		}
		var matching, all float64
		for class := range int32(b.Classes) {
			weight := math.Exp(float64(logits[class]))
			all += weight
			if class == previous || class == b.Blank {
				matching += weight * sum(logits[b.Classes:], ids, class)
			} else if len(ids) > 0 && class == ids[0] {
				matching += weight * sum(logits[b.Classes:], ids[1:], class)
			}
		}
		return matching / all
	}
	return -math.Log(sum(b.logits(row, maxSteps), b.Sparse.Row(row), b.Blank))
}

// judge checks a framework's losses, and returns its greedy decoding if it has one.
func (b *ctcBatch) judge(t *testing.T, environment, script string) [][]int32 {
	input, err := json.Marshal(b)
	require.NoError(t, err)
	var verdict struct {
		Losses  []float64
		Finite  []bool
		Decoded [][]int32
	}
	require.NoError(t, json.Unmarshal(testenv.Python(t, environment, script, save(t, string(input))), &verdict))
	require.Contains(t, verdict.Finite, true)
	require.Contains(t, verdict.Finite, false)
	for row, ids := range b.Sparse.Rows() {
		assert.InEpsilon(t, b.loss(row), verdict.Losses[row], 1e-4, "row %d", row)
		assert.Equal(t, verdict.Finite[row], label.CheckSteps(ids, 4*b.Steps[row]+3, 4) == nil, "%v in %d steps", ids, b.Steps[row])
	}
	return verdict.Decoded
}

func TestTensorFlowTakesSparseLabels(t *testing.T) {
	charset := charsetOf(t, "abc", label.Options{Numbering: label.CaptchaTrainer})
	batch := randomBatch(t, charset, 1) // TensorFlow refuses an empty label.
	decoded := batch.judge(t, "tf", "testdata/ctc_tensorflow.py")
	for row, steps := range batch.Steps {
		ids, err := label.DecodeGreedy([]int32{}, batch.logits(row, steps), charset)
		require.NoError(t, err)
		assert.Equal(t, decoded[row], ids)
	}
}

func TestPyTorchTakesDenseLabels(t *testing.T) {
	charset := charsetOf(t, "abc", label.Options{Numbering: label.BlankFirst})
	randomBatch(t, charset, 0).judge(t, "torch", "testdata/ctc_torch.py")
}
