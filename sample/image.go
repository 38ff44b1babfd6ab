package sample

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/proto"
)

// Pixels is a grid with interleaved channels. Row y starts at y·Stride in
// whichever of its Uint8, Uint16 and Float32 slices is not empty.
type Pixels = pixel.Image

// Image is one picture, or the slices of a volume in order. It has Files or else Pixels.
type Image struct {
	// Files are encoded as JPEG, PNG or the like. An empty one is a blank slice of a volume.
	Files [][]byte
	// Pixels are 8-bit gray, gray and alpha, RGB or RGBA. They are stored as PNG.
	Pixels []Pixels

	encoder *codec.Encoder
	encoded [][]byte
}

// NewImage returns a copy of a picture of Go's image package. A 16-bit picture keeps its depth, as a PNG file.
func NewImage(picture image.Image) *Image {
	switch picture.(type) {
	case *image.Gray16, *image.RGBA64, *image.NRGBA64:
		var file bytes.Buffer
		if png.Encode(&file, picture) == nil { // Only an empty picture fails, which Check reports.
			return &Image{Files: [][]byte{file.Bytes()}}
		}
	}
	bounds := picture.Bounds()
	pixels := Pixels{Width: bounds.Dx(), Height: bounds.Dy()}
	if _, isGray := picture.(*image.Gray); isGray {
		gray := image.NewGray(bounds)
		draw.Draw(gray, bounds, picture, bounds.Min, draw.Src)
		pixels.Channels, pixels.Stride, pixels.Uint8 = 1, gray.Stride, gray.Pix
	} else {
		colored := image.NewNRGBA(bounds)
		draw.Draw(colored, bounds, picture, bounds.Min, draw.Src)
		pixels.Channels, pixels.Stride, pixels.Uint8 = 4, colored.Stride, colored.Pix
	}
	return &Image{Pixels: []Pixels{pixels}}
}

// Kind returns "image".
func (*Image) Kind() string { return "image" }

// Slices returns the number of slices, blank ones included.
func (v *Image) Slices() int {
	if v == nil {
		return 0
	}
	return len(v.Files) + len(v.Pixels)
}

// Depth is [Image.Slices], except that a DICOM file counts once for each of its frames. It reads only headers.
func (v *Image) Depth() int {
	depth := len(v.Pixels)
	for _, file := range v.Files {
		header, _ := codec.ReadHeader(file)
		depth += max(header.Frames, 1)
	}
	return depth
}

func (v *Image) isBlank(slice int) bool { return slice < len(v.Files) && len(v.Files[slice]) == 0 }

// Size returns the upright size of the first slice that is not blank. It reads only a header.
func (v *Image) Size() (image.Point, error) {
	for slice := range v.Slices() {
		if !v.isBlank(slice) {
			return v.sizeOf(slice)
		}
	}
	return image.Point{}, errors.New("the sample has no image")
}

// Turn returns the map from the image as it is stored to the upright one, which differ by an EXIF orientation.
func (v *Image) Turn() (Map, error) {
	if v.Slices() != 1 || len(v.Files) == 0 {
		size, err := v.Size()
		return shift(size, image.Rectangle{Max: size}), err
	}
	header, err := codec.ReadHeader(v.Files[0])
	x, y := header.Turn()
	return Map{X: x, Y: y, From: image.Pt(header.StoredSize()), To: image.Pt(header.Width, header.Height)}, err
}

func (v *Image) sizeOf(slice int) (image.Point, error) {
	if len(v.Files) == 0 {
		return v.Pixels[slice].Bounds().Max, nil
	}
	header, err := codec.ReadHeader(v.Files[slice])
	return image.Pt(header.Width, header.Height), err
}

// SliceError is a fault in one slice of a volume.
type SliceError struct {
	Slice int
	Err   error
}

func (e *SliceError) Error() string { return fmt.Sprintf("slice %d: %v", e.Slice, e.Err) }

func (e *SliceError) Unwrap() error { return e.Err }

// Check proves that every slice decodes, and that all have one size.
func (v *Image) Check(_ *Field, c *Checker) error {
	if len(v.Files) > 0 && len(v.Pixels) > 0 {
		return errors.New("its image has both files and pixels")
	} else if v.Slices() == 1 {
		return v.checkSlice(0, c)
	}
	size, err := v.Size()
	for slice := range v.Slices() {
		if v.isBlank(slice) {
			continue
		}
		own, err := v.sizeOf(slice)
		if err == nil && own != size {
			err = fmt.Errorf("it has %dx%d pixels, and the slices before it have %dx%d", own.X, own.Y, size.X, size.Y)
		}
		if err = cmp.Or(err, v.checkSlice(slice, c)); err != nil {
			return &SliceError{slice, err}
		}
	}
	return err
}

func (v *Image) checkSlice(slice int, c *Checker) error {
	if len(v.Files) > 0 {
		return c.checkFile(v.Files[slice], v)
	}
	m := &v.Pixels[slice]
	if limit := cmp.Or(c.MaxPixels, codec.DefaultMaxPixels); m.Width < 1 || m.Height < 1 || m.Width > limit/m.Height {
		return fmt.Errorf("its image has %dx%d pixels, and may have from 1 to %d", m.Width, m.Height, limit)
	}
	if row := m.Width * m.Channels; m.Channels < 1 || m.Channels > 4 || m.Stride < row || len(m.Uint8) < row || (len(m.Uint8)-row)/m.Stride < m.Height-1 {
		return fmt.Errorf("its %d bytes are not %d rows of %d pixels with 1 to 4 channels, %d bytes apart", len(m.Uint8), m.Height, m.Width, m.Stride)
	}
	return nil
}

// Encoded returns the Files, or the Pixels as PNG files that are valid until the next call.
func (v *Image) Encoded() (_ [][]byte, err error) {
	if len(v.Pixels) == 0 {
		return v.Files, nil
	}
	if v.encoder == nil {
		v.encoder = new(codec.Encoder)
	}
	v.encoded = slices.Grow(v.encoded[:0], len(v.Pixels))[:len(v.Pixels)]
	for i := 0; i < len(v.Pixels) && err == nil; i++ {
		v.encoded[i], err = v.encoder.Append(v.encoded[i][:0], &v.Pixels[i], codec.PNG, 0)
	}
	return v.encoded, err
}

// Store writes a file for each slice.
func (v *Image) Store(f *Field, example *proto.Builder) error {
	files, err := v.Encoded()
	example.Bytes(f.Name, files...)
	return err
}

// Load sets Files.
func (v *Image) Load(f *Field, example *proto.View) error {
	if v.Files, v.Pixels = example.Get(f.Name).AppendBytes(v.Files[:0]), v.Pixels[:0]; len(v.Files) == 0 {
		return fmt.Errorf("feature %q holds no image", f.Name)
	}
	return nil
}

// Collate adds nothing, since the pipeline writes the pixels straight into the batch.
func (*Image) Collate(*Field, *Collator) error { return nil }

// List implements [Flat], for an image that has Files.
func (v *Image) List() List { return List{Kind: proto.Bytes, Bytes: v.Files} }
