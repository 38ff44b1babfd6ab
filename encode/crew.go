package encode

import (
	"context"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/source"
)

// crew is the packers that load and encode a listing's samples. A goroutine works only
// while it has borrowed one, so their number bounds the cores in use, or the requests to a bucket.
type crew struct {
	listing *source.Listing
	format  *format
	idle    chan *packer
}

// packer is an encoder with room for one loaded sample.
type packer struct {
	*encoder
	listing *source.Listing
	sample  source.Loaded
	scratch []byte
}

func newCrew(listing *source.Listing, f *format) *crew {
	c := &crew{listing: listing, format: f, idle: make(chan *packer, listing.Readers(f.Workers))}
	for range cap(c.idle) {
		c.idle <- &packer{encoder: f.newEncoder(), listing: listing}
	}
	return c
}

func (c *crew) borrow() *packer { return <-c.idle }

func (c *crew) giveBack(p *packer) { c.idle <- p }

// each calls work for every number below n, with all packers at once.
func (c *crew) each(ctx context.Context, n int, work func(ctx context.Context, p *packer, i int) error) error {
	const run = 64
	return pool.Each(ctx, cap(c.idle), (n+run-1)/run, func(ctx context.Context, _, part int) (err error) {
		p := c.borrow()
		defer c.giveBack(p)
		for i := part * run; i < min((part+1)*run, n) && err == nil; i++ {
			err = work(ctx, p, i)
		}
		return err
	})
}

func (p *packer) load(ctx context.Context, item *source.Item) error {
	err := p.listing.Load(ctx, item, &p.sample)
	if p.KeyPrefix != "" {
		p.sample.Key = append(append(p.sample.Key[:0], p.KeyPrefix...), item.Key...)
	}
	return err
}

// recordAgain returns the record of an item that was checked when it was first packed. It is valid until the next call.
func (p *packer) recordAgain(ctx context.Context, item *source.Item) (_ []byte, err error) {
	if err = p.load(ctx, item); err == nil && p.pipeline != nil {
		err = p.prepare(&p.sample)
	}
	if err == nil {
		p.scratch, err = p.appendRecord(p.scratch[:0], &p.sample)
	}
	return p.scratch, err
}

// hashLoaded covers all of the sample as it was loaded. Without a transform, it is the hash of its record.
func (p *packer) hashLoaded() uint64 {
	p.scratch = p.appendExample(p.scratch[:0], &p.sample)
	return xxh3.Hash(p.scratch)
}
