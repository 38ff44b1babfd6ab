package encode

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/jobs/budget"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/jobs/progress"
	"github.com/tfshard/tfshard/internal/records/entrypoints"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/spill"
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
	items     *spill.List[source.Item]
	stage     *publishing.Stage // Nil in a dry run.
	resumable bool              // Finished shards get receipts, for the rerun after a kill.
	doomed    atomic.Bool       // A bad sample has ruled out publishing, so the rest are only checked.
	chunks    pool.FreeList[chunk]
	waiting   *budget.Budget // For the records of chunks.
	done      progress.Counter
}

// comparison says how a stager finds the copies of pictures in other splits. Its functions are safe for concurrent use.
type comparison struct {
	compares bool // Splits may share a picture. Otherwise the rest is unset.
	split    string
	// elsewhere reports whether another split has a picture with a hash, and digest identifies all such hashes.
	elsewhere func(hash uint64) bool
	digest    uint64
	// stored is told of each picture that stays in the split. It is nil if no split follows.
	stored func(picture overlap.Picture, key string)
}

// compareWith prepares the stager for a split.
func (s *stager) compareWith(g *guard, split string, last bool) {
	if s.split, s.digest, s.stored = split, 0, nil; !s.compares {
		return
	}
	g.startSplit(last)
	s.elsewhere = func(hash uint64) bool {
		_, found := g.otherPlace(split, hash)
		return found
	}
	if !last {
		s.stored = func(picture overlap.Picture, key string) {
			g.addPicture(picture, overlap.Place{Split: split, Key: key})
		}
	}
	if s.resumable {
		for hash := range g.picturesOutside(split) {
			s.digest = mix.Pair(s.digest, hash)
		}
	}
}

// staged is the outcome of one shard. Bad samples and copies only shorten it.
type staged struct {
	Entry    shard.Entry
	Problems problem.List
	Foreign  foreignImages
	Reused   bool
	Copies   []leftOut

	bad    []int  // The positions of the bad samples.
	inputs uint64 // If the stager is resumable, a hash of every planned sample's hashInput.
}

// leftOut is a sample whose picture another split has, by its position in its planned shard.
type leftOut struct {
	Position int
	Picture  overlap.Picture
}

// chunk is a run of a shard's samples that one packer encodes.
type chunk struct {
	items    []source.Item
	size     int64  // What it holds of the stager's budget.
	records  []byte // End to end, each with its entry points attached.
	ends     []int
	rows     []row     // One for each record.
	inputs   []uint64  // One for each item, and 0 for a bad one.
	copies   []leftOut // By their positions in the chunk, as are the bad ones.
	bad      []int
	problems problem.List
	foreign  foreignImages
}

func (p *plan) newStager() *stager {
	to := p.target
	s := &stager{crew: p.crew, items: p.items, comparison: comparison{compares: p.compares}, waiting: budget.New(roomSize())}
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
	if reused, ok := s.reuse(ctx, planned); ok {
		return reused, nil
	}
	table := newKeyTable()
	defer table.clear()
	result.Entry, err = s.writeShard(ctx, planned.name, func(add func(payload, entryPoints []byte) error) error {
		first := 0
		return s.encodeAll(ctx, planned.places, atOnce, func(c *chunk) error {
			result.include(c, first)
			first += len(c.items)
			return s.addChunk(c, &table, add)
		})
	})
	if err != nil || s.stage == nil || s.doomed.Load() {
		return result, err
	} else if err := table.save(ctx, s.stage, &result.Entry); err != nil {
		return result, err
	}
	return result, s.keep(ctx, &result)
}

// include takes in the outcome of a chunk, whose first sample has the given position in the shard.
func (r *staged) include(c *chunk, first int) {
	r.Problems = append(r.Problems, c.problems...)
	r.Foreign.merge(c.foreign)
	for _, left := range c.copies {
		r.Copies = append(r.Copies, leftOut{first + left.Position, left.Picture})
	}
	for _, position := range c.bad {
		r.bad = append(r.bad, first+position)
	}
	for _, input := range c.inputs {
		r.inputs = mix.Pair(r.inputs, input)
	}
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

// encodeAll encodes chunks of the items in parallel, and consumes them in order.
func (s *stager) encodeAll(ctx context.Context, places []uint32, atOnce int, consume func(*chunk) error) error {
	var held atomic.Int64 // By the chunks under way, which a failure leaves unconsumed.
	defer func() { s.waiting.Give(held.Load()) }()
	return pool.Ordered[*chunk]{
		Workers: min(cap(s.idle), 2*cap(s.idle)/atOnce),
		Produce: func(ctx context.Context, submit func(*chunk) error) (err error) {
			for len(places) > 0 && err == nil {
				next := s.chunks.Get()
				if places = s.take(next, places); s.items.Err() != nil {
					return s.items.Err()
				} else if err = s.waiting.Take(ctx, next.size); err == nil {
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
			s.done.Add(int64(len(c.items)))
			return consume(c)
		},
	}.Run(ctx)
}

// take gives the chunk enough of the items to be worth handing over, and few enough to bound the memory. It returns the rest.
func (s *stager) take(c *chunk, places []uint32) []uint32 {
	const maxItems, enoughBytes = 64, 512 << 10
	c.items, c.size = c.items[:0], 0
	for n := 0; n < min(len(places), maxItems) && c.size < enoughBytes; n++ {
		c.items = append(c.items, s.items.At(int(places[n])))
		c.size = min(c.size+max(c.items[n].Size, 0), roomSize())
	}
	return places[len(c.items):]
}

// recycle gives back a chunk and its room. A large buffer is not kept, since every chunk would grow to that size.
func (s *stager) recycle(c *chunk) {
	if size := int64(cap(c.records)); size > roomSize()/int64(4*cap(s.idle)) {
		c.records = nil
		collectAfter(size)
	}
	s.waiting.Give(c.size)
	s.chunks.Put(c)
}

func (s *stager) encodeChunk(ctx context.Context, p *packer, c *chunk) {
	c.records, c.ends, c.rows, c.inputs = c.records[:0], c.ends[:0], c.rows[:0], c.inputs[:0]
	c.copies, c.bad, c.problems = nil, nil, nil
	clear(c.foreign)
	for i := range c.items {
		input, err := s.encodeItem(ctx, p, c, i)
		if c.inputs = append(c.inputs, input); err != nil {
			c.bad, c.problems = append(c.bad, i), append(c.problems, s.listing.Problem(&c.items[i], err))
		}
		if errors.Is(err, store.ErrUnavailable) {
			return
		}
	}
}

// encodeItem adds the record of a chunk's item, unless another split has its picture. If the stager is resumable, it returns the item's hashInput.
func (s *stager) encodeItem(ctx context.Context, p *packer, c *chunk, i int) (input uint64, err error) {
	item := &c.items[i]
	if err := p.load(ctx, item); err != nil {
		return 0, err
	} else if err := p.checker.Check(p.spec, &p.sample); err != nil {
		return 0, err
	}
	recordIsInput := p.pipeline == nil && p.Schema == schema.Own // Then hashInput would only build the record twice.
	if s.resumable && !recordIsInput {
		input = p.hashInput()
	}
	stored, err := p.transform(&p.sample)
	if err != nil {
		return 0, err
	}
	longer, err := p.appendRecord(c.records, stored)
	if err != nil {
		return 0, err
	}
	picture, isElsewhere := p.hasher().Picture(&p.sample, stored, s.elsewhere)
	r := newRow(p.spec, stored, p.KeyPrefix+item.Key, picture, longer[len(c.records):])
	if recordIsInput {
		input = r.record
	}
	if isElsewhere && !picture.Blank {
		c.copies = append(c.copies, leftOut{i, picture})
		return input, nil
	}
	c.records = entrypoints.Attach(longer, p.entryPointsOf(stored))
	c.ends, c.rows = append(c.ends, len(c.records)), append(c.rows, r)
	c.foreign.note(item.Key, stored)
	return input, nil
}

// addChunk passes on a chunk's pictures, and writes its records and their rows.
func (s *stager) addChunk(c *chunk, table *keyTable, add func(payload, entryPoints []byte) error) error {
	for i := 0; i < len(c.rows) && s.stored != nil; i++ {
		s.stored(c.rows[i].picture, c.rows[i].key)
	}
	if len(c.problems) > 0 && !s.format.SkipBad {
		s.doomed.Store(true)
	}
	if s.stage != nil && s.doomed.Load() { // A dry run still counts the good samples.
		return nil
	}
	start := 0
	for i, end := range c.ends {
		if err := add(entrypoints.Detach(c.records[start:end])); err != nil {
			return err
		}
		if start = end; s.stage != nil {
			table.add(&c.rows[i])
		}
	}
	return nil
}
