package transform_test

import (
	"fmt"
	"image"
	"log"

	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// trim cuts a margin off every side, as for scans with a dark border.
type trim struct{ margin int }

func (t trim) String() string    { return fmt.Sprint("trim=", t.margin) }
func (trim) Deterministic() bool { return true }

func (t trim) Apply(s *transform.Sample) error {
	window := s.Slices[0].Bounds().Inset(t.margin)
	if window.Empty() {
		return fmt.Errorf("the image has only %v pixels", s.Slices[0].Bounds().Size())
	}
	return s.Move(transform.Move{Window: window})
}

func init() {
	err := transform.Register(transform.Definition{
		Usage: "trim=8",
		Help:  "Cuts a margin off every side.",
		New:   func(a *transform.Arguments) transform.Step { return trim{a.Int(a.Next())} },
	})
	if err != nil {
		log.Fatal(err)
	}
}

// A registered step is parsed like any other. This one states a move, so boxes and masks follow it.
func ExampleRegister() {
	pipeline, err := transform.Parse("gray,trim=10,unit")
	if err != nil {
		log.Fatal(err)
	}
	plan, err := transform.Compile(pipeline, transform.Options{})
	if err != nil {
		log.Fatal(err)
	}
	objects := &sample.Objects{Boxes: []sample.Box{
		{X: 0, Y: 0, Width: 0.05, Height: 0.05}, // Lies in the margin.
		{X: 0.3, Y: 0.5, Width: 0.4, Height: 0.5},
	}}
	job := transform.Job{Sample: sample.New("scan", sample.NewImage(image.NewGray(image.Rect(0, 0, 100, 60))), objects)}
	if err := plan.NewWorker().Run(&job); err != nil {
		log.Fatal(err)
	}
	fmt.Println(job.Out.Shape)
	for _, box := range objects.Boxes {
		fmt.Printf("%.2f %.2f %.2f %.2f\n", box.X, box.Y, box.Width, box.Height)
	}
	// Output:
	// [40 80 1]
	// 0.25 0.50 0.50 0.50
}
