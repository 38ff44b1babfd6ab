package preview

import (
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/transform"
)

// storedMasks is a step that gives a sample its record's masks, so that the later steps move them.
type storedMasks struct {
	sample    *schema.Sample
	maxPixels int
}

// withStoredMasks puts that step after those that the decoder carries out, which must lead.
func withStoredMasks(steps transform.Pipeline, sample *schema.Sample, maxPixels int) transform.Pipeline {
	at := 0
	for at < len(steps) && slices.Contains([]string{"gray", "rgb", "background"}, stepName(steps[at])) {
		at++
	}
	return slices.Insert(steps, at, transform.Step(storedMasks{sample, maxPixels}))
}

func (storedMasks) String() string { return "stored-masks" }

func (storedMasks) Deterministic() bool { return true }

func (m storedMasks) Apply(s *transform.Sample) error {
	header, err := codec.ReadHeader(m.sample.Images[0])
	if err != nil {
		return err
	}
	var all, mask pixel.Image
	pixel.Reset[float32](&all, s.Slices[0].Width, s.Slices[0].Height, 1)
	decoder := codec.Decoder{MaxPixels: m.maxPixels}
	for i, file := range m.sample.Masks {
		if err := decoder.Decode(&codec.Job{Data: file, Gray: true, Out: &mask}); err != nil {
			return fmt.Errorf("mask %d: %w", i, err)
		}
		// A mask lies on the image as TensorFlow sees it, unless its size fits only the upright one.
		frame := header
		if header.Width != header.Height && mask.Width == header.Width && mask.Height == header.Height && header.Orientation > 4 {
			frame.Orientation = 1
		}
		overlay(&all, &mask, frame, i)
	}
	s.Masks[0] = all
	return nil
}

// overlay adds a mask's number to its values, so that each object's gets a colour of its own.
func overlay(all, mask *pixel.Image, frame codec.Header, number int) {
	for y := range all.Height {
		for x := range all.Width {
			across, down := frame.Stored((float32(x)+0.5)/float32(all.Width), (float32(y)+0.5)/float32(all.Height))
			row := mask.Row(min(int(down*float32(mask.Height)), mask.Height-1))
			if level := row[min(int(across*float32(mask.Width)), mask.Width-1)]; level > 0 {
				all.Float32[y*all.Stride+x] = float32(int(level) + number)
			}
		}
	}
}
