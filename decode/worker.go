package decode

import (
	"context"
	"errors"
	"time"

	"github.com/tfshard/tfshard/decode/internal/cache"
	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/sample"
)

// worker takes samples through fetch, steps and collate, on one goroutine.
type worker struct {
	line    *line
	reader  reader
	checker sample.Checker
	steps   *stepRunner // Nil where batches have no images.
	memo    memoReader
	current decoded
	kept    sample.Sample
	// fetching is the time spent on that in the current part.
	fetching time.Duration
}

// decoded is the sample that a worker is on.
type decoded struct {
	sample   *sample.Sample // With only the fields that are kept.
	content  cache.Key      // The hash of its image, where there is a cache.
	recalled bool           // It came from the memo, and so has no image.
	fault    error          // What makes it a bad sample.
}

func (l *line) newWorker() *worker {
	w := l.workers.Get()
	if w.line == nil {
		w.line, w.reader = l, l.input.newReader()
		w.checker = sample.Checker{MaxPixels: l.options.Decoding.MaxPixels, SkipPixels: true}
		if l.steps != nil {
			w.steps = l.steps.newRunner()
		}
	}
	return w
}

func (w *worker) close() {
	if w.reader.close(); w.steps != nil {
		w.steps.cached.entries.Files.Close()
	}
	w.line.workers.Put(w)
}

// fill adds the samples of a part to empty rows.
func (w *worker) fill(ctx context.Context, p part, into *rows) {
	defer w.steps.pause()
	epochSeed, items := w.line.options.seedFor(p.job.start.epoch, sampleSeed), p.items()
	for i := range items {
		it := &items[i]
		if w.line.memo == nil || !w.memo.recall(w.line.memo, it, &w.checker, &w.current) {
			into.err = w.read(ctx, it, into)
		}
		if into.err == nil && w.current.fault == nil && w.steps != nil {
			seed := mix.Pair(mix.Pair(epochSeed, uint64(it.shard)), uint64(it.Place.Record))
			into.err = w.transform(ctx, it, seed, into, &into.outputs[i])
		}
		if into.err != nil {
			return
		}
		if w.endRow(it, into); it.loaded {
			w.reader.release(it)
		}
	}
}

// read makes an item the current sample, checks it, and adds its columns. A bad sample is no error.
func (w *worker) read(ctx context.Context, it *item, into *rows) error {
	byNumber := !it.loaded
	if byNumber {
		start := time.Now()
		if err := w.reader.fetch(ctx, it); err != nil {
			return err
		}
		w.fetching += time.Since(start)
	}
	l := w.line
	whole, example, err := w.reader.parse(it)
	if err == nil && w.steps != nil {
		err = w.checker.Check(l.fields.all, whole)
	}
	if err == nil {
		err = into.addFeatures(l.features, l.fields.all, whole, example)
	}
	if w.current = (decoded{sample: whole, fault: err}); err != nil || w.steps == nil {
		return nil
	}
	l.fields.pick(&w.kept, whole)
	if w.current.sample = &w.kept; l.steps.cache != nil {
		if w.current.content = hashFiles(sample.First[*sample.Image](whole)); byNumber && l.memo != nil {
			w.memo.remember(l.memo, it, &w.current)
		}
	}
	return nil
}

// transform takes the current sample through the steps, and collates its fields. A bad sample is no error.
func (w *worker) transform(ctx context.Context, it *item, seed uint64, into *rows, out *finished) error {
	d := &w.current
	if d.fault = w.steps.run(ctx, d, seed, out); errors.Is(d.fault, errNotCached) {
		if err := w.read(ctx, it, into); err != nil || d.fault != nil {
			return err
		}
		d.fault = w.steps.run(ctx, d, seed, out)
	}
	if d.fault == nil {
		d.fault = w.line.fields.checkFit(d.sample, out)
	}
	if into.collator.Size = out.size; d.fault == nil {
		d.fault = into.collator.Add(d.sample)
	}
	if d.fault == nil {
		into.good = append(into.good, out)
	}
	return nil
}

// endRow adds the current sample's key, or else the reason why it is bad.
func (w *worker) endRow(it *item, into *rows) {
	key := w.current.sample.Key
	if w.current.fault != nil {
		for i := range into.columns {
			into.columns[i].truncate(len(into.keyEnds))
		}
		fault := w.line.input.problem(it, w.current.fault)
		if len(key) > 0 {
			fault.Key = string(key)
		}
		into.bad = append(into.bad, fault)
		return
	}
	if into.keys = append(into.keys, key...); len(key) == 0 {
		into.keys = w.line.input.appendName(into.keys, it)
	}
	into.keyEnds = append(into.keyEnds, len(into.keys))
}
