package encode

import (
	"context"
	"fmt"
	"slices"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/transform"
)

// groupSize is how many samples go to the decoder at once, which lets it interleave them.
const groupSize = 8

// packer is one core's memory for turning samples into Examples.
type packer struct {
	*Plan
	slots   [groupSize]slot
	sound   []*slot
	ids     []int32
	builder proto.Builder

	decoder codec.Decoder
	images  [][]byte
	errs    []error

	pixels  *transform.Worker
	jobs    []transform.Job
	encoder codec.Encoder
}

type slot struct {
	source.Loaded
	stored []byte // The transformed images.
	digest uint64
	err    error
}

func (p *packer) pack(ctx context.Context, c *chunk) {
	c.payloads, c.ends, c.digests, c.problems = c.payloads[:0], c.ends[:0], c.digests[:0], nil
	for group := range slices.Chunk(c.items, groupSize) {
		p.sound = p.sound[:0]
		for i, item := range group {
			if p.slots[i].err = p.load(ctx, item, &p.slots[i]); p.slots[i].err == nil {
				p.sound = append(p.sound, &p.slots[i])
			}
		}
		if !p.listing.NotImages {
			p.check()
		}
		if p.pipeline != nil {
			p.transform()
		}
		for i, item := range group {
			if err := p.addExample(c, &p.slots[i]); err != nil {
				p.slots[i].digest, c.problems = 0, append(c.problems, p.listing.Problem(item, err))
			}
			if p.compares {
				c.digests = append(c.digests, p.slots[i].digest)
			}
		}
	}
}

func (p *packer) load(ctx context.Context, item *source.Item, s *slot) (err error) {
	if err := p.checkSize(item.Size); err != nil {
		return err
	}
	if err = p.listing.Load(ctx, item, &s.Loaded); err == nil && p.options.Charset != nil {
		p.ids, err = p.options.Charset.Append(p.ids[:0], s.Text)
	}
	if err == nil && p.compares {
		s.digest = digestOf(s.Images)
	}
	return err
}

func (p *packer) checkSize(size int64) error {
	if size > p.options.MaxRecordSize {
		return fmt.Errorf("it has %s, and a record may have %s", human.Count(size, "byte"), human.Number(p.options.MaxRecordSize))
	}
	return nil
}

// check proves that the sound samples' images decode to their last rows.
func (p *packer) check() {
	p.images = p.images[:0]
	for _, s := range p.sound {
		p.images = append(p.images, s.Images...)
	}
	p.errs = slices.Grow(p.errs[:0], len(p.images))[:len(p.images)]
	p.decoder.MaxPixels = p.options.Decoding.MaxPixels
	p.decoder.Check(p.images, p.errs)
	errs := p.errs
	for _, s := range p.sound {
		if i := slices.IndexFunc(errs[:len(s.Images)], func(err error) bool { return err != nil }); i >= 0 {
			s.err = s.InImage(i, errs[i])
		}
		errs = errs[len(s.Images):]
	}
}

func (p *packer) addExample(c *chunk, s *slot) error {
	if s.err != nil {
		return s.err
	}
	if err := p.names.Check(&s.Sample); err != nil {
		return err
	}
	p.builder.Reset()
	s.ClassName = s.Text // A source gives a class's name as the text.
	s.Write(&p.builder, p.names)
	longer := p.builder.Append(c.payloads)
	if err := p.checkSize(int64(len(longer) - len(c.payloads))); err != nil {
		return err
	}
	c.payloads, c.ends = longer, append(c.ends, len(longer))
	return nil
}
