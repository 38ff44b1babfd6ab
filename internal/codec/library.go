package codec

import (
	"image"
	"image/color"
	"image/draw"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// rasterByLibrary returns a part of an image for which tfshard has no decoder of its own.
func rasterByLibrary(decode func() (image.Image, error), h *Header, part image.Rectangle) (r pixel.Raster, err error) {
	defer survive(&err)
	img, err := decode()
	if err == nil {
		r = rasterOf(img, image.Rectangle{Max: image.Pt(h.StoredSize())})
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
		case *image.RGBA: // These are opaque, since the TIFF library is told that all alpha is straight.
			return pixel.Raster{Image: bytesOf(img.Pix, img.Stride, 4)}
		case *image.Gray16:
			return widen(bytesOf(img.Pix, img.Stride, 1))
		case *image.NRGBA64:
			return widen(bytesOf(img.Pix, img.Stride, 4))
		case *image.RGBA64:
			return widen(bytesOf(img.Pix, img.Stride, 4))
		}
	}
	drawn := image.NewNRGBA(canvas)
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
