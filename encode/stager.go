package encode

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/jobs/progress"
	"github.com/tfshard/tfshard/internal/records/entrypoints"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
)

// stager writes planned shards to the stage, in this process or on a cluster's worker.
type stager struct {
	*crew
	comparison
	itemAt    func(place int) source.Item
	stage     *publishing.Stage // Nil in a dry run.
	resumable bool              // Finished shards get receipts, for the rerun after a kill.
	doomed    atomic.Bool       // A bad sample has ruled out publishing, so the rest are only checked.
	chunks    pool.FreeList[chunk]
	waiting   *budget.Budget // For the records of chunks.
	done      progress.Counter
}

// comparison says how a stager finds the copies of pictures in other splits.
type comparison struct {
	Compares bool
	// Last says that no split follows, so only the pictures that are left out need to be reported.
	Last bool
	// Elsewhere has the sorted hashes of the pictures to leave out.
	Elsewhere []uint64
}

func (c *comparison) isElsewhere(hash uint64) bool {
	_, found := slices.BinarySearch(c.Elsewhere, hash)
	return found
}

// staged is the outcome of one shard. Bad samples and copies only shorten it.
type staged struct {
	Entry    shard.Entry
	Problems problem.List
	Claims   []claim
	Foreign  foreignImages
	Reused   bool

	pictures []picture // Set if splits are compared: one for each planned sample, and zero for a bad one.
	inputs   []uint64  // Set if the stager is resumable: each planned sample's hashInput, and 0 for a bad one.
}

// claim is the picture of the sample at a position in its planned shard.
type claim struct {
	Position int
	Picture  picture
}

// chunk is a run of a shard's samples that one packer encodes.
type chunk struct {
	items    []source.Item
	size     int64  // What it holds of the stager's budget.
	records  []byte // End to end, each with its entry points attached.
	ends     []int
	pictures []picture
	inputs   []uint64
	problems problem.List
	foreign  foreignImages
}

func (p *plan) newStager() *stager {
	to := p.target
	s := &stager{crew: p.crew, itemAt: p.items.At, comparison: comparison{Compares: p.compares}, waiting: budget.New(roomSize)}
	if !to.DryRun {
		s.stage = &to.draft.Stage
		s.resumable = len(p.splits) > 1 || len(p.splits) == 1 && len(p.splits[0].shards) > 1
	}
	s.done.Report, s.done.Total = to.Progress, int64(p.items.Len())
	s.doomed.Store(len(to.report.Problems) > 0 && !to.SkipBad)
	return s
}

// stageShard is safe for concurrent use. It is told how many shards are staged at once.
func (s *stager) stageShard(ctx context.Context, planned plannedShard, atOnce int) (result staged, err error) {
	result, ok := s.reuse(ctx, planned)
	if !ok {
		result, err = s.stageAfresh(ctx, planned, atOnce)
	}
	for n, hashes := range result.pictures {
		if !s.Last || slices.ContainsFunc(hashes[:], s.isElsewhere) {
			result.Claims = append(result.Claims, claim{n, hashes})
		}
	}
	result.pictures = nil
	return result, err
}

func (s *stager) stageAfresh(ctx context.Context, planned plannedShard, atOnce int) (result staged, err error) {
	result.Entry, err = s.writeShard(ctx, planned.name, func(add func(payload, entryPoints []byte) error) error {
		return s.fill(ctx, planned.places, atOnce, &result, add)
	})
	if err == nil {
		err = s.keep(ctx, &result)
	}
	return result, err
}

// writeShard stages a shard. With no stage it only measures it, before compression.
func (s *stager) writeShard(ctx context.Context, name string, fill func(add func(payload, entryPoints []byte) error) error) (shard.Entry, error) {
	if s.stage != nil {
		w, err := s.stage.Create(ctx, name, s.format.Compression)
		if err != nil {
			return shard.Entry{}, err
		}
		return w.Finish(fill(w.Add))
	}
	entry := shard.Entry{Name: name}
	err := fill(func(payload, _ []byte) error {
		entry.Records, entry.Bytes = entry.Records+1, entry.Bytes+int64(len(payload))+frame.Overhead
		return nil
	})
	return entry, err
}

// fill encodes chunks of the items in parallel, and adds their records in order.
func (s *stager) fill(ctx context.Context, places []uint32, atOnce int, result *staged, add func(payload, entryPoints []byte) error) error {
	var held atomic.Int64 // By the chunks under way, which a failure leaves unconsumed.
	defer func() { s.waiting.Give(held.Load()) }()
	return pool.Ordered[*chunk]{
		Workers: min(cap(s.idle), 2*cap(s.idle)/atOnce),
		Produce: func(ctx context.Context, submit func(*chunk) error) (err error) {
			for len(places) > 0 && err == nil {
				next := s.chunks.Get()
				places = s.take(next, places)
				if err = s.waiting.Take(ctx, next.size); err == nil {
					held.Add(next.size)
					err = submit(next)
				}
			}
			return err
		},
		Work: func(ctx context.Context, _ int, c *chunk) {
			p := s.borrow()
			s.encodeChunk(ctx, p, c)
			s.giveBack(p)
		},
		Consume: func(c *chunk) error {
			held.Add(-c.size)
			defer s.recycle(c)
			if last := len(c.problems) - 1; last >= 0 && errors.Is(c.problems[last], store.ErrUnavailable) {
				return c.problems[last]
			}
			result.Problems = append(result.Problems, c.problems...)
			result.pictures, result.inputs = append(result.pictures, c.pictures...), append(result.inputs, c.inputs...)
			result.Foreign.merge(c.foreign)
			s.done.Add(int64(len(c.items)))
			return s.addChunk(c, add)
		},
	}.Run(ctx)
}

// take gives the chunk enough of the items to be worth handing over, and few enough to bound the memory. It returns the rest.
func (s *stager) take(c *chunk, places []uint32) []uint32 {
	const maxItems, enoughBytes = 64, 512 << 10
	c.items, c.size = c.items[:0], 0
	for n := 0; n < min(len(places), maxItems) && c.size < enoughBytes; n++ {
		c.items = append(c.items, s.itemAt(int(places[n])))
		c.size = min(c.size+max(c.items[n].Size, 0), roomSize)
	}
	return places[len(c.items):]
}

// recycle gives back a chunk and its room. A large buffer is not kept, since every chunk would grow to that size.
func (s *stager) recycle(c *chunk) {
	if size := int64(cap(c.records)); size > roomSize/int64(4*cap(s.idle)) {
		c.records = nil
		collectAfter(size)
	}
	s.waiting.Give(c.size)
	s.chunks.Put(c)
}

func (s *stager) encodeChunk(ctx context.Context, p *packer, c *chunk) {
	c.records, c.ends, c.pictures, c.inputs, c.problems = c.records[:0], c.ends[:0], c.pictures[:0], c.inputs[:0], nil
	clear(c.foreign)
	for i := range c.items {
		item := &c.items[i]
		hashes, input, err := s.encodeItem(ctx, p, item, c)
		if err != nil {
			c.problems = append(c.problems, s.listing.Problem(item, err))
		}
		if errors.Is(err, store.ErrUnavailable) {
			return
		}
		if s.Compares {
			c.pictures = append(c.pictures, hashes)
		}
		if s.resumable {
			c.inputs = append(c.inputs, input)
		}
	}
}

// encodeItem adds an item's record to the chunk, unless another split has its picture. It returns the hashes that the stager needs.
func (s *stager) encodeItem(ctx context.Context, p *packer, item *source.Item, c *chunk) (hashes picture, input uint64, err error) {
	if err := p.load(ctx, item); err != nil {
		return picture{}, 0, err
	} else if err := p.checker.Check(p.spec, &p.sample); err != nil {
		return picture{}, 0, err
	}
	recordIsInput := p.pipeline == nil && p.Schema == schema.Own // Then hashInput would only build the record twice.
	if s.resumable && !recordIsInput {
		input = p.hashInput()
	}
	stored, err := p.transform(&p.sample)
	if err != nil {
		return picture{}, 0, err
	}
	longer, err := p.appendRecord(c.records, stored)
	if err != nil {
		return picture{}, 0, err
	}
	if s.resumable && recordIsInput {
		input = xxh3.Hash(longer[len(c.records):])
	}
	if s.Compares {
		hashes = p.pictureOf(&p.sample, stored)
	}
	isCopy := slices.ContainsFunc(hashes[:], s.isElsewhere)
	if isCopy && p.isBlank(&p.sample) {
		hashes, isCopy = picture{}, false
	}
	if !isCopy {
		c.records = entrypoints.Attach(longer, p.entryPointsOf(stored))
		c.ends = append(c.ends, len(c.records))
		c.foreign.note(item.Key, stored)
	}
	return hashes, input, nil
}

func (s *stager) addChunk(c *chunk, add func(payload, entryPoints []byte) error) error {
	if len(c.problems) > 0 && !s.format.SkipBad {
		s.doomed.Store(true)
	}
	if s.stage != nil && s.doomed.Load() { // A dry run still counts the good samples.
		return nil
	}
	start := 0
	for _, end := range c.ends {
		if err := add(entrypoints.Detach(c.records[start:end])); err != nil {
			return err
		}
		start = end
	}
	return nil
}
