package dicom

import (
	"encoding/binary"
	"math"

	"github.com/tfshard/tfshard/internal/codec/jpeg"
	"github.com/tfshard/tfshard/internal/codec/jpegll"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// A Decoder decodes files on one goroutine, and reuses its memory. The zero value is ready.
type Decoder struct {
	file   *File
	frames [][]byte // The coded data of each, if the file is compressed.

	samples []byte        // Of the frame: gray or interleaved RGB, little-endian.
	layout  pixel.Rescale // Of the samples.
	banks   [2][]byte     // The memory of the samples, written in turn.

	jpeg     *jpeg.Decoder
	lossless *jpegll.Decoder
	embedded []byte
}

// Open makes a file the one that [Decoder.Seek] reads.
func (d *Decoder) Open(data []byte) (err error) {
	d.frames = d.frames[:0]
	if d.file, err = Parse(data); err == nil && d.file.coding != native {
		err = d.splitFrames()
	}
	return err
}

// Seek decodes the frame that the other methods read, and finds any damage to it.
func (d *Decoder) Seek(frame int) (err error) {
	f := d.file
	d.layout = pixel.Rescale{Size: f.bits / 8, Bits: f.storedBits, Signed: f.signed && f.channels == 1, Slope: 1}
	switch f.coding {
	case runLength:
		err = d.readRuns(d.frames[frame])
	case lossyJPEG:
		err = d.readLossyJPEG(d.frames[frame])
	case losslessJPEG:
		err = d.readLosslessJPEG(d.frames[frame])
	default:
		d.readNative(frame)
	}
	if err != nil {
		return err
	}
	if shift := f.highBit + 1 - f.storedBits; shift > 0 && f.highBit < f.bits && f.coding <= runLength && f.pixels.tag == tagPixelData {
		old, size := d.samples, d.layout.Size
		d.setSamples(len(old)/size, size, func(i int) uint32 { return pixel.SampleAt(old, i, size) >> shift })
	}
	switch tables := f.activeTables(); {
	case tables != nil:
		d.lookUp(tables)
	case f.isYBR() && f.coding != lossyJPEG:
		d.convertYBR()
	case f.Gray():
		r := f.rescales[min(1+frame, len(f.rescales)-1)]
		d.layout.Slope, d.layout.Intercept = r.slope, r.intercept
	}
	return nil
}

// lookUp replaces each sample by its entry in each table.
func (d *Decoder) lookUp(tables []table) {
	old, layout, spare := d.samples, d.layout, 32-d.layout.Bits
	d.layout = pixel.Rescale{Bits: tables[0].bits, Slope: 1}
	d.setSamples(len(old)/layout.Size*len(tables), (tables[0].bits+7)/8, func(i int) uint32 {
		top := pixel.SampleAt(old, i/len(tables), layout.Size) << spare
		value := int(top >> spare)
		if layout.Signed {
			value = int(int32(top) >> spare)
		}
		return uint32(tables[i%len(tables)].at(value, d.file.order))
	})
}

// convertYBR makes the samples RGB (PS3.3, C.7.6.3.1.2).
func (d *Decoder) convertYBR() {
	shade := func(v float64) uint8 { return uint8(min(max(v+0.5, 0), 255)) }
	old := d.samples
	for i, rgb := 0, d.rewrite(len(old)); i < len(old); i += 3 {
		y, red, blue := float64(old[i]), float64(1.402*(float64(old[i+2])-128)), float64(1.772*(float64(old[i+1])-128))
		rgb[i], rgb[i+1], rgb[i+2] = shade(y+red), shade(y-(float64(0.299*red)+float64(0.114*blue))/0.587), shade(y+blue)
	}
}

// Samples returns those of the frame from the pixel (x, y) on.
func (d *Decoder) Samples(x, y int) []byte {
	f := d.file
	return d.samples[(y*f.Width+x)*(len(d.samples)/(f.Width*f.Height)):]
}

// Layout returns what turns the frame's samples into values, unless they are floating-point.
func (d *Decoder) Layout() pixel.Rescale { return d.layout }

// Values fills dst with the rescaled values of the frame, from the pixel (x, y) on.
func (d *Decoder) Values(dst []float32, x, y int) {
	r, row := d.layout, d.Samples(x, y)
	if d.file.pixels.tag == tagPixelData {
		r.Apply(dst, row)
		return
	}
	for i := range dst {
		v := float64(math.Float32frombits(binary.LittleEndian.Uint32(row[r.Size*i:])))
		if r.Size == 8 {
			v = math.Float64frombits(binary.LittleEndian.Uint64(row[8*i:]))
		}
		dst[i] = float32(float64(v*r.Slope) + r.Intercept)
	}
}

// Colors returns the RGB of a colour frame, with the stored bits at the top of 8 or 16. It may use the memory of spare.
func (d *Decoder) Colors(spare *pixel.Image) pixel.Image {
	f := d.file
	switch {
	case f.Deep():
		fillTops[uint16](spare, d, 16)
	case d.layout.Size == 1 && d.layout.Bits == 8:
		return pixel.Image{Width: f.Width, Height: f.Height, Channels: 3, Stride: 3 * f.Width, Uint8: d.samples}
	default:
		fillTops[uint8](spare, d, 8)
	}
	return *spare
}

func fillTops[T pixel.Integer](dst *pixel.Image, d *Decoder, bits int) {
	pixel.Reset[T](dst, d.file.Width, d.file.Height, 3)
	out := pixel.Samples[T](dst)
	for i := range out {
		out[i] = T(pixel.SampleAt(d.samples, i, d.layout.Size) << (32 - d.layout.Bits) >> (32 - bits))
	}
}
