package preview

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
	xdraw "golang.org/x/image/draw"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/transform"
)

// sheetWidth bounds a row of tiles, and so a tile's longer side.
const sheetWidth = 1200

// palette tells classes and masks apart.
var palette = []color.RGBA{
	{255, 200, 0, 255}, {0, 220, 120, 255}, {255, 90, 160, 255}, {70, 180, 255, 255},
	{255, 130, 40, 255}, {190, 140, 255, 255}, {0, 225, 225, 255}, {200, 240, 60, 255},
}

func colorOf(id int64) color.RGBA { return palette[uint64(id)%uint64(len(palette))] }

func makeTile(r inspect.Record, options *Options) Tile {
	var sample inspect.Sample
	err := sample.Read(r, options.Schema)
	tile := Tile{Key: human.Printable(cmp.Or(string(sample.Key), r.Name())), Detail: human.Printable(r.File.Split), Err: err}
	if err == nil {
		if tile.Label = human.Printable(string(sample.Text)); sample.LabelKind == schema.Class {
			tile.Label = nameOf(sample.Class, sample.ClassName)
		}
		if err := tile.paint(&sample, options, mix.Pair(options.Seed, xxh3.Hash(sample.Key))); err != nil {
			tile.Err = r.Problem(string(sample.Key), err)
		}
	}
	if tile.Err != nil {
		tile.Image = image.NewRGBA(image.Rect(0, 0, options.Size, options.Size))
	}
	return tile
}

func nameOf(class int64, name []byte) string {
	if id := fmt.Sprint(class); len(name) == 0 || string(name) == id {
		return id
	}
	return fmt.Sprintf("%s (%d)", human.Printable(string(name)), class)
}

func (t *Tile) paint(sample *inspect.Sample, options *Options, seed uint64) error {
	slice := shownSlice(&sample.Sample)
	job := transform.Job{Encoded: sample.Images[slice : slice+1], Seed: seed}
	t.Boxes = boxesOn(slice, sample)
	for _, box := range t.Boxes {
		job.Boxes = append(job.Boxes, box.Box)
	}
	steps, decoding := visibleSteps(options.Transform), options.Decoding
	if decoding.Boxes, decoding.Depth = true, 0; len(sample.Masks) > 0 {
		steps, decoding.Masks = withStoredMasks(steps, &sample.Sample, decoding.MaxPixels), true
	}
	plan, err := transform.Compile(steps, decoding)
	if err != nil {
		return err
	}
	if err := plan.NewWorker().Run(&job); err != nil {
		t.Boxes = nil
		return err
	}
	for i := range t.Boxes {
		t.Boxes[i].Box = job.Boxes[i]
	}
	t.Boxes = slices.DeleteFunc(t.Boxes, func(b Box) bool { return b.Gone })
	seen := toImage(&job.Out, job.Mask.Float32)
	t.Image = scale(seen, options.Size)
	if t.Detail += fmt.Sprintf(", %dx%d", seen.Rect.Dx(), seen.Rect.Dy()); len(sample.Images) > 1 {
		t.Detail += fmt.Sprintf(", slice %d of %d", slice+1, len(sample.Images))
	}
	return nil
}

func shownSlice(sample *schema.Sample) int {
	shown, boxes := len(sample.Images)/2, make([]int, len(sample.Images))
	for i := range len(sample.Boxes) / 4 {
		if slice := sliceOf(i, sample); slice >= 0 && slice < len(boxes) {
			if boxes[slice]++; boxes[slice] > boxes[shown] {
				shown = slice
			}
		}
	}
	return shown
}

func sliceOf(box int, sample *schema.Sample) int {
	if len(sample.BoxSlices) == 0 {
		return 0
	}
	return int(sample.BoxSlices[box])
}

func boxesOn(slice int, sample *inspect.Sample) (boxes []Box) {
	for i := range len(sample.Boxes) / 4 {
		numbers := sample.Boxes[4*i:]
		box := Box{Box: transform.Box{X: numbers[0], Y: numbers[1], Width: numbers[2], Height: numbers[3]}}
		if len(sample.BoxClasses) > 0 {
			box.Class = sample.BoxClasses[i]
			box.Name = cmp.Or(human.Printable(string(sample.BoxName(i))), fmt.Sprint(box.Class))
		}
		if sliceOf(i, &sample.Sample) == slice {
			boxes = append(boxes, box)
		}
	}
	return boxes
}

func stepName(step transform.Step) string {
	name, _, _ := strings.Cut(step.String(), "=")
	return name
}

// visibleSteps leaves out the steps after which the pixels would be no 8-bit image.
func visibleSteps(steps transform.Pipeline) transform.Pipeline {
	return slices.DeleteFunc(slices.Clone(steps), func(step transform.Step) bool {
		return slices.Contains([]string{"unit", "normalize", "chw", "squeeze", "unsqueeze"}, stepName(step))
	})
}

// toImage tints each pixel whose mask value is above zero, in a colour for that value.
func toImage(pixels *transform.Tensor, mask []float32) *image.RGBA {
	height, width, channels := pixels.Shape[0], pixels.Shape[1], pixels.Shape[2]
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		from, to := pixels.Uint8[i*channels:], img.Pix[4*i:]
		to[0], to[1], to[2], to[3] = from[0], from[channels/2], from[channels-1], 255
		if len(mask) > 0 && mask[i] > 0 {
			tint := colorOf(int64(math.Ceil(float64(mask[i]))) - 1)
			for c, level := range [3]uint8{tint.R, tint.G, tint.B} {
				to[c] = uint8((3*int(to[c]) + 2*int(level)) / 5)
			}
		}
	}
	return img
}

// scale enlarges only by whole factors, so that each pixel shows as it is.
func scale(img *image.RGBA, size int) *image.RGBA {
	const photo = 4.0 / 3
	width, height := float64(img.Rect.Dx()), float64(img.Rect.Dy())
	factor := min(float64(size)*math.Sqrt(photo/width/height), sheetWidth/max(width, height))
	if height <= 2*width {
		factor = min(factor, float64(size)/height)
	}
	var scaler xdraw.Scaler = xdraw.BiLinear
	if factor >= 1 {
		factor, scaler = math.Floor(factor), xdraw.NearestNeighbor
	}
	scaled := image.NewRGBA(image.Rect(0, 0, max(int(math.Round(width*factor)), 1), max(int(math.Round(height*factor)), 1)))
	scaler.Scale(scaled, scaled.Rect, img, img.Rect, xdraw.Src, nil)
	return scaled
}
