package sample_test

import (
	"fmt"
	"image"

	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

func Example() {
	spec := sample.Spec{
		{Name: "image", Kind: "image"},
		{Name: "label", Kind: "class", Classes: []string{"cat", "dog"}},
	}
	picture := sample.NewImage(image.NewGray(image.Rect(0, 0, 8, 8)))

	var checker sample.Checker
	fmt.Println(checker.Check(spec, sample.New("a", picture, &sample.Class{ID: 1})))
	fmt.Println(checker.Check(spec, sample.New("b", picture, &sample.Class{ID: 2})))
	// Output:
	// <nil>
	// its class is 2, and the data set's classes run from 0 to 1
}

// Gaze is the point at which a viewer looked, in pixels.
type Gaze struct{ sample.Floats }

func init() { sample.Register[Gaze]() }

func (*Gaze) Kind() string { return "gaze" }

func (g *Gaze) Check(*sample.Field, *sample.Checker) error {
	if len(g.Values) != 2 {
		return fmt.Errorf("a gaze has an x and a y, and this has %d numbers", len(g.Values))
	}
	return nil
}

func (g *Gaze) Move(m sample.Map) {
	x, y := m.Point(float64(g.Values[0]), float64(g.Values[1]))
	g.Values[0], g.Values[1] = float32(x), float32(y)
}

// A kind of your own. This one is stored and collated as the list that it embeds, and follows the pixels.
func ExampleRegister() {
	field := sample.Field{Name: "gaze", Kind: "gaze"}
	gaze := &Gaze{sample.Floats{Values: []float32{10, 20}}}
	gaze.Move(sample.Map{X: [3]float64{-1, 0, 64}, Y: [3]float64{0, 1, 0}}) // A flip of 64 pixels.

	var example proto.Builder
	var view proto.View
	loaded := field.New()
	fmt.Println(gaze.Store(&field, &example), view.Parse(example.Append(nil)), loaded.Load(&field, &view), loaded.(*Gaze).Values)
	// Output: <nil> <nil> <nil> [54 20]
}
