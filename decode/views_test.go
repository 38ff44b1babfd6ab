package decode_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// The second image is bad, so each view has a gap to close.
func TestViewsEqualBatchesOfTheirOwn(t *testing.T) {
	images := make([]*sample.Image, 20)
	for n := range images {
		var s sample.Sample
		require.NoError(t, painted(context.Background(), n, &s))
		images[n] = sample.First[*sample.Image](&s)
	}
	images[1] = file([]byte("no image"))
	batchOf := func(spec string, workers int) *decode.Batch {
		pipeline, err := transform.Parse(spec)
		require.NoError(t, err)
		batcher, err := decode.NewBatcher(decode.Options{Transform: pipeline, SkipBad: true, Workers: workers, BatchSize: 4})
		require.NoError(t, err)
		batch, err := batcher.Batch(context.Background(), images...)
		require.NoError(t, err)
		return batch
	}
	const large, small = "resize=20,unit,chw,float16", "center-crop=50,resize=9x7,normalize=imagenet,float16"
	all := batchOf("view,"+large+",view=2,"+small, 3)
	assert.Equal(t, batchOf(large, 1).Images, all.Images)
	want := batchOf(small, 1).Images
	assert.Equal(t, []decode.Tensor{want, want}, all.Views)
	last := all.Array("images_2")
	assert.Equal(t, []any{"float16", []int{19, 7, 9, 3}, want.Uint16}, []any{last.Type, last.Shape, sample.Elements[uint16](last)})

	random := batchOf("simclr=16", 1)
	assert.NotEqual(t, random.Images, random.Views[0])
	assert.Equal(t, random.Views, batchOf("simclr=16", 4).Views)
}
