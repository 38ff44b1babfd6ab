package encode

import (
	"context"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/likeness"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

// crew is a pool of packers, which load and encode a listing's samples. A goroutine must borrow
// one to work, so their number bounds the cores in use, or the requests to a bucket.
type crew struct {
	listing *source.Listing
	format  *format
	idle    chan *packer
}

// packer is an encoder with room for one loaded sample.
type packer struct {
	workspace
	listing       *source.Listing
	files, pixels lease
}

// workspace is a packer's memory, which grows to fit its largest sample.
type workspace struct {
	*encoder
	sample  sample.Sample
	quick   sample.Checker // It skips the pixels.
	viewer  likeness.Viewer
	scratch []byte
}

func (f *format) newWorkspace() workspace {
	return workspace{encoder: f.newEncoder(), quick: sample.Checker{MaxPixels: f.Decoding.MaxPixels, SkipPixels: true}}
}

func newCrew(listing *source.Listing, f *format) *crew {
	c := &crew{listing: listing, format: f, idle: make(chan *packer, listing.Readers(f.Workers))}
	share := roomSize() / int64(cap(c.idle))
	files, pixels := lease{budget: budget.New(roomSize()), share: share}, lease{budget: budget.New(roomSize()), share: share}
	for range cap(c.idle) {
		c.idle <- &packer{workspace: f.newWorkspace(), listing: listing, files: files, pixels: pixels}
	}
	return c
}

func (c *crew) borrow() *packer { return <-c.idle }

func (c *crew) giveBack(p *packer) {
	p.release()
	c.idle <- p
}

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

// load reads an item in place of the last. It waits for room for its files, and then for its pixels.
func (p *packer) load(ctx context.Context, item *source.Item) error {
	p.release()
	var err error
	if item.Size <= p.MaxRecordSize { // Otherwise the listing refuses it, without reading it.
		if err = budget.CheckOne(item.Size); err == nil {
			err = p.files.take(ctx, item.Size)
		}
	}
	if err == nil {
		err = p.listing.Load(ctx, item, &p.sample)
	}
	if err == nil {
		err = p.pixels.take(ctx, decodedSize(&p.sample))
	}
	p.sample.Key = append(append(p.sample.Key[:0], p.KeyPrefix...), item.Key...)
	return err
}

// loadQuickly loads an item, and checks all but its pixels.
func (p *packer) loadQuickly(ctx context.Context, item *source.Item) error {
	if err := p.load(ctx, item); err != nil {
		return err
	}
	return p.quick.Check(p.spec, &p.sample)
}

// hashInput identifies the loaded sample before any transform. It hashes the sample's record under tfshard's own names.
func (p *packer) hashInput() uint64 {
	p.builder.Reset()
	_ = p.own.Write(&p.builder, &p.sample) // Storing the sample reports any fault.
	p.scratch = p.builder.Append(p.scratch[:0])
	return xxh3.Hash(p.scratch)
}
