package decode

import (
	"context"
	"time"

	"github.com/tfshard/tfshard/decode/internal/cache"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// worker takes samples through fetch, steps and collate, on one goroutine. Its methods are in that order.
type worker struct {
	line      *line
	reader    reader
	partners  partnerReader
	checker   sample.Checker
	memo      memoReader
	cached    cache.Reader
	shortCuts shortCuts
	pixels    *pixelWorker // Borrowed for the current part, or nil.
	job       transform.Job
	current   decoded
	kept      sample.Sample
	alike     [][]byte      // Payloads of one shape.
	touched   byte          // It keeps the reads of touch from being optimized away.
	fetching  time.Duration // Spent fetching in the current part.
}

// decoded is the sample that a worker is on.
type decoded struct {
	sample  *sample.Sample // It has only the fields that go into the batch.
	content cache.Key      // The hash of its image. It is zero if the image is not cached.
	fault   error          // Why the sample is bad, or nil.

	// The cache has the pixels stored at this checkpoint of the steps, counted from 1. It is 0 if it has none.
	checkpoint int
	stored     []byte
}

func (l *line) newWorker() *worker {
	w := l.workers.Get()
	if w.line == nil {
		w.line, w.reader = l, l.input.newReader()
		w.checker = sample.Checker{MaxPixels: l.options.Decoding.MaxPixels, SkipPixels: true, DropOutlines: !l.options.InstanceMasks}
		if l.cache != nil {
			w.cached.Cache = l.cache.files
		}
	}
	return w
}

func (w *worker) close() {
	w.reader.close()
	w.partners.close()
	w.cached.Files.Close()
	w.shortCuts.cursor.Close()
	w.line.workers.Put(w)
}

// fill adds the samples of a part to empty rows. It lists bad samples there, and returns any other failure.
func (w *worker) fill(ctx context.Context, p part, into *rows) error {
	defer w.returnPixels()
	items, columnsAlone := p.items(), w.line.readsColumnsAlone()
	w.touch(items)
	for i := 0; i < len(items); i++ {
		it := &items[i]
		if !it.loaded && w.pixels != nil && w.line.steps.borrowed != nil { // Another worker can decode while this one waits for the disk.
			w.returnPixels()
		}
		if !w.recall(ctx, it) {
			if err := w.read(ctx, it, into); err != nil {
				return err
			}
		}
		if w.current.fault == nil && w.line.partners != nil {
			if err := w.readPartners(ctx, it, w.line.seedOf(p.job, it)); err != nil {
				return err
			}
		}
		if w.current.fault == nil && w.line.steps != nil {
			w.current.fault = w.transform(ctx, it, w.line.seedOf(p.job, it), into, &into.outputs[i])
			if err := w.line.steps.checkGrowth(p.job, &into.outputs[i].image); err != nil {
				return err
			}
		}
		w.endSample(it, into)
		w.release(it)
		if columnsAlone && w.current.fault == nil {
			i += w.addAlike(items[i+1:], into)
		}
	}
	return nil
}

// touch brings the start of each payload into the cache. Here the processor waits for many at once, and in parsing it would wait for each.
func (w *worker) touch(items []item) {
	const line, most = 64, 512
	var sum byte
	for i := range items {
		for at, payload := 0, items[i].Payload; at < min(len(payload), most); at += line {
			sum += payload[at]
		}
	}
	w.touched = sum
}

// release lets go of the memory that an item and its partners were loaded into.
func (w *worker) release(it *item) {
	if it.loaded {
		w.reader.release(it)
	}
	for i := range it.partners {
		w.release(&it.partners[i])
	}
}

// recall makes an item the current sample without reading it, if the memo has its fields and the cache has its pixels.
func (w *worker) recall(ctx context.Context, it *item) bool {
	l := w.line
	return l.memo != nil && w.memo.recall(l.memo, it, l.fields, &w.checker, &w.current) && l.cache.lookUp(ctx, &w.cached, &w.current)
}

// read makes an item the current sample, checks it, and adds its columns. A bad sample sets its fault, and is no error.
func (w *worker) read(ctx context.Context, it *item, into *rows) error {
	l, fetchedHere := w.line, !it.loaded
	if fetchedHere {
		start := time.Now()
		if err := w.reader.fetch(ctx, it); err != nil {
			return err
		}
		w.fetching += time.Since(start)
	}
	whole, example, fault := w.reader.parse(it)
	if fault == nil && l.steps != nil {
		fault = w.checker.Check(l.fields.all, whole)
	}
	if fault == nil {
		fault = into.addFeatures(l.features, l.fields.all, whole, example)
	}
	if w.current.sample, w.current.fault = whole, fault; fault != nil || l.steps == nil {
		return nil
	}
	l.fields.pick(&w.kept, whole)
	w.current = decoded{sample: &w.kept}
	if l.cache != nil {
		w.current.content = hashFiles(sample.First[*sample.Image](whole))
	}
	if w.current.content == (cache.Key{}) {
		return nil
	}
	if fetchedHere && l.memo != nil {
		w.memo.remember(l.memo, it, &w.current)
	}
	if !l.cache.lookUp(ctx, &w.cached, &w.current) {
		l.cache.misses.Add(1)
	}
	return nil
}

// transform takes the current sample through the steps, and collates its fields. It returns why the sample is bad.
func (w *worker) transform(ctx context.Context, it *item, seed uint64, into *rows, out *finished) error {
	l, d, job := w.line, &w.current, &w.job
	*job = transform.Job{
		Sample: d.sample, Partners: w.partners.jobs, Seed: seed, Out: out.image, Mask: out.mask, Views: out.views,
		From: d.checkpoint, Stored: d.stored, Keep: l.cache.wants(d), Kept: job.Kept,
	}
	if w.pixels == nil {
		w.pixels = l.steps.borrow()
	}
	w.shortCuts.offer(ctx, l, it, job)
	err := w.pixels.Run(job)
	w.shortCuts.learn(l, it)
	for i := range it.partners {
		w.partners.shortCuts[i].learn(l, &it.partners[i])
	}
	*out = finished{image: job.Out, mask: job.Mask, views: job.Views, depth: sample.First[*sample.Image](d.sample).Slices()}
	if err != nil {
		return err
	}
	if job.Keep {
		l.cache.keep(ctx, d, job.Kept)
	}
	if err := l.fields.checkFit(d.sample, out); err != nil {
		return err
	}
	into.collator.Size = padFields(d.sample, job.Size, l.options.PadStride)
	if err := into.collator.Add(d.sample); err != nil {
		return err
	}
	into.good = append(into.good, out)
	return nil
}

// endSample adds the current sample's key. For a bad sample it takes back the columns, and lists the fault.
func (w *worker) endSample(it *item, into *rows) {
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
	if len(key) > 0 {
		into.keys = append(into.keys, key...)
	} else {
		into.keys = w.line.input.appendName(into.keys, it)
	}
	into.keyEnds = append(into.keyEnds, len(into.keys))
}

func (w *worker) returnPixels() {
	if w.pixels != nil {
		w.line.steps.giveBack(w.pixels)
		w.pixels = nil
	}
}
