// Package likeness finds pictures that are edits of one another: resized, recompressed,
// brightened, mirrored or slightly cropped.
//
//	picture ─► Print: hash ──────► sorted in many ways ─► candidates ─┐
//	                  thumbnail ─► aligned and compared ◄─────────────┘ ─► groups
//
// A [Viewer] makes prints and a [Finder] groups them. Time is linear in their number, and they wait on disk.
package likeness

import (
	"image"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/sample"
)

const (
	thumbArea        = 2048   // The most pixels of a thumbnail.
	leastDecoded     = 1400   // A JPEG is decoded at the smallest scale that leaves so many pixels.
	minSide, maxSide = 8, 256 // Of a thumbnail.
	blankRange       = 6      // The most levels between the darkest and brightest pixel of a blank thumbnail.
)

// Print is what is kept of a picture to compare it by.
type Print struct {
	hash hash
	thumbnail
}

// subject is what a picture seems to show. The later ones differ in finer points, so their copies must agree more closely.
type subject uint8

const (
	scene subject = iota
	line          // It has the shape of a captcha or a line of text.
	glyph         // It is small and mostly background, as a digit is.
)

func isLine(h *codec.Header) bool {
	return h.Width > 4*h.Height || h.Width >= 2*h.Height && h.Height <= 128
}

func (v *Viewer) subject() subject {
	switch {
	case isLine(&v.Header):
		return line
	case v.Header.Width*v.Header.Height <= 64*64 && v.Shades.mostlyOne():
		return glyph
	}
	return scene
}

// thumbnail is a small gray picture that has about the shape of its original.
type thumbnail struct {
	width, height uint16
	subject       subject
	text          uint32 // A hash of the sample's text label, or 0.
	pix           [thumbArea]uint8
}

func (t *thumbnail) image() pixel.Image {
	width, height := int(t.width), int(t.height)
	return pixel.Image{Width: width, Height: height, Channels: 1, Stride: width, Uint8: t.pix[:width*height]}
}

// Viewer decodes samples' pictures at a small size, on one goroutine. The zero value is ready.
// Decoding claims memory that others may wait for, so Close must soon follow each sample.
type Viewer struct {
	Decoder codec.Decoder
	// Header describes the open picture, and File is its file.
	Header codec.Header
	File   []byte
	// Color has the latest decoded pixels, in one channel if the file is gray. Gray always has one.
	Color, Gray pixel.Image
	// Shrink is the factor by which they are smaller than the picture.
	Shrink int
	// Shades counts the levels in the latest print's thumbnail.
	Shades Shades

	claim        budget.Claim
	resizer      kernel.Resizer
	gray, square pixel.Image
}

// Open turns to a checked image or, in a volume, to the middle slice of those that are not blank.
func (v *Viewer) Open(picture *sample.Image) error {
	files, err := picture.Encoded()
	if err != nil {
		return err
	}
	if len(files) > 1 {
		files = slices.DeleteFunc(slices.Clone(files), func(file []byte) bool { return len(file) == 0 })
	}
	if v.File, v.Shrink = nil, 0; len(files) > 0 {
		v.File = files[len(files)/2]
	}
	v.Header, err = codec.ReadHeader(v.File)
	return err
}

// Decode sets Color and Gray, at the smallest scale that the file allows and that has at least area pixels.
func (v *Viewer) Decode(area int) error {
	shrink := 1
	for v.Header.Shrinkable && shrink < 8 && v.Header.Width*v.Header.Height/(4*shrink*shrink) >= area {
		shrink *= 2
	}
	if shrink == v.Shrink {
		return nil
	}
	size, _ := v.Header.Shrunk(shrink)
	v.claim.Need(v.Header.Memory(size))
	if err := v.Decoder.Decode(&codec.Job{Data: v.File, Shrink: shrink, Gray: v.Header.Gray, Out: &v.Color}); err != nil {
		return err
	}
	if v.Shrink, v.Gray = shrink, v.Color; !v.Header.Gray {
		kernel.EachRun(&v.gray, &v.Color, 1, pixel.RGBToGray[uint8])
		v.Gray = v.gray
	}
	return nil
}

// Close ends the use of a picture's pixels. The Viewer can be used again.
func (v *Viewer) Close() {
	v.claim.End(func() { *v = Viewer{Decoder: codec.Decoder{MaxPixels: v.Decoder.MaxPixels}, claim: v.claim} })
}

// Fit returns the size that has the picture's shape and at most area pixels, and is no larger than the decoded one.
func (v *Viewer) Fit(area int) image.Point {
	scale := min(1, math.Sqrt(float64(area)/float64(v.Gray.Width*v.Gray.Height)))
	return image.Pt(max(1, int(scale*float64(v.Gray.Width))), max(1, int(scale*float64(v.Gray.Height))))
}

// Resize makes dst a copy of Color or Gray with the given size.
func (v *Viewer) Resize(dst, decoded *pixel.Image, size image.Point) {
	// The last row and column of a reduced decode may reach past the picture.
	_, origin := v.Header.Shrunk(v.Shrink)
	axis := func(source, origin, length, size int) kernel.Axis {
		return kernel.Axis{Source: source, Start: float64(-origin) / float64(v.Shrink), Length: float64(length) / float64(v.Shrink), Size: size, To: size}
	}
	resizeAlong(&v.resizer, dst, decoded, axis(decoded.Width, origin.X, v.Header.Width, size.X), axis(decoded.Height, origin.Y, v.Header.Height, size.Y))
}

// Print opens and decodes the first image of a checked sample, which must have one, and fills in its print.
func (v *Viewer) Print(spec sample.Spec, s *sample.Sample, p *Print) error {
	if err := v.Open(sample.First[*sample.Image](s)); err != nil {
		return err
	}
	area := leastDecoded
	if isLine(&v.Header) { // Thin strokes look different at each reduced scale.
		area *= 16
	}
	if err := v.Decode(area); err != nil {
		return err
	}
	size := v.Fit(thumbArea)
	size.X = min(max(size.X, minSide), maxSide)
	size.Y = min(max(size.Y, minSide), thumbArea/size.X)
	p.width, p.height, p.text = uint16(size.X), uint16(size.Y), 0
	v.Resize(&v.square, &v.Gray, size)
	copy(p.pix[:], v.square.Uint8)
	thumb := p.image()
	v.Shades.count(&thumb)
	p.subject = v.subject()
	if text, ok := spec.Get(s, sample.Label).(*sample.Text); ok {
		p.text = uint32(xxh3.Hash(text.Value)) | 1
	}
	if p.hash = (hash{}); !v.Shades.Blank() {
		resize(&v.resizer, &v.square, &thumb, image.Pt(hashSide, hashSide))
		p.hash = hashOf(v.square.Uint8)
	}
	return nil
}

func resize(r *kernel.Resizer, dst, src *pixel.Image, size image.Point) {
	axis := func(from, to int) kernel.Axis {
		return kernel.Axis{Source: from, Length: float64(from), Size: to, To: to}
	}
	resizeAlong(r, dst, src, axis(src.Width, size.X), axis(src.Height, size.Y))
}

func resizeAlong(r *kernel.Resizer, dst, src *pixel.Image, x, y kernel.Axis) {
	var reach image.Rectangle
	reach.Min.X, reach.Max.X = x.Reach()
	reach.Min.Y, reach.Max.Y = y.Reach()
	part := src.View(reach)
	r.Start(&part, x, y)
	dst.Reset(x.Size, y.Size, src.Channels)
	for row := range y.Size {
		copy(dst.Row(row), r.Row(row))
	}
}
