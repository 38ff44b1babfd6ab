package gomlx_test

import (
	"testing"

	"github.com/gomlx/gomlx/pkg/core/dtypes/bfloat16"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/tfshard/tfshard/contrib/gomlx"
	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/sample"
)

func TestHalvesKeepTheirType(t *testing.T) {
	pixels := decode.Tensor{Shape: []int{1}, Type: "float16", Uint16: []uint16{0x3c00}}
	assert.Equal(t, []float16.Float16{float16.Fromfloat32(1)}, gomlx.Tensor(pixels).Value())
	pixels.Type, pixels.Uint16[0] = "bfloat16", 0x3f80
	assert.Equal(t, []bfloat16.BFloat16{bfloat16.FromFloat32(1)}, gomlx.Tensor(pixels).Value())
}

func TestMasksBecomeLabels(t *testing.T) {
	for kind, data := range map[string][]byte{"uint8": {7, 255}, "uint16": {7, 0, 255, 0}} {
		_, labels, err := gomlx.Tensors(&decode.Batch{
			Keys: []string{"a"}, SeqLens: []int32{2}, Images: decode.Tensor{Shape: []int{1, 1, 2, 1}, Uint8: []uint8{0, 0}},
			Arrays: []sample.Array{{Name: sample.Segmentation, Type: kind, Shape: []int{1, 1, 2}, Data: data}},
		})
		require.NoError(t, err)
		assert.Equal(t, [][][][]int32{{{{7}, {255}}}}, labels[0].Value(), kind)
	}
}
