package main

import (
	"github.com/gomlx/gomlx/pkg/core/graph"
	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/layers"
	"github.com/gomlx/gomlx/pkg/ml/layers/activations"
)

// stride is the number of pixel columns to one time step.
const stride = 3

// readLines takes transposed images. It returns logits for each time step, and the steps that each line has.
func readLines(model *mlcontext.Context, images, widths *graph.Node, classes int) []*graph.Node {
	rows, time := images.Shape().Dim(0), images.Shape().Dim(1)/stride
	x := graph.Reshape(graph.SliceAxis(images, 1, graph.AxisRange(0, time*stride)), rows, time, -1)
	x = activations.Relu(layers.DenseWithBias(model.In("strokes"), withNeighbours(x), 32))
	x = activations.Relu(layers.DenseWithBias(model.In("digits"), withNeighbours(x), 32))
	return []*graph.Node{layers.DenseWithBias(model.In("logits"), x, classes), graph.DivScalar(widths, stride)}
}

// withNeighbours joins each time step to those on either side. A dense layer on top is then a convolution.
func withNeighbours(x *graph.Node) *graph.Node {
	time := x.Shape().Dim(1)
	edge := graph.ZerosLike(graph.SliceAxis(x, 1, graph.AxisElem(0)))
	padded := graph.Concatenate([]*graph.Node{edge, x, edge}, 1)
	from := func(start int) *graph.Node { return graph.SliceAxis(padded, 1, graph.AxisRange(start, start+time)) }
	return graph.Concatenate([]*graph.Node{from(0), x, from(2)}, 2)
}
