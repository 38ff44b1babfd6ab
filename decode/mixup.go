package decode

import (
	"cmp"
	"context"
	"image"
	"math/rand/v2"

	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/kernel"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// mixer is the batch step of mixup and cutmix.
type mixer struct {
	*transform.Mixing
	classes int // Of the label, or 0 if there is none.
	workers int
	spare   pool.FreeList[[]byte]
}

// newMixer refuses samples that cannot be mixed. It makes a sample bad that has no class, or one with no place in the soft labels.
func newMixer(mixing *transform.Mixing, f *fields, options *Options) (*mixer, error) {
	m, label := &mixer{Mixing: mixing, workers: options.Workers}, f.all.Index(sample.Label)
	hasTargets := label >= 0
	for _, feature := range options.Features {
		hasTargets = hasTargets || feature.MultiHot
	}
	switch err := mixing.Check(f.kept); {
	case err != nil:
		return nil, problem.Optionf("transform %s: %w", mixing.Step(), err)
	case options.Pad || options.PadStride > 0:
		return nil, problem.Optionf("transform %s: padded images cannot be mixed; give them one size with a step such as resize=224", mixing.Step())
	case !hasTargets:
		return nil, problem.Optionf("transform %s: the samples have no class to mix", mixing.Step())
	case label < 0:
		return m, nil
	}
	f.all[label].Optional = false
	names := &f.all[label].Classes
	if m.classes = cmp.Or(mixing.Classes, len(*names)); m.classes == 0 {
		return nil, problem.Optionf("transform %s: the data does not list its classes; give their number, as in %[1]s:classes=1000", mixing.Step())
	} else if m.classes < len(*names) {
		return nil, problem.Optionf("transform %s: the data has %d classes", mixing.Step(), len(*names))
	} else if len(*names) == 0 {
		*names = make([]string, m.classes)
	}
	return m, nil
}

func (m *mixer) apply(b *Batch) error {
	drawn := transform.Mix{Own: 1}
	if b.Len() > 0 {
		first := &b.scratch.images[0].image
		rows, columns := min(first.HeightAxis, first.WidthAxis), max(first.HeightAxis, first.WidthAxis)
		size := image.Pt(first.Shape[columns], first.Shape[rows])
		drawn = m.Draw(size, rand.New(rand.NewPCG(b.scratch.seed, mixingSeed)))
		if err := m.mixImages(b.Array("images"), size, pixel.Count(first.Shape[:rows+1]), drawn); err != nil {
			return err
		}
	}
	for i := range b.Columns {
		if c := &b.Columns[i]; c.MultiHot && b.Len() > 0 {
			data := b.Array(c.ArrayName()).Data
			size := len(data) / b.Len()
			m.roll(data, size, 0, size, func(own, other []byte) { kernel.Interpolate("float32", own, other, drawn.Own) })
		}
	}
	if m.classes > 0 {
		b.SoftLabels = addNumbers[float32](b, "soft_labels", b.Len(), m.classes)
		pixel.Fill(b.SoftLabels, float32(m.Smoothing/float64(m.classes)))
		for i, class := range b.Classes {
			row := b.SoftLabels[i*m.classes:][:m.classes]
			row[class] += float32((1 - m.Smoothing) * drawn.Own)
			row[b.Classes[(i+b.Len()-1)%b.Len()]] += float32((1 - m.Smoothing) * (1 - drawn.Own))
		}
	}
	return nil
}

// mixImages mixes images of some size in place. Each has so many rows, over all its planes.
// A worker takes one band of rows through the whole batch, so each value is read from memory once.
func (m *mixer) mixImages(images *sample.Array, size image.Point, rows int, drawn transform.Mix) error {
	const leastBand, mostBand = 4 << 10, 64 << 10 // In bytes. Two bands fit a core's cache.
	if drawn.Box.Empty() {
		return nil
	}
	imageBytes := len(images.Data) / images.Shape[0]
	rowBytes := imageBytes / rows
	left, right := drawn.Box.Min.X*rowBytes/size.X, drawn.Box.Max.X*rowBytes/size.X
	band := max(min(max(imageBytes/m.workers, leastBand), mostBand)/rowBytes, 1)
	return pool.Each(context.Background(), m.workers, (rows+band-1)/band, func(_ context.Context, _, i int) error {
		m.roll(images.Data, imageBytes, i*band*rowBytes, min((i+1)*band, rows)*rowBytes, func(own, other []byte) {
			if !drawn.Cut {
				kernel.Interpolate(images.Type, own, other, drawn.Own)
				return
			}
			for row, at := i*band, 0; at < len(own); row, at = row+1, at+rowBytes {
				if y := row % size.Y; y >= drawn.Box.Min.Y && y < drawn.Box.Max.Y {
					copy(own[at+left:at+right], other[at+left:])
				}
			}
		})
		return nil
	})
}

// roll calls mix with some bytes of each sample, and the same bytes of the sample before it, as they were before any call.
func (m *mixer) roll(data []byte, sampleBytes, from, to int, mix func(own, other []byte)) {
	last := m.spare.Get()
	defer m.spare.Put(last)
	start := len(data) - sampleBytes
	*last = append((*last)[:0], data[start+from:start+to]...)
	for ; start > 0; start -= sampleBytes {
		mix(data[start+from:start+to], data[start-sampleBytes:][from:to])
	}
	mix(data[from:to], *last)
}
