package source

import (
	"context"
	"encoding/gob"
	"fmt"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source/internal/array"
	"github.com/tfshard/tfshard/source/internal/tree"
)

func init() { gob.Register(pixelRows{}) }

// pixelRows is the pictureStore of arrays of images, by their files' names. A record's Start is its row.
type pixelRows map[string]*imageArray

// imageArray is an array with an image, or a volume, in each row.
type imageArray struct {
	Array                          array.Array
	Depth, Height, Width, Channels int
	Planar                         bool // Each channel is whole before the next starts.
}

// maxChannels is the most that a picture has. More are bands.
const maxChannels = 4

// newImageArray reads the shape as rows, and then H×W, H×W×C, C×H×W or D×H×W.
func newImageArray(a array.Array) (*imageArray, error) {
	m := &imageArray{Array: a, Depth: 1, Channels: 1}
	switch sides := a.Shape[min(1, len(a.Shape)):]; {
	case a.Kind == 'S' || a.Kind == 'U' || len(sides) < 2 || len(sides) > 3:
		return nil, fmt.Errorf("its shape is %v, and images are numbers of the shape (count, height, width) or (count, height, width, channels): reshape it", a.Shape)
	case len(sides) == 2:
		m.Height, m.Width = sides[0], sides[1]
	case sides[2] <= maxChannels, sides[0] == sides[1] && sides[2] < sides[0]:
		m.Height, m.Width, m.Channels = sides[0], sides[1], sides[2]
	case sides[0] <= maxChannels:
		m.Channels, m.Height, m.Width, m.Planar = sides[0], sides[1], sides[2], true
	default:
		m.Depth, m.Height, m.Width = sides[0], sides[1], sides[2]
	}
	return m, nil
}

func (m *imageArray) size() int64 {
	return int64(m.Depth * m.Height * m.Width * m.Channels * m.Array.Width)
}

// isFloat reports whether every row is stored as float32.
func (m *imageArray) isFloat() bool { return m.Array.Kind == 'f' || m.Channels > maxChannels }

func (m *imageArray) isUint16() bool {
	return !m.isFloat() && m.Array.Kind == 'u' && m.Array.Width == 2
}

// asBytes narrows a row in place, if its values are 8-bit shades. Other whole numbers are stored as float32.
func (m *imageArray) asBytes(raw []byte) (_ []byte, ok bool) {
	a := &m.Array
	if m.isFloat() || m.isUint16() {
		return raw, false
	} else if a.Kind == 'u' && a.Width == 1 {
		return raw, true
	}
	for value := range slices.Chunk(raw, a.Width) {
		if uint64(a.Int(value)) > math.MaxUint8 {
			return raw, false
		}
	}
	for i := range len(raw) / a.Width {
		if raw[i] = byte(a.Int(raw[i*a.Width:])); a.Kind == 'b' {
			raw[i] *= math.MaxUint8
		}
	}
	return raw[:len(raw)/a.Width], true
}

// appendRows appends an item for each row.
func (p pixelRows) appendRows(items *spill.List[Item], name, stem, split string, m *imageArray) {
	p[name] = m
	container, ending := []string{name}, ".png"
	if m.Depth > 1 {
		ending = ""
	} else if m.isFloat() {
		ending = ".tif"
	}
	for row := range m.Array.Shape[0] {
		items.Append(newRow(rowKey(stem, row, m.Array.Shape[0])+ending, split, m.size(), container, int64(row), 0))
	}
}

// rowMemory is what a row is read and converted in.
type rowMemory struct {
	raw     []byte
	deep    sample.Pixels
	encoder codec.Encoder
}

var rowMemories pool.FreeList[rowMemory]

func (p pixelRows) read(ctx context.Context, from *Listing, item *Item, into *sample.Image) error {
	m, memory := p[item.Files()[0]], rowMemories.Get()
	defer rowMemories.Put(memory)
	file, err := from.openContainer(ctx, item.Files()[0], tree.SmallReads)
	if err != nil {
		return err
	}
	if memory.raw, err = m.Array.AppendRow(memory.raw[:0], file, recordOf(item).Start, int(m.size())/m.Array.Width); err != nil {
		return err
	}
	into.Files, into.Pixels = into.Files[:0], into.Pixels[:0]
	row, isBytes := m.asBytes(memory.raw)
	for raw := range slices.Chunk(row, len(row)/m.Depth) {
		if isBytes {
			into.Pixels = slices.Grow(into.Pixels, 1)[:len(into.Pixels)+1]
			m.setBytes(&into.Pixels[len(into.Pixels)-1], raw)
			continue
		}
		m.setDeep(&memory.deep, raw) // A sample's Pixels have 8 bits, so deeper ones become a file.
		encoded, err := memory.encoder.AppendLike(nil, &memory.deep, codec.Header{Format: codec.PNG}, 0)
		if into.Files = append(into.Files, encoded); err != nil {
			return err
		}
	}
	return nil
}

func (m *imageArray) setBytes(to *sample.Pixels, raw []byte) {
	if to.Reset(m.Width, m.Height, m.Channels); !m.Planar {
		copy(to.Uint8, raw)
		return
	}
	for channel, area := 0, m.Width*m.Height; channel < m.Channels; channel++ {
		for i, value := range raw[channel*area:][:area] {
			to.Uint8[i*m.Channels+channel] = value
		}
	}
}

func (m *imageArray) setDeep(to *sample.Pixels, raw []byte) {
	*to = sample.Pixels{Width: m.Width, Height: m.Height, Channels: m.Channels, Stride: m.Width * m.Channels, Uint16: to.Uint16[:0], Float32: to.Float32[:0]}
	for i := range m.Height * to.Stride {
		if m.Planar {
			i = i%m.Channels*m.Width*m.Height + i/m.Channels
		}
		if value := raw[i*m.Array.Width:]; !m.isUint16() {
			to.Float32 = append(to.Float32, m.Array.Float(value))
		} else {
			to.Uint16 = append(to.Uint16, uint16(m.Array.Int(value)))
		}
	}
}

// readValues visits the first count values of each row of an array.
func readValues(ctx context.Context, t *Tree, name string, a array.Array, count int, add func(row int, value string)) error {
	file, err := t.listing.openContainer(ctx, name, tree.SmallReads)
	var raw []byte
	for row := 0; row < a.Shape[0] && err == nil; row++ {
		raw, err = a.AppendRow(raw[:0], file, int64(row), count)
		for value := range slices.Chunk(raw, a.Width) {
			add(row, a.Text(value))
		}
	}
	return t.listing.inContainer(name, err)
}
