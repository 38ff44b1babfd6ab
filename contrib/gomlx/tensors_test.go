package gomlx_test

import (
	"testing"

	"github.com/gomlx/gomlx/pkg/core/dtypes/bfloat16"
	"github.com/stretchr/testify/assert"
	"github.com/x448/float16"

	"github.com/tfshard/tfshard/contrib/gomlx"
	"github.com/tfshard/tfshard/decode"
)

func TestHalvesKeepTheirType(t *testing.T) {
	pixels := decode.Tensor{Shape: []int{1}, Type: "float16", Uint16: []uint16{0x3c00}}
	assert.Equal(t, []float16.Float16{float16.Fromfloat32(1)}, gomlx.Tensor(pixels).Value())
	pixels.Type, pixels.Uint16[0] = "bfloat16", 0x3f80
	assert.Equal(t, []bfloat16.BFloat16{bfloat16.FromFloat32(1)}, gomlx.Tensor(pixels).Value())
}
