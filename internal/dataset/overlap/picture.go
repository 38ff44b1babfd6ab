// Package overlap finds what two splits must not share: a picture, or a group.
// A [Picture] identifies a sample's image, and [Places] remembers on disk which split has it.
package overlap

import (
	"bytes"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/sample"
)

// DataField is where a source stores a file that is no image.
const DataField = "data"

// Picture identifies a sample's image. Two samples are copies if they share a hash, unless one is blank.
type Picture struct {
	// Original and Stored are hashes of the image before and after any transform, or 0 if there is none. Both are needed:
	// a random transform stores copies differently, and files that differ only in their metadata may be stored alike.
	Original, Stored uint64
	// Blank is set for one slice of one colour. Splits may share that, since it tells a model nothing.
	Blank bool
}

// Hashes returns the picture's distinct hashes, and 0 in place of any other.
func (p Picture) Hashes() [2]uint64 {
	if p.Stored == p.Original {
		return [2]uint64{p.Original}
	}
	return [2]uint64{p.Original, p.Stored}
}

// Hasher makes the Pictures of checked samples.
type Hasher struct {
	Spec      sample.Spec
	MaxPixels int
}

// Picture takes a sample as it came and as it is stored. It also returns whether known, which may be nil, has
// one of its hashes. Only then does it test for a blank picture, since that takes decoding.
func (h Hasher) Picture(original, stored *sample.Sample, known func(hash uint64) bool) (p Picture, isKnown bool) {
	p.Original = h.Hash(original)
	if p.Stored = p.Original; stored != original {
		p.Stored = h.Hash(stored)
	}
	for _, hash := range p.Hashes() {
		isKnown = hash != 0 && known != nil && known(hash) || isKnown
	}
	p.Blank = isKnown && h.IsBlank(sample.First[*sample.Image](original))
	return p, isKnown
}

// Hash identifies a sample's image, or else its data file. It is 0 only if there is neither.
func (h Hasher) Hash(s *sample.Sample) (hash uint64) {
	var files [][]byte
	if image := sample.First[*sample.Image](s); image != nil {
		files = image.Files
		for i := range image.Pixels {
			for y := range image.Pixels[i].Height {
				hash = max(mix.Pair(hash, xxh3.Hash(row(&image.Pixels[i], y))), 1)
			}
		}
	} else if data, ok := h.Spec.Get(s, DataField).(*sample.Bytes); ok {
		files = data.Values
	}
	for _, file := range files {
		hash = max(mix.Pair(hash, xxh3.Hash(file)), 1)
	}
	return hash
}

// IsBlank reports whether an image, which may be nil, is one slice of one colour. It decodes the image.
func (h Hasher) IsBlank(image *sample.Image) bool {
	if image.Slices() != 1 {
		return false
	} else if len(image.Pixels) == 1 {
		return hasOneColor(&image.Pixels[0])
	}
	// Eight bits of one frame could hide what a deep file or a volume shows.
	if header, err := codec.ReadHeader(image.Files[0]); err != nil || header.Deep || header.Frames > 1 {
		return false
	}
	var m sample.Pixels
	decoder := codec.Decoder{MaxPixels: h.MaxPixels}
	return decoder.Decode(&codec.Job{Data: image.Files[0], Out: &m}) == nil && hasOneColor(&m)
}

func hasOneColor(m *sample.Pixels) bool {
	first := row(m, 0)
	same := bytes.Equal(first[m.Channels:], first[:len(first)-m.Channels])
	for y := 1; y < m.Height && same; y++ {
		same = bytes.Equal(row(m, y), first)
	}
	return same
}

func row(m *sample.Pixels, y int) []uint8 { return m.Uint8[y*m.Stride:][:m.Width*m.Channels] }

// Sightings tells a stream which pictures may have come before, in fixed memory. It is safe for concurrent use.
type Sightings [1 << 20]atomic.Uint64

// See notes a hash. It returns true if that was seen before, and now and then for a new one.
func (s *Sightings) See(hash uint64) bool {
	bits := uint64(1)<<(hash&63) | 1<<(hash>>6&63)
	return s[hash>>12%uint64(len(s))].Or(bits)&bits == bits
}
