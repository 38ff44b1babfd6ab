package gomlx_test

import (
	"fmt"

	"github.com/gomlx/gomlx/backends/simplego"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/tfshard/tfshard/contrib/gomlx"
)

func ExampleCTCLosses() {
	// The classes are "a" and the blank. Of the four equally likely paths, three spell "a" and one spells nothing.
	const blank = 1
	logits := [][][]float32{{{0, 0}, {0, 0}}, {{0, 0}, {0, 0}}}
	steps, targets, lengths := []int32{2, 2}, [][]int32{{0}, {blank}}, []int32{1, 0}

	probabilities := graph.MustExecOnce(simplego.GetBackend(), func(logits, steps, targets, lengths *graph.Node) *graph.Node {
		return graph.Exp(graph.Neg(gomlx.CTCLosses(logits, steps, targets, lengths, blank)))
	}, logits, steps, targets, lengths)
	fmt.Printf("%.2f\n", probabilities.Value())
	// Output: [0.75 0.25]
}
