package encode

import (
	"context"
	"errors"
	"fmt"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/transform"
)

// packer is one core's memory for turning samples into Examples.
type packer struct {
	*Plan
	sample  source.Loaded
	digest  uint64
	input   uint64
	scratch []byte
	ids     []int32
	decoder codec.Decoder
	builder proto.Builder

	pixels  *transform.Worker
	job     transform.Job
	encoder codec.Encoder
	stored  []byte // The transformed images.
}

func (p *packer) pack(ctx context.Context, c *chunk) {
	c.payloads, c.ends, c.digests, c.inputs, c.problems = c.payloads[:0], c.ends[:0], c.digests[:0], c.inputs[:0], nil
	for _, item := range c.items {
		err := p.load(ctx, item)
		if err == nil {
			err = p.addExample(c)
		}
		if err != nil {
			p.digest, p.input, c.problems = 0, 0, append(c.problems, p.listing.Problem(item, err))
		}
		if errors.Is(err, store.ErrUnavailable) {
			return
		}
		if p.compares {
			c.digests = append(c.digests, p.digest)
		}
		if p.keepsShards() {
			c.inputs = append(c.inputs, p.input)
		}
	}
}

// load reads a sample, proves its label and images, and leaves it as it is to be stored.
func (p *packer) load(ctx context.Context, item *source.Item) (err error) {
	if err = p.listing.Load(ctx, item, &p.sample); err == nil && p.options.Charset != nil {
		p.ids, err = p.options.Charset.Append(p.ids[:0], p.sample.Text)
	}
	if err == nil && (p.compares || p.keepsShards()) {
		p.digest = digestOf(p.sample.Images)
		p.input = p.hashInput(p.digest)
	}
	switch {
	case err != nil:
		return err
	case p.pipeline != nil:
		return p.transform()
	case p.listing.NotImages:
		return nil
	}
	for i, image := range p.sample.Images {
		if err := p.decoder.Check(image); err != nil {
			return p.sample.InImage(i, err)
		}
	}
	return nil
}

func (p *packer) addExample(c *chunk) error {
	s := &p.sample
	if err := p.names.Check(&s.Sample); err != nil {
		return err
	}
	p.builder.Reset()
	s.ClassName = s.Text // A source gives a class's name as the text.
	s.Write(&p.builder, p.names)
	longer := p.builder.Append(c.payloads)
	if size := int64(len(longer) - len(c.payloads)); size > p.options.MaxRecordSize {
		return fmt.Errorf("its record has %s, and the limit is %s", human.Count(size, "byte"), human.Number(p.options.MaxRecordSize))
	}
	c.payloads, c.ends = longer, append(c.ends, len(longer))
	return nil
}
