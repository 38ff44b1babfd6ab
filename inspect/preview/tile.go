package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/disintegration/imaging"
	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// tile is one sample as it is shown. It is the sample.Canvas on which the values draw themselves.
type tile struct {
	Key, Label string
	// Detail gives the split, the size after the transform, and the slice.
	Detail string
	// Image is scaled for viewing, and has the masks laid over it.
	Image *image.NRGBA
	Boxes []box
	// Err says why the Image is blank.
	Err error

	slice int // The one that is shown.
}

// box is in fractions of its tile's image.
type box struct {
	sample.Box
	Shade int64
	Name  string
}

var palette = []color.NRGBA{
	{255, 200, 0, 255}, {0, 220, 120, 255}, {255, 90, 160, 255}, {70, 180, 255, 255},
	{255, 130, 40, 255}, {190, 140, 255, 255}, {0, 225, 225, 255}, {200, 240, 60, 255},
}

func colorOf(shade int64) color.NRGBA { return palette[uint64(shade)%uint64(len(palette))] }

// Caption implements sample.Canvas.
func (t *tile) Caption(text string) {
	if t.Label != "" {
		t.Label += "; "
	}
	t.Label += text
}

// Box implements sample.Canvas.
func (t *tile) Box(b sample.Box, shade int64, name string) {
	if b.Slice == t.slice {
		t.Boxes = append(t.Boxes, box{b, shade, name})
	}
}

// Tint implements sample.Canvas.
func (t *tile) Tint(ids *sample.Pixels, shade int64) {
	t.tint(ids.Width, ids.Height, shade, func(x, y int) int64 {
		if len(ids.Uint16) > 0 {
			return int64(ids.Uint16[y*ids.Stride+x])
		}
		return int64(ids.Uint8[y*ids.Stride+x])
	})
}

// Line implements sample.Canvas.
func (t *tile) Line(from, to sample.Keypoint, shade int64) {
	steps := float32(max(t.Image.Rect.Dx(), t.Image.Rect.Dy()))
	for step := range int(steps) {
		share := float32(step) / steps
		fill(t.Image, t.square(from.X+share*(to.X-from.X), from.Y+share*(to.Y-from.Y), 0), colorOf(shade))
	}
}

// Point implements sample.Canvas. A hidden point is hollow.
func (t *tile) Point(p sample.Keypoint, shade int64) {
	fill(t.Image, t.square(p.X, p.Y, 2), colorOf(shade))
	if p.Visibility == sample.Hidden {
		fill(t.Image, t.square(p.X, p.Y, 1), ink)
	}
}

// square returns the pixels within a distance of a place, which is in fractions of the image.
func (t *tile) square(x, y float32, distance int) image.Rectangle {
	return image.Rect(0, 0, 1, 1).Add(image.Pt(int(x*float32(t.Image.Rect.Dx())), int(y*float32(t.Image.Rect.Dy())))).Inset(-distance)
}

// Inset implements sample.Canvas. It stretches values of more than 8 bits so that the greatest is white.
func (t *tile) Inset(picture *sample.Pixels) {
	levels := slices.Concat(picture.Uint8, stretch(picture.Uint16), stretch(picture.Float32))
	size := t.Image.Rect.Max
	small := imaging.Resize(toImage(levels, picture.Bounds().Max), (size.X+2)/3, (size.Y+2)/3, imaging.Linear)
	fill(t.Image, small.Rect.Add(size.Sub(small.Rect.Max)).Inset(-1), paper)
	t.Image = imaging.Paste(t.Image, small, size.Sub(small.Rect.Max))
}

func stretch[T uint16 | float32](values []T) []uint8 {
	levels, greatest := make([]uint8, len(values)), math.SmallestNonzeroFloat64
	for _, value := range values {
		if v := float64(value); v > greatest && !math.IsInf(v, 0) {
			greatest = v
		}
	}
	for i, value := range values {
		levels[i] = uint8(255 * min(max(float64(value)/greatest, 0), 1))
	}
	return levels
}

// tint blends a colour into each pixel of the tile whose nearest id is not 0. Its cost does not follow the size of the mask.
func (t *tile) tint(width, height int, shade int64, idAt func(x, y int) int64) {
	blend := func(under, over uint8) uint8 { return uint8((3*int(under) + 2*int(over)) / 5) }
	size := t.Image.Rect.Size()
	columns := make([]int, size.X)
	for x := range columns {
		columns[x] = (2*x + 1) * width / (2 * size.X)
	}
	for y := range size.Y {
		row := (2*y + 1) * height / (2 * size.Y)
		for x, column := range columns {
			if id := idAt(column, row); id != 0 {
				under, over := t.Image.NRGBAAt(x, y), colorOf(id-1+shade)
				t.Image.SetNRGBA(x, y, color.NRGBA{blend(under.R, over.R), blend(under.G, over.G), blend(under.B, over.B), under.A})
			}
		}
	}
}

func (o *Options) newSample() *input.Sample {
	return &input.Sample{Options: o.Schema, Checker: sample.Checker{MaxPixels: o.Decoding.MaxPixels}}
}

// makeTile shows the first of the records after some steps. A mosaic takes its partners from all of them.
func makeTile(records []input.Record, steps transform.Pipeline, seed uint64, options *Options) *tile {
	r, s := records[0], options.newSample()
	t := &tile{Detail: human.Printable(r.File.Split), Err: s.Read(r)}
	if t.Key = human.Printable(cmp.Or(string(s.Key), r.Name())); t.Err == nil {
		if err := t.paint(s, records, steps, seed, options); err != nil {
			t.Err = r.Problem(string(s.Key), err)
		}
	}
	if t.Err != nil {
		t.Image, t.Boxes = imaging.New(options.Size, options.Size, color.Transparent), nil
	}
	return t
}

// fullSize is the memory for the tiles that are made from images at their full size.
var fullSize = sync.OnceValue(func() *budget.Budget { return budget.New(budget.Limit() / 8) })

// paint transforms the sample as the loader does, and lets each value draw itself.
func (t *tile) paint(s *input.Sample, records []input.Record, steps transform.Pipeline, seed uint64, options *Options) error {
	picture := sample.First[*sample.Image](&s.Sample)
	size, err := picture.Size()
	if err != nil {
		return err
	}
	steps, reduced := reduce(steps, size, options.Size)
	decoding, depth := options.Decoding, picture.Depth()
	if !reduced {
		const perPixel = 8 // The result of the steps, and its copy with alpha.
		bytes := int64(min(perPixel*float64(depth)*float64(size.X)*float64(size.Y), math.MaxInt32))
		_ = fullSize().Take(context.Background(), bytes) // Those who hold it only compute, so the wait ends.
		defer fullSize().Give(bytes)
	}
	if decoding.Boxes, decoding.Depth = true, 0; depth > 1 {
		decoding.Depth = depth
	}
	plan, err := transform.Compile(steps, decoding)
	if err != nil {
		return err
	}
	job := transform.Job{Sample: &s.Sample, Seed: mix.Pair(seed, xxh3.Hash(s.Key))}
	for i := range plan.Partners() {
		partner := options.newSample()
		if err := partner.Read(records[(i+1)%len(records)]); err != nil {
			return err
		}
		job.Partners = append(job.Partners, transform.Job{Sample: &partner.Sample})
	}
	if err := plan.NewWorker().Run(&job); err != nil {
		return err
	}
	if channels := len(job.Out.Uint8) / (depth * job.Size.X * job.Size.Y); channels != 1 && channels != 3 {
		return errors.New("a preview shows only 8-bit gray or RGB: end the transform with one window, or with three")
	}
	if t.slice = busiestSlice(sample.First[*sample.Objects](&s.Sample), depth); !reduced {
		size = job.Size
	}
	if t.Detail += fmt.Sprintf(", %dx%d", size.X, size.Y); depth > 1 {
		t.Detail += fmt.Sprintf(", slice %d of %d", t.slice+1, depth)
	}
	shown, filter := shownSize(size, options.Size)
	t.Image = imaging.Resize(toImage(sliceOf(job.Out.Uint8, t.slice, depth), job.Size), shown.X, shown.Y, filter)
	if mask := sliceOf(job.Mask.Float32, t.slice, depth); len(mask) > 0 {
		t.tint(job.Size.X, job.Size.Y, 0, func(x, y int) int64 { return int64(math.Ceil(float64(mask[y*job.Size.X+x]))) })
	}
	for field, value := range s.Spec.With(&s.Sample) {
		if drawer, ok := value.(sample.Drawer); ok {
			err = cmp.Or(err, drawer.Draw(field, t))
		}
	}
	return err
}

// reduce adds a resize to twice the shown size, so that a large JPEG is decoded at a reduced
// scale. It does so only if the steps merely convert colours, since other steps depend on the size.
func reduce(steps transform.Pipeline, stored image.Point, size int) (_ transform.Pipeline, reduced bool) {
	seesPixels := func(step transform.Step) bool {
		name, _, _ := strings.Cut(step.String(), "=")
		return name != "gray" && name != "rgb" && name != "background"
	}
	shown, _ := shownSize(stored, size)
	if stored.X < 4*shown.X || stored.Y < 4*shown.Y || slices.ContainsFunc(steps, seesPixels) {
		return steps, false
	}
	return append(slices.Clip(steps), transform.Resize(2*shown.X, 2*shown.Y, transform.Bilinear)), true
}

// shownSize gives a wide image the area of a photo that is size pixels high. It enlarges
// only by whole factors and with no smoothing, so that each pixel shows as it is.
func shownSize(of image.Point, size int) (image.Point, imaging.ResampleFilter) {
	const photo = 4.0 / 3
	width, height, filter := float64(of.X), float64(of.Y), imaging.Linear
	factor := min(float64(size)*math.Sqrt(photo/width/height), sheetWidth/max(width, height))
	if height <= 2*width {
		factor = min(factor, float64(size)/height)
	}
	if factor >= 1 {
		factor, filter = math.Floor(factor), imaging.NearestNeighbor
	}
	return image.Pt(max(int(math.Round(width*factor)), 1), max(int(math.Round(height*factor)), 1)), filter
}

// busiestSlice returns the slice that has the most boxes, or else the middle one.
func busiestSlice(objects *sample.Objects, depth int) int {
	shown, boxes := depth/2, make([]int, depth)
	for i := 0; objects != nil && i < len(objects.Boxes); i++ {
		slice := objects.Boxes[i].Slice
		if boxes[slice]++; boxes[slice] > boxes[shown] {
			shown = slice
		}
	}
	return shown
}

func sliceOf[T any](volume []T, slice, depth int) []T {
	return volume[slice*len(volume)/depth : (slice+1)*len(volume)/depth]
}

// toImage takes gray or RGB levels.
func toImage(levels []uint8, size image.Point) *image.NRGBA {
	img, channels := image.NewNRGBA(image.Rectangle{Max: size}), len(levels)/(size.X*size.Y)
	for i := range size.X * size.Y {
		from, to := levels[i*channels:], img.Pix[4*i:]
		to[0], to[1], to[2], to[3] = from[0], from[channels/2], from[channels-1], 255
	}
	return img
}
