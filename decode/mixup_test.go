package decode_test

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/testing/testenv"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// classified returns a loader of five images, in one batch. Sample n has the class n.
func classified(t *testing.T, label sample.Field, options decode.Options) (*decode.Loader, error) {
	label.Name, options.Shuffle = sample.Label, decode.ShuffleNone
	return decode.NewSampleLoader(t.Context(), sample.Spec{{Name: "image", Kind: "image"}, label}, 5, func(_ context.Context, n int, into *sample.Sample) error {
		noise, file := image.NewRGBA(image.Rect(0, 0, 61, 47)), new(bytes.Buffer)
		for i := range noise.Pix {
			noise.Pix[i] = uint8(mix.Pair(uint64(n), uint64(i))) | uint8(i%4/3*255)
		}
		err := png.Encode(file, noise)
		sample.First[*sample.Image](into).Files = [][]byte{file.Bytes()}
		sample.First[*sample.Class](into).ID = int64(n)
		return err
	}, options)
}

var fiveClasses = sample.Field{Kind: "class", Classes: []string{"a", "b", "c", "d", "e"}}

func mixed(t *testing.T, steps string, seed uint64, workers int) *decode.Batch {
	loader, err := classified(t, fiveClasses, decode.Options{Transform: pipeline(t, steps), Seed: seed, Workers: workers})
	require.NoError(t, err)
	batch, err := firstBatch(t, loader)
	require.NoError(t, err)
	return batch
}

func valuesOf(images decode.Tensor) (values []float64) {
	for _, v := range images.Uint8 {
		values = append(values, float64(v))
	}
	for _, v := range images.Float32 {
		values = append(values, float64(v))
	}
	for _, v := range images.Uint16 {
		if images.Type == "bfloat16" {
			values = append(values, float64(math.Float32frombits(uint32(v)<<16)))
		} else {
			values = append(values, math.Ldexp(float64(v&1023|min(v>>10&31, 1)<<10), int(max(v>>10&31, 1))-25)*(1-2*float64(v>>15)))
		}
	}
	return values
}

func TestMixupBlendsEachSampleWithTheOneBefore(t *testing.T) {
	for steps, tolerance := range map[string]float64{
		"rgb": 0.501, "gray,squeeze": 0.501, "normalize=imagenet,chw": 1e-6, "normalize=imagenet,float16": 1e-3, "normalize=imagenet,bfloat16": 8e-3,
	} {
		plain, batch := valuesOf(mixed(t, steps, 0, 1).Images), mixed(t, steps+",mixup=4", 0, 3)
		own, worst := float64(batch.SoftLabels[0]), 0.0
		for i, got := range valuesOf(batch.Images) {
			worst = max(worst, math.Abs(own*plain[i]+(1-own)*plain[(i+len(plain)*4/5)%len(plain)]-got))
		}
		assert.Less(t, worst, tolerance, steps)
		assert.InDeltaSlice(t, []float64{own, 0, 0, 0, 1 - own, 1 - own, own, 0, 0, 0}, batch.SoftLabels[:10], 1e-6)
		assert.Equal(t, batch.Arrays, mixed(t, steps+",mixup=4", 0, 1).Arrays)
	}
}

func TestCutmixTakesTheShareOfPixelsThatItsLabelsSay(t *testing.T) {
	for seed, steps := range []string{"rgb", "chw", "unit,chw,unsqueeze=2", "transpose,unit,bfloat16", "gray,squeeze"} {
		plain, batch := valuesOf(mixed(t, steps, 0, 1).Images), mixed(t, steps+",cutmix=9:smoothing=0.25", uint64(seed), 3)
		size, got, taken := len(plain)/5, valuesOf(batch.Images), 0
		for i := range size {
			var own, before, result [5]float64
			for n := range 5 {
				own[n], before[n], result[n] = plain[n*size+i], plain[(n+4)%5*size+i], got[n*size+i]
			}
			if result != own {
				require.Equal(t, before, result, steps)
				taken++
			}
		}
		share := float64(taken) / float64(size)
		assert.Positive(t, taken)
		assert.InDeltaSlice(t, []float64{0.05 + 0.75*(1-share), 0.05, 0.05, 0.05, 0.05 + 0.75*share}, batch.SoftLabels[:5], 1e-6, steps)
	}
}

func TestABatchThatChanceLeavesUnmixedStillHasSmoothLabels(t *testing.T) {
	batch := mixed(t, "mixup=1:smoothing=0.5:chance=0", 0, 1)
	assert.Equal(t, mixed(t, "", 0, 1).Images, batch.Images)
	assert.InDeltaSlice(t, []float64{0.6, 0.1, 0.1, 0.1, 0.1}, batch.SoftLabels[:5], 1e-6)
}

func TestMixingRefusesWhatItCannotServe(t *testing.T) {
	for _, c := range []struct {
		steps, want string
		label       sample.Field
		pad         bool
	}{
		{"mixup=1", "kind text, cannot be mixed", sample.Field{Kind: "text", Charset: []string{"a"}}, false},
		{"mixup=1", "mixup=1:classes=1000", sample.Field{Kind: "class"}, false},
		{"cutmix=1:classes=4", "the data has 5 classes", fiveClasses, false},
		{"cutmix=1,flip", "must come last", fiveClasses, false},
		{"view=2,resize=8,cutmix=1", "masks or views", fiveClasses, false},
		{"cutmix=1", "padded images", fiveClasses, true},
	} {
		_, err := classified(t, c.label, decode.Options{Transform: pipeline(t, c.steps), Pad: c.pad})
		require.ErrorContains(t, err, c.want)
		assert.Equal(t, problem.Usage, problem.KindOf(err))
	}
	loader, err := classified(t, sample.Field{Kind: "class", Optional: true}, decode.Options{Transform: pipeline(t, "mixup=1:classes=4"), SkipBad: true})
	require.NoError(t, err)
	batch, err := firstBatch(t, loader)
	require.NoError(t, err)
	assert.ErrorContains(t, batch.Skipped, "its class is 4")
	assert.Equal(t, []int{4, 4}, batch.Array("soft_labels").Shape)
}

func TestMixingAgainstTorchvision(t *testing.T) {
	testenv.Heavy(t)
	testenv.Python(t, "torch", "-V") // Skips the test at once where there is no judge.
	type result struct{ Images, Labels []float32 }
	var given struct {
		Plain   []float32
		Results map[string]result
		Shares  map[string][]float64
	}
	given.Plain, given.Results, given.Shares = mixed(t, "unit,chw", 0, 1).Images.Float32, map[string]result{}, map[string][]float64{}
	for _, step := range []string{"mixup=2", "cutmix=2"} {
		batch := mixed(t, "unit,chw,"+step, 1, 2)
		given.Results[step] = result{batch.Images.Float32, batch.SoftLabels}
	}
	for _, step := range []string{"mixup=0.2", "mixup=0.8", "mixup=3", "cutmix=1", "mixup-cutmix=0.2:1"} {
		loader, err := classified(t, fiveClasses, decode.Options{Transform: pipeline(t, "center-crop=16x12,"+step)})
		require.NoError(t, err)
		for batch, err := range loader.Epochs(t.Context(), 1500) {
			require.NoError(t, err)
			given.Shares[step] = append(given.Shares[step], float64(batch.SoftLabels[0]))
			batch.Release()
		}
	}
	text, err := json.Marshal(given)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "given.json")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	assert.Equal(t, "agreed on 7\n", string(testenv.Python(t, "torch", "testdata/mixing.py", path)))
}
