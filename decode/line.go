package decode

import (
	"cmp"
	"sync/atomic"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/entrypoints"
)

// line is the stages from fetch to deliver, set up for one input. It turns jobs into batches.
type line struct {
	options     *Options
	input       input
	fields      *fields
	features    []feature
	steps       *steps      // Nil where batches have no images.
	cache       *pixelCache // Nil unless Options.Cache has a folder.
	memo        *memo       // Nil unless shards are read through a cache.
	entryPoints *entrypoints.Memory
	partners    *partnering // Nil unless the steps have a mosaic.
	batchSteps  []batchStep
	partSize    int

	workers pool.FreeList[worker]
	*common
}

// common is what the lines of a loader's phases share.
type common struct {
	settings map[string]string // For the batches' states.
	selected *selection        // Nil where every sample comes once an epoch.
	stats    counters
	jobs     spareJobs
	batches  pool.FreeList[Batch]
	released atomic.Bool // The loop has released a batch, so it does not leave them to the garbage collector.
}

// newLine sets up the stages, and refuses options that do not suit the data. The options must have their defaults.
func newLine(data dataset, options *Options) (l *line, err error) {
	// Without images, a batch is too little work to share among workers.
	l = &line{options: options, input: data.input, common: new(common), partSize: max(options.BatchSize, 1024)}
	if l.fields, err = chooseFields(data, options); err != nil {
		return nil, err
	}
	if l.features, err = prepareFeatures(options, l.fields); err != nil || options.FeaturesOnly {
		return l, err
	}
	if l.steps, err = newSteps(options, l.fields.kept, data.description.Transform); err != nil {
		return nil, err
	}
	l.entryPoints = entrypoints.NewMemory(options.Memory / 4)
	if count := l.steps.plan.Partners(); count > 0 {
		l.partners = &partnering{line: l, count: count}
	}
	l.batchSteps, l.partSize = l.fields.batchSteps(), partSize(options, l.steps.imageBytes)
	if mixing := l.steps.plan.Mixing(); mixing != nil {
		m, err := newMixer(mixing, l.fields, options)
		if err != nil {
			return nil, err
		}
		l.batchSteps = append(l.batchSteps, m.apply)
	}
	return l, nil
}

// partSize gives each worker two parts of a batch, of at most 64 images. Small images go at least
// 8 together, which spreads the cost of handing them over. Large ones may go singly, so that many workers share one batch.
func partSize(options *Options, imageBytes int) int {
	const enoughBytes = 1 << 20
	least := min(max(enoughBytes/max(imageBytes, 1), 1), 8)
	return min(max(options.BatchSize/(2*options.Workers), least), 64)
}

// seedOf returns the seed from which all random choices for a sample follow.
func (l *line) seedOf(j *job, it *item) uint64 {
	return mix.Pair(mix.Pair(l.options.seedFor(j.start.epoch, sampleSeed), uint64(it.draw)<<32|uint64(it.shard)), uint64(it.Place.Record))
}

func (l *line) partsOf(items int) int { return (items + l.partSize - 1) / l.partSize }

// newBatch returns a batch with room for a job's pixels, if their shape is fixed.
func (l *line) newBatch(j *job) *Batch {
	b := l.batches.Get()
	b.Epoch, b.state = j.start.epoch, l.stateAt(j.next)
	s := &b.scratch
	if s.madeBy != l { // Another phase's parts may point into memory that now holds other arrays.
		s.madeBy, s.parts = l, nil
	}
	b.SoftLabels, s.seed = nil, l.seedOf(j, &j.items[0])
	s.home, s.memory.allocator, s.parts = l, l.options.Allocator, resize(s.parts, l.partsOf(len(j.items)))
	if l.steps != nil {
		s.pixels = s.memory.allocate(len(j.items) * l.steps.imageBytes)
		l.steps.allocateViews(s, len(j.items))
	}
	return b
}

// rowsFor returns the empty rows of one part of a batch.
func (l *line) rowsFor(p part) *rows {
	s, size, element := &p.job.batch.scratch, 0, ""
	if l.steps != nil {
		size, element = l.steps.imageBytes, l.steps.plan.Type()
	}
	r := &s.parts[p.from/l.partSize]
	r.reset(l.fields.kept, l.features, p.to-p.from, s.pixels[p.from*size:p.to*size], element)
	if l.steps != nil {
		l.steps.layViews(r.outputs, s, p.from)
	}
	return r
}

// finish joins a batch's parts, and takes it through the batch steps.
func (l *line) finish(b *Batch) error {
	err := joinRows(b, l.options.SkipBad)
	if err == nil && l.steps != nil {
		if err = joinImages(b, l.steps.plan, l.options); err == nil {
			l.steps.joinViews(b)
		}
	}
	for i := 0; i < len(l.batchSteps) && err == nil; i++ {
		err = l.batchSteps[i](b)
	}
	return cmp.Or(b.scratch.memory.err, err)
}
