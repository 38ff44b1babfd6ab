package label_test

import (
	"fmt"
	"log"

	"github.com/tfshard/tfshard/label"
)

func Example() {
	charset, err := label.ParseCharset("alphanumeric-lower", label.Options{Case: label.LowerCase})
	if err != nil {
		log.Fatal(err)
	}
	var batch label.Sparse
	for _, text := range []string{"A7", "", "b22"} {
		ids, err := charset.Append(nil, []byte(text))
		if err != nil {
			log.Fatal(err)
		}
		batch.AppendRow(ids)
	}
	fmt.Println(batch.Indices, batch.Values, batch.Shape)
	fmt.Println(charset.Text(batch.Row(2)), "needs", label.MinSteps(batch.Row(2)), "steps")
	fmt.Println(charset.Classes(), "classes, blank", charset.Blank())

	_, err = charset.Append(nil, []byte("naïve"))
	fmt.Println(err)
	// Output:
	// [0 0 0 1 2 0 2 1 2 2] [10 7 11 2 2] [3 3]
	// b22 needs 4 steps
	// 37 classes, blank 36
	// character 'ï' (U+00EF) is not in the charset
}

func ExampleParseCharset() {
	charset, err := label.ParseCharset("alphanumeric-lower", label.Options{Case: label.LowerCase})
	if err != nil {
		log.Fatal(err)
	}
	ids, err := charset.Append(nil, []byte("A7"))
	fmt.Println(ids, charset.Text(ids), charset.Classes(), charset.Blank(), err)
	// Output: [10 7] a7 37 36 <nil>
}

func ExamplePadder() {
	charset, err := label.ParseCharset("chars:abc", label.Options{Pad: "<pad>", Start: "<s>", End: "</s>"})
	if err != nil {
		log.Fatal(err)
	}
	padder, err := label.NewPadder(charset, 5)
	if err != nil {
		log.Fatal(err)
	}
	var sparse label.Sparse
	sparse.AppendRow([]int32{2, 0, 1})
	sparse.AppendRow([]int32{1})
	var dense label.Dense
	if err := padder.Fill(&dense, &sparse); err != nil {
		log.Fatal(err)
	}
	fmt.Println(dense.Values, dense.Lengths)
	// Output: [4 2 0 1 5 4 1 5 3 3] [5 3]
}

func ExampleDecodeGreedy() {
	charset, err := label.ParseCharset("chars:no", label.Options{})
	if err != nil {
		log.Fatal(err)
	}
	ids, err := label.DecodeGreedy(nil, []float32{
		// n, o, blank
		.8, .1, .1,
		.2, .7, .1,
		.1, .6, .3,
		.1, .1, .8,
		.3, .5, .2,
	}, charset)
	if err != nil {
		log.Fatal(err)
	}
	var score label.Score
	score.Add("noon", charset.Text(ids))
	fmt.Println(charset.Text(ids), score.Accuracy(), score.CharacterErrorRate())
	// Output: noo 0 0.25
}
