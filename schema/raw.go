package schema

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
)

// Raw describes an image that is stored as an array of pixels: bytes, integers from
// 0 to 255, or floats from 0 to 1, which are rounded to 8 bits. Its 1 to 4 channels
// follow from its length. One of the three ways to give its size must be set.
type Raw struct {
	Width, Height int
	// WidthFeature and HeightFeature each hold one integer.
	WidthFeature, HeightFeature string
	// ShapeFeature holds the array's two or three dimensions.
	ShapeFeature string
	// Planar means channels, rows, columns. Otherwise channels come last.
	Planar bool
}

// Set reads "28x28", "WIDTH-FEATURE,HEIGHT-FEATURE" or "SHAPE-FEATURE". Any of them may end in ":chw".
func (r *Raw) Set(text string) error {
	*r = Raw{}
	text, r.Planar = strings.CutSuffix(strings.TrimSuffix(text, ":hwc"), ":chw")
	if width, height, ok := strings.Cut(text, ","); ok && width != "" && height != "" {
		r.WidthFeature, r.HeightFeature = strings.TrimSpace(width), strings.TrimSpace(height)
		return nil
	}
	if strings.Trim(text, "0123456789xX,") != "" {
		r.ShapeFeature = text
		return nil
	}
	width, height, ok := strings.Cut(strings.ToLower(text), "x")
	if !ok {
		height = width
	}
	r.Width, _ = strconv.Atoi(width)
	r.Height, _ = strconv.Atoi(height)
	if r.Width < 1 || r.Height < 1 {
		return errors.New("write WIDTHxHEIGHT, the names of a width and a height feature with a comma between, or the name of a shape feature")
	}
	return nil
}

// load gives an image its pixels, in memory that it keeps from one record to the next.
func (r Raw) load(f *sample.Field, example *proto.View, value sample.Value, _ *sample.Image) error {
	image := value.(*sample.Image)
	image.Files, image.Pixels = image.Files[:0], slices.Grow(image.Pixels[:0], 1)[:1]
	memory := rawMemory.Get().(*scratch)
	defer rawMemory.Put(memory)
	width, height, err := r.size(example, memory)
	if err != nil {
		return err
	}
	levels, err := readLevels(example.Get(f.Name), memory)
	if err != nil {
		return fmt.Errorf("feature %q %w", f.Name, err)
	}
	count := int64(len(levels))
	if width < 1 || height < 1 || width > count || height > count || count%(width*height) != 0 || count/(width*height) > 4 {
		return fmt.Errorf("feature %q has %d values, which are not 1 to 4 channels of %dx%d pixels", f.Name, count, width, height)
	}
	pixels := &image.Pixels[0]
	pixels.Reset(int(width), int(height), int(count/(width*height)))
	if !r.Planar {
		copy(pixels.Uint8, levels)
		return nil
	}
	for channel := range pixels.Channels {
		for i, level := range levels[channel*pixels.Width*pixels.Height:][:pixels.Width*pixels.Height] {
			pixels.Uint8[i*pixels.Channels+channel] = level
		}
	}
	return nil
}

// scratch is memory for turning a record's numbers into bytes.
type scratch struct {
	floats []float32
	ints   []int64
	levels []byte
}

var rawMemory = sync.Pool{New: func() any { return new(scratch) }}

func (r Raw) size(example *proto.View, memory *scratch) (width, height int64, err error) {
	switch {
	case r.ShapeFeature != "":
		memory.ints = example.Get(r.ShapeFeature).AppendInts(memory.ints[:0])
		return r.sizeOfShape(memory.ints)
	case r.WidthFeature != "":
		width, hasWidth := example.Get(r.WidthFeature).Int()
		height, hasHeight := example.Get(r.HeightFeature).Int()
		if !hasWidth || !hasHeight {
			return 0, 0, fmt.Errorf("features %q and %q must each hold one integer", r.WidthFeature, r.HeightFeature)
		}
		return width, height, nil
	}
	return int64(r.Width), int64(r.Height), nil
}

func (r Raw) sizeOfShape(shape []int64) (width, height int64, err error) {
	switch {
	case len(shape) == 2, len(shape) == 3 && !r.Planar && shape[2] <= 4:
		return shape[1], shape[0], nil
	case len(shape) == 3 && r.Planar && shape[0] <= 4:
		return shape[2], shape[1], nil
	case len(shape) == 3 && shape[0] <= 4:
		return 0, 0, fmt.Errorf("the shape %v has its channels first: write %s:chw", shape, r.ShapeFeature)
	}
	return 0, 0, fmt.Errorf("feature %q holds %v, which is not the shape of an image", r.ShapeFeature, shape[:min(len(shape), 5)])
}

// readLevels returns a feature's values as bytes.
func readLevels(value proto.Value, memory *scratch) ([]byte, error) {
	if levels, ok := value.Bytes(); ok {
		return levels, nil
	}
	memory.levels = memory.levels[:0]
	memory.ints, memory.floats = value.AppendInts(memory.ints[:0]), value.AppendFloats(memory.floats[:0])
	for _, level := range memory.ints {
		if level < 0 || level > 255 {
			return nil, fmt.Errorf("holds %d, and integer pixels run from 0 to 255", level)
		}
		memory.levels = append(memory.levels, byte(level))
	}
	for _, unit := range memory.floats {
		if inRange := unit >= 0 && unit <= 1; !inRange {
			return nil, fmt.Errorf("holds %v, and float pixels run from 0 to 1", unit)
		}
		memory.levels = append(memory.levels, byte(math.Round(float64(unit)*255)))
	}
	if len(memory.levels) == 0 {
		return nil, errors.New("holds no array of pixels")
	}
	return memory.levels, nil
}
