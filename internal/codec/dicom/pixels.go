package dicom

import (
	"encoding/binary"
	"image/color"
	"math"

	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A Decoder decodes files on one goroutine, and reuses its memory. The zero
// value is ready.
type Decoder struct {
	file    *File
	samples []byte // Each is little-endian.
	bytes   []byte // The memory of samples that the file does not hold in that form.
}

// Open makes f the file that the other methods read, and finds any damage to its pixels.
func (d *Decoder) Open(f *File) (err error) {
	d.file = f
	d.samples, err = d.littleEndian(f)
	return err
}

// Values fills dst with the rescaled values of a gray file, from the pixel (x, y) on.
func (d *Decoder) Values(dst []float32, x, y int) {
	f := d.file
	if f.pixels.tag == tagFloatPixelData {
		row := d.samples[4*(y*f.Width+x):]
		for i := range dst {
			dst[i] = float32(float64(math.Float32frombits(binary.LittleEndian.Uint32(row[4*i:])))*f.slope + f.intercept)
		}
		return
	}
	rescale := pixel.Rescale{Size: f.Bits / 8, Bits: f.storedBits, Signed: f.signed, Slope: f.slope, Intercept: f.intercept}
	rescale.Apply(dst, d.samples[(y*f.Width+x)*rescale.Size:])
}

// Colors sets dst to the 8- or 16-bit RGB of a colour file.
func (d *Decoder) Colors(dst *pixel.Image) {
	if d.file.Bits == 8 {
		interleave[uint8](dst, d.file, d.samples)
	} else {
		interleave[uint16](dst, d.file, d.samples)
	}
	if d.file.photometric == "YBR_FULL" {
		for p := dst.Uint8; len(p) > 0; p = p[3:] {
			p[0], p[1], p[2] = color.YCbCrToRGB(p[0], p[1], p[2])
		}
	}
}

func (d *Decoder) littleEndian(f *File) ([]byte, error) {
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
			out[3*i+c] = T(pixel.SampleAt(samples, i*pixelStep+c*channelStep, size) << unused)
		}
	}
}
