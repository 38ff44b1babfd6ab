package codec

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// isRegistered reports whether Go's image package has a decoder for a file, in a format that has none here.
func isRegistered(head []byte) (found bool) {
	defer func() { found = recover() != nil || found }() // Only a decoder that took the file can panic.
	_, name, err := image.DecodeConfig(bytes.NewReader(head))
	isOwn := func(f Format) bool { return strings.EqualFold(name, f.String()) }
	return !errors.Is(err, image.ErrFormat) && !slices.ContainsFunc([]Format{JPEG, PNG, GIF, BMP, TIFF, WebP}, isOwn)
}

// registeredHeader reads a header with the decoder that is registered with Go's image package, if there is one.
func registeredHeader(format Format, data []byte) (Header, error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if errors.Is(err, image.ErrFormat) {
		return Header{}, format.Refusal()
	}
	model := config.ColorModel
	h := Header{Width: config.Width, Height: config.Height, Gray: model == color.GrayModel || model == color.Gray16Model, Deep: isDeep(model)}
	if format == AVIF {
		h.Orientation = avifOrientation(data)
	}
	return h, err
}

func isDeep(model color.Model) bool {
	return model == color.Gray16Model || model == color.RGBA64Model || model == color.NRGBA64Model
}

// rasterByLibrary returns a part of an image for which tfshard has no decoder of its own.
func rasterByLibrary(data []byte, h *Header, part image.Rectangle) (r pixel.Raster, err error) {
	defer survive(&err)
	var img image.Image
	canvas := image.Rectangle{Max: image.Pt(h.StoredSize())}
	if h.Format == GIF {
		img, err = decodeGIF(data)
	} else if img, _, err = image.Decode(bytes.NewReader(data)); err == nil {
		if canvas = canvas.Add(img.Bounds().Min); canvas != img.Bounds() {
			err = errors.New("the image has another size than its header states")
		} else if h.Format == AVIF {
			err = checkAVIF(data, img)
		}
	}
	if err == nil {
		r = rasterOf(img, canvas)
		r.Image = r.View(part)
	}
	return r, err
}

// rasterOf returns the samples of an image that a library decoded. What it
// leaves uncovered of the canvas is transparent.
func rasterOf(img image.Image, canvas image.Rectangle) pixel.Raster {
	bytesOf := func(pix []uint8, stride, channels int) pixel.Image {
		return pixel.Image{Width: canvas.Dx(), Height: canvas.Dy(), Channels: channels, Stride: stride, Uint8: pix}
	}
	if img.Bounds() == canvas {
		switch img := img.(type) {
		case *image.Gray:
			return pixel.Raster{Image: bytesOf(img.Pix, img.Stride, 1)}
		case *image.Paletted:
			return pixel.Raster{Image: bytesOf(img.Pix, img.Stride, 1), Palette: paletteOf(img.Palette)}
		case *image.NRGBA:
			return pixel.Raster{Image: bytesOf(img.Pix, img.Stride, 4)}
		case *image.RGBA:
			if img.Opaque() {
				return pixel.Raster{Image: bytesOf(img.Pix, img.Stride, 4)}
			}
		case *image.Gray16:
			return widen(bytesOf(img.Pix, img.Stride, 1))
		case *image.NRGBA64:
			return widen(bytesOf(img.Pix, img.Stride, 4))
		}
	}
	var drawn draw.Image
	if isDeep(img.ColorModel()) {
		drawn = image.NewNRGBA64(canvas)
	} else {
		drawn = image.NewNRGBA(canvas)
	}
	draw.Draw(drawn, img.Bounds(), img, img.Bounds().Min, draw.Src)
	return rasterOf(drawn, canvas)
}

// widen reads pairs of bytes as big-endian samples.
func widen(pairs pixel.Image) pixel.Raster {
	var r pixel.Raster
	pixel.Reset[uint16](&r.Image, pairs.Width, pairs.Height, pairs.Channels)
	for y := range r.Height {
		pixel.FromBigEndian(pixel.Row[uint16](&r.Image, y), pairs.Uint8[y*pairs.Stride:])
	}
	return r
}

func paletteOf(colors color.Palette) []uint8 {
	rgba := make([]uint8, 0, 4*len(colors))
	for _, c := range colors[:min(len(colors), 256)] {
		c := color.NRGBAModel.Convert(c).(color.NRGBA)
		rgba = append(rgba, c.R, c.G, c.B, c.A)
	}
	return rgba
}
