package handover

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/sample"
)

// value is what Python gave for one field: an array, a list of strings, or named parts. The zero value is an empty list.
type value struct {
	Type     string // Of an array: uint8, uint16, int64 or float32. Otherwise bytes or parts.
	Shape    []int
	From, To int // The attachments that hold the array, or a string each.
	Parts    map[string]value
}

var elementSizes = map[string]float64{"uint8": 1, "uint16": 2, "int64": 8, "float32": 4}

// fits reports whether the attachments hold what the value describes.
func (v value) fits(attachments [][]byte) bool {
	for _, part := range v.Parts {
		if !part.fits(attachments) {
			return false
		}
	}
	size, isArray := elementSizes[v.Type]
	for _, length := range v.Shape {
		size *= float64(length)
	}
	return 0 <= v.From && v.From <= v.To && v.To <= len(attachments) && !slices.ContainsFunc(v.Shape, func(length int) bool { return length < 0 }) &&
		(!isArray || v.From < v.To && size == float64(len(attachments[v.From])))
}

// converter turns the values of a request into those of a sample.
type converter struct {
	attachments [][]byte
	image       *sample.Image // The sample's first.
	encoder     codec.Encoder
}

func (c *converter) convert(f *sample.Field, into sample.Value, v value) (err error) {
	switch into := into.(type) {
	case *sample.Image:
		c.image = cmp.Or(c.image, into)
		into.Files, err = c.files(v)
	case *sample.Mask:
		into.File, err = only(c.masks(v, f.Wide))
	case *sample.Target:
		into.File, err = only(c.files(v))
	case *sample.Objects:
		err = c.objects(f, into, v)
	case *sample.Class:
		if into.ID = -1; v.Type == "bytes" {
			into.Name, err = only(c.names(v))
		} else if v.Type != "" {
			into.ID, err = only(numbers[int64](c, v))
		}
	case *sample.Classes:
		if v.Type == "bytes" {
			into.Names, err = c.names(v)
		} else {
			into.IDs, err = numbers[int64](c, v)
		}
	case *sample.Text:
		if v.Type != "" {
			into.Value, err = only(c.strings(v))
		}
	case *sample.Texts:
		into.Values, err = c.strings(v)
	case *sample.Bytes:
		into.Values, err = c.strings(v)
	case *sample.Ints:
		into.Values, err = numbers[int64](c, v)
	case *sample.Floats:
		into.Values, err = numbers[float32](c, v)
	default:
		err = fmt.Errorf("the kind %s cannot be written from Python", f.Kind)
	}
	return err
}

func only[T any](values []T, err error) (one T, _ error) {
	if err != nil || len(values) != 1 {
		return one, cmp.Or(err, fmt.Errorf("it has %d values, and needs one", len(values)))
	}
	return values[0], nil
}

func (c *converter) strings(v value) ([][]byte, error) {
	if v.Type != "bytes" && v.Type != "" {
		return nil, fmt.Errorf("it needs str or bytes, and has %s", v.Type)
	}
	return c.attachments[v.From:v.To], nil
}

func (c *converter) names(v value) ([][]byte, error) {
	names, err := c.strings(v)
	if slices.ContainsFunc(names, func(name []byte) bool { return len(name) == 0 }) {
		err = errors.New("the name of a class is empty")
	}
	return names, err
}

// numbers widens whole numbers to floats, and never rounds floats to whole numbers.
func numbers[T int64 | float32](c *converter, v value) ([]T, error) {
	switch _, whole := any(T(0)).(int64); {
	case v.Type == "" || slices.Contains(v.Shape, 0):
		return nil, nil
	case v.Type == "uint8":
		return widen[uint8, T](c.attachments[v.From]), nil
	case v.Type == "uint16":
		return widen[uint16, T](c.attachments[v.From]), nil
	case v.Type == "int64":
		return widen[int64, T](c.attachments[v.From]), nil
	case whole:
		return nil, fmt.Errorf("it needs whole numbers, and has %s", v.Type)
	case v.Type == "float32":
		return widen[float32, T](c.attachments[v.From]), nil
	}
	return nil, fmt.Errorf("it needs numbers, and has %s", v.Type)
}

func widen[From uint8 | uint16 | int64 | float32, To int64 | float32](data []byte) (numbers []To) {
	for _, x := range sample.Elements[From](&sample.Array{Data: data}) {
		numbers = append(numbers, To(x))
	}
	return numbers
}

// masks returns a PNG for each mask of ids. It narrows int64, in which NumPy and PyTorch often hold them.
func (c *converter) masks(v value, wide bool) ([][]byte, error) {
	if v.Type != "int64" {
		return c.files(v)
	}
	limit, narrow := int64(math.MaxUint8), []byte{}
	if v.Type = "uint8"; wide {
		limit, v.Type = math.MaxUint16, "uint16"
	}
	for _, id := range sample.Elements[int64](&sample.Array{Data: c.attachments[v.From]}) {
		if id < 0 || id > limit {
			return nil, fmt.Errorf("its mask has the id %d, and the field holds those from 0 to %d", id, limit)
		}
		if wide {
			narrow = binary.NativeEndian.AppendUint16(narrow, uint16(id))
		} else {
			narrow = append(narrow, byte(id))
		}
	}
	v.From, c.attachments = len(c.attachments), append(c.attachments, narrow)
	return c.files(v)
}

// files returns encoded images as they are, and pixels as a PNG for each slice.
func (c *converter) files(v value) ([][]byte, error) {
	shape := v.Shape
	if v.Type == "bytes" || v.Type == "" {
		return c.strings(v)
	} else if len(shape) == 2 {
		shape = []int{shape[0], shape[1], 1}
	}
	if len(shape) == 3 {
		shape = append([]int{1}, shape...)
	}
	if v.Type != "uint8" && v.Type != "uint16" || len(shape) != 4 || shape[3] > 4 || slices.Contains(shape, 0) {
		return nil, fmt.Errorf("pixels must be uint8 or uint16, as height, width and up to 4 channels, and these are %s of the shape %v", v.Type, v.Shape)
	}
	var files [][]byte
	data := c.attachments[v.From]
	for slice := range slices.Chunk(data, len(data)/shape[0]) {
		pixels := sample.Pixels{Height: shape[1], Width: shape[2], Channels: shape[3], Stride: shape[2] * shape[3], Uint8: slice}
		if v.Type == "uint16" {
			pixels.Uint8, pixels.Uint16 = nil, sample.Elements[uint16](&sample.Array{Data: slice})
		}
		file, err := c.encoder.Append(nil, &pixels, codec.PNG, 0)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}
