package dicom

import (
	"encoding/binary"
	"image/color"

	"github.com/tfshard/tfshard/internal/pixel"
)

// A Decoder decodes files on one goroutine, and reuses its memory. The zero
// value is ready.
type Decoder struct {
	bytes []byte
	image pixel.Image
}

// Check returns the error that Decode would.
func (d *Decoder) Check(f *File) error {
	_, err := d.samples(f)
	return err
}

// Decode returns the image of a file, which stays valid until the next call. A
// gray file gives rescaled Float32 values, and a colour file 8- or 16-bit RGB.
func (d *Decoder) Decode(f *File) (pixel.Image, error) {
	samples, err := d.samples(f)
	switch {
	case err != nil:
		return pixel.Image{}, err
	case f.Channels == 1:
		pixel.Reset[float32](&d.image, f.Width, f.Height, 1)
		f.rescale(d.image.Float32, samples)
	case f.Bits == 8:
		interleave[uint8](&d.image, f, samples)
	default:
		interleave[uint16](&d.image, f, samples)
	}
	if f.photometric == "YBR_FULL" {
		for p := d.image.Uint8; len(p) > 0; p = p[3:] {
			p[0], p[1], p[2] = color.YCbCrToRGB(p[0], p[1], p[2])
		}
	}
	return d.image, nil
}

// samples returns the bytes of the samples, each little-endian.
func (d *Decoder) samples(f *File) ([]byte, error) {
	if f.runLength {
		return d.expand(f)
	}
	stored, unit := f.pixels.value, f.Bits/8
	if unit == 1 && string(f.pixels.vr[:]) == "OW" {
		unit = 2 // Pairs of samples are stored as words.
	}
	if f.order == binary.LittleEndian {
		return stored, nil
	}
	d.bytes = append(d.bytes[:0], stored...)
	for i := range len(stored) / unit * unit {
		d.bytes[i] = stored[i^(unit-1)]
	}
	return d.bytes, nil
}

// sampleAt returns sample i, of the given size in bytes.
func sampleAt(samples []byte, i, size int) uint32 {
	switch size {
	case 1:
		return uint32(samples[i])
	case 2:
		return uint32(binary.LittleEndian.Uint16(samples[2*i:]))
	}
	return binary.LittleEndian.Uint32(samples[4*i:])
}

// rescale turns gray samples into the values that they measure. The bits above
// the stored ones may hold anything.
func (f *File) rescale(dst []float32, samples []byte) {
	size, slope, intercept := f.Bits/8, f.slope, f.intercept
	mask, sign := int64(1)<<f.storedBits-1, int64(0)
	if f.signed {
		sign = 1 << (f.storedBits - 1)
	}
	for i := range dst {
		v := int64(sampleAt(samples, i, size))&mask ^ sign - sign
		dst[i] = float32(float64(float64(v)*slope) + intercept) // The conversion forbids a fused multiply-add.
	}
}

// interleave sets dst to colour samples, with their stored bits moved to the top.
func interleave[T pixel.Integer](dst *pixel.Image, f *File, samples []byte) {
	pixel.Reset[T](dst, f.Width, f.Height, 3)
	pixels, pixelStep, channelStep := f.Width*f.Height, 3, 1
	if f.planar && !f.runLength {
		pixelStep, channelStep = 1, pixels
	}
	out, size, unused := pixel.Samples[T](dst), f.Bits/8, f.Bits-f.storedBits
	for c := range 3 {
		for i := range pixels {
			out[3*i+c] = T(sampleAt(samples, i*pixelStep+c*channelStep, size) << unused)
		}
	}
}
