package decode

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tfshard/tfshard/decode/internal/cache"
	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/transform"
)

// openFiles is how many shards all workers together keep open, and as many cache files.
const openFiles = 64

// worker is one goroutine's memory.
type worker struct {
	*Loader
	slot     slot
	fetcher  fetcher
	fetching time.Duration
	pixels   *transform.Worker
	job      transform.Job
	cached   cache.Reader
}

// slot holds the sample that a worker is on.
type slot struct {
	payload  []byte // The item's, or else the fetcher's.
	view     proto.View
	sample   schema.Sample
	ids      []int32
	boxes    []transform.Box
	content  cache.Key // The hash of its images.
	recalled bool      // It came from the memo, and so has no images.
	err      error
}

func (l *Loader) newWorker() *worker {
	w := l.spareWorkers.Get()
	if w.Loader == nil && l.plan != nil {
		w.pixels = l.plan.NewWorker()
	}
	w.Loader, w.cached.Cache = l, l.cache
	w.fetcher.cursor.KeepOpen, w.cached.Files.Size = openFiles/l.options.Workers, openFiles/l.options.Workers
	return w
}

func (w *worker) close() {
	w.fetcher.cursor.Close()
	w.cached.Files.Close()
	w.spareWorkers.Put(w)
}

// fill makes one part of a job's batch.
func (w *worker) fill(ctx context.Context, j *job, number int) {
	p, first := &j.batch.parts[number], number*w.partSize()
	items := j.items[first:min(first+w.partSize(), len(j.items))]
	p.reset(w.Loader, j.batch, first, len(items))
	epochSeed, s := w.seed(j.next.epoch, sampleSeed), &w.slot
	for i := range items {
		it := &items[i]
		if !w.recall(it, s) {
			p.err = w.read(ctx, it, s)
		}
		if p.err == nil && s.err == nil && w.plan != nil {
			p.err = w.makePixels(ctx, it, epochSeed, &p.images[i], &p.masks[i])
		}
		if p.err != nil {
			return
		}
		w.addRow(p, it, s, i)
	}
}

// read fills a slot from an item, whose record it fetches if need be. A bad sample is no error: it sets the slot's.
func (w *worker) read(ctx context.Context, it *item, s *slot) error {
	if s.payload, s.recalled = it.payload, false; !it.loaded {
		start := time.Now()
		payload, err := w.input.fetch(ctx, &w.fetcher, it)
		if err != nil {
			return err
		}
		s.payload = payload
		elapsed := time.Since(start)
		w.fetching += elapsed
		w.stats.reading.add(elapsed)
	}
	if s.sample.Key, s.err = nil, it.damage; s.err == nil {
		s.err = w.parse(s, &w.schema)
	}
	if s.err == nil && w.cache != nil {
		s.content = hashImages(s.sample.Images)
		w.remember(it, s)
	}
	return nil
}

// parse reads a slot's payload, and numbers its label.
func (w *worker) parse(s *slot, names *schema.Schema) (err error) {
	if err := s.view.Parse(s.payload); err != nil {
		return err
	}
	if w.plan == nil {
		s.sample.Key, _ = s.view.Get(names.Key).Bytes()
		return nil
	}
	if err := names.Read(&s.view, &s.sample); err != nil {
		return err
	}
	switch kind := s.sample.LabelKind; {
	case kind != w.labelKind:
		return fmt.Errorf("its kind of label is %s, and the first sample's is %s", kind, w.labelKind)
	case kind == schema.Class && w.classes != nil:
		return s.sample.CheckClass(w.classes)
	case kind == schema.Text:
		if s.ids, err = w.encoder.Append(s.ids[:0], s.sample.Text); err == nil && w.padder != nil {
			return w.padder.Check(s.ids)
		}
	}
	return err
}

// makePixels runs the pipeline on the worker's sample, from the cache if it can.
func (w *worker) makePixels(ctx context.Context, it *item, epochSeed uint64, image, mask *transform.Tensor) error {
	s, job := &w.slot, &w.job
	*job = transform.Job{
		Boxes: s.readBoxes(), Out: *image, Mask: *mask, Kept: job.Kept,
		Seed: mix.Pair(mix.Pair(epochSeed, uint64(it.shard)), uint64(it.record)),
	}
	if hit := w.cache != nil && w.lookUp(ctx, s, job); !hit && s.recalled {
		if err := w.read(ctx, it, s); err != nil || s.err != nil {
			return err
		}
	}
	job.Encoded = s.sample.Images
	s.err = w.pixels.Run(job)
	if *image, *mask = job.Out, job.Mask; s.err == nil && job.Keep {
		w.cache.Put(ctx, w.keyAt(s, len(w.checkpoints)), job.Kept)
	}
	return nil
}

func (s *slot) readBoxes() []transform.Box {
	s.boxes = s.boxes[:0]
	for box := range slices.Chunk(s.sample.Boxes, 4) {
		s.boxes = append(s.boxes, transform.Box{X: box[0], Y: box[1], Width: box[2], Height: box[3]})
	}
	for i, slice := range s.sample.BoxSlices {
		s.boxes[i].Slice = int(slice)
	}
	return s.boxes
}

// addRow adds a slot's sample to a part, or else the reason why it is bad.
func (w *worker) addRow(p *part, it *item, s *slot, tensor int) {
	if s.err == nil && w.options.WidthReduction > 0 {
		image := &p.images[tensor]
		s.err = label.CheckSteps(s.ids, image.Shape[image.WidthAxis], w.options.WidthReduction)
	}
	if s.err == nil {
		s.err = w.addFeatures(p, s)
	}
	if s.err != nil {
		fault := w.input.problem(it, s.err)
		if len(s.sample.Key) > 0 {
			fault.Key = string(s.sample.Key)
		}
		p.bad = append(p.bad, fault)
		return
	}
	if p.text = append(p.text, s.sample.Key...); len(s.sample.Key) == 0 {
		p.text = w.input.appendName(p.text, it)
	}
	keyEnd := len(p.text)
	if w.labelKind == schema.Text {
		p.text = append(p.text, s.sample.Text...)
		p.sparse.AppendRow(s.ids)
	}
	if w.options.Decoding.Boxes {
		p.boxes.appendRow(s.boxes, s.sample.BoxClasses)
	}
	p.rows = append(p.rows, row{})
	r := &p.rows[len(p.rows)-1]
	r.tensor, r.depth, r.keyEnd, r.textEnd, r.class = int32(tensor), int32(len(s.sample.Images)), keyEnd, len(p.text), s.sample.Class
}

// addFeatures adds a row to every column, or to none.
func (w *worker) addFeatures(p *part, s *slot) (err error) {
	for i := range p.columns {
		column := &p.columns[i]
		if w.derive[i] == nil {
			err = column.read(&s.view)
		} else if err = w.derive[i](&s.sample, &s.view, column); err != nil {
			err = fmt.Errorf("deriving %q: %w", column.Name, err)
		}
		if err == nil {
			p.arena, err = column.endRow(p.arena)
		}
		if err != nil {
			for i := range p.columns {
				p.columns[i].truncate(len(p.rows))
			}
			return err
		}
	}
	return nil
}
