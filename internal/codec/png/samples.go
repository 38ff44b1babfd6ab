package png

import (
	"encoding/binary"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// unpack returns unfiltered rows as an image with one element a sample.
func (d *Decoder) unpack(h *Header, rows plainRows, width, height int) pixel.Image {
	switch h.Depth {
	case 8:
		return pixel.Image{Width: width, Height: height, Channels: h.channels(), Stride: rows.stride, Uint8: rows.data[:(height-1)*rows.stride+rows.length]}
	case 16:
		pixel.Reset[uint16](&d.unpacked, width, height, h.channels())
		for y := range height {
			pixel.FromBigEndian(pixel.Row[uint16](&d.unpacked, y), rows.row(y))
		}
	default:
		d.unpacked.Reset(width, height, 1)
		for y := range height {
			pixel.Unpack(d.unpacked.Row(y), rows.row(y), h.Depth)
		}
	}
	return d.unpacked
}

// color adds what the PLTE and tRNS chunks say to an image. As in viewers, a
// tRNS chunk that does not suit the colour type is ignored.
func (d *Decoder) color(f *file, img pixel.Image) pixel.Raster {
	var key []uint16 // The transparent colour.
	var room [3]uint16
	if f.colorType&(hasPalette|hasAlpha) == 0 && len(f.transparency) == 2*img.Channels {
		key = room[:img.Channels]
		for c := range key {
			key[c] = binary.BigEndian.Uint16(f.transparency[2*c:]) & (1<<f.Depth - 1)
		}
	}
	switch {
	case f.colorType&hasPalette != 0:
		return pixel.Raster{Image: img, Palette: d.storedPalette(f)}
	case f.Depth < 8:
		return pixel.Raster{Image: img, Palette: d.grayPalette(f.Depth, key)}
	case key == nil:
		return pixel.Raster{Image: img}
	case f.Depth == 8:
		addAlpha[uint8](&d.keyed, &img, key)
	default:
		addAlpha[uint16](&d.keyed, &img, key)
	}
	return pixel.Raster{Image: d.keyed}
}

func (d *Decoder) storedPalette(f *file) []uint8 {
	palette := d.palette[:0]
	for i := range len(f.palette) / 3 {
		alpha := uint8(255)
		if i < len(f.transparency) {
			alpha = f.transparency[i]
		}
		palette = append(palette, f.palette[3*i], f.palette[3*i+1], f.palette[3*i+2], alpha)
	}
	return palette
}

func (d *Decoder) grayPalette(depth int, key []uint16) []uint8 {
	palette, white := d.palette[:0], 1<<depth-1
	for i := range white + 1 {
		gray := uint8(i * 255 / white)
		palette = append(palette, gray, gray, gray, 255)
	}
	if key != nil {
		palette[4*key[0]+3] = 0
	}
	return palette
}

// addAlpha sets dst to src with one more channel, which is 0 where the colour is key.
func addAlpha[T pixel.Integer](dst, src *pixel.Image, key []uint16) {
	n := src.Channels
	pixel.Reset[T](dst, src.Width, src.Height, n+1)
	for y := range src.Height {
		from, to := pixel.Row[T](src, y), pixel.Row[T](dst, y)
		for ; len(from) > 0; from, to = from[n:], to[n+1:] {
			to[n] = 0
			for c, v := range from[:n] {
				if to[c] = v; uint16(v) != key[c] {
					to[n] = ^T(0)
				}
			}
		}
	}
}
