package gomlx

import (
	"slices"
	"unsafe"

	"github.com/gomlx/gomlx/pkg/core/dtypes/bfloat16"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	"github.com/x448/float16"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// Tensors copies a batch of N samples into what a model and its loss take.
//
//	inputs           images (of the pipeline's type), widths before padding (int32, N)
//	labels, classes  ids (int64, N×1), as GoMLX's sparse losses and metrics want them
//	labels, text     dense targets (int32, N×length), their lengths (int32, N)
//	labels, masks    ids, with the ignore id among them (int32, N×height×width×1)
func Tensors(batch *decode.Batch) (inputs, labels []*tensors.Tensor, err error) {
	rows := batch.Len()
	switch {
	case len(batch.Images.Shape) == 0:
		return nil, nil, problem.Optionf("the batch has no images: set gomlx.Options.Convert to make tensors of its columns")
	case len(batch.Classes) > 0:
		labels = append(labels, tensors.FromFlatDataAndDimensions(batch.Classes, rows, 1))
	case len(batch.Dense.Lengths) > 0:
		labels = append(labels,
			tensors.FromFlatDataAndDimensions(batch.Dense.Values, rows, int(batch.Dense.Shape[1])),
			tensors.FromFlatDataAndDimensions(batch.Dense.Lengths, rows))
	case len(batch.Texts) > 0:
		return nil, nil, problem.Optionf("GoMLX has no sparse tensors: set decode.Options.Dense, " +
			"and DenseLength so that one graph serves every batch")
	case batch.Array(sample.Segmentation) != nil:
		labels = append(labels, maskIDs(batch.Array(sample.Segmentation)))
	}
	return []*tensors.Tensor{Tensor(batch.Images), tensors.FromFlatDataAndDimensions(batch.SeqLens, rows)}, labels, nil
}

func maskIDs(masks *sample.Array) *tensors.Tensor {
	if masks.Type == "uint16" {
		return widen(sample.Elements[uint16](masks), masks.Shape)
	}
	return widen(masks.Data, masks.Shape)
}

// widen gives ids the type and the last axis that GoMLX's sparse losses want.
func widen[T uint8 | uint16](ids []T, shape []int) *tensors.Tensor {
	wide := make([]int32, len(ids))
	for i, id := range ids {
		wide[i] = int32(id)
	}
	return tensors.FromFlatDataAndDimensions(wide, slices.Concat(shape, []int{1})...)
}

// Tensor copies a batch's images or masks.
func Tensor(pixels decode.Tensor) *tensors.Tensor {
	switch {
	case pixels.Float:
		return tensors.FromFlatDataAndDimensions(pixels.Float32, pixels.Shape...)
	case pixels.Type == "float16":
		return fromBits[float16.Float16](pixels)
	case pixels.Type == "bfloat16":
		return fromBits[bfloat16.BFloat16](pixels)
	}
	return tensors.FromFlatDataAndDimensions(pixels.Uint8, pixels.Shape...)
}

func fromBits[T float16.Float16 | bfloat16.BFloat16](pixels decode.Tensor) *tensors.Tensor {
	values := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(pixels.Uint16))), len(pixels.Uint16))
	return tensors.FromFlatDataAndDimensions(values, pixels.Shape...)
}
