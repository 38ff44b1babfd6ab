package decode

import (
	"context"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/transform"
)

// partnering chooses and fetches the further samples that a mosaic needs. They
// depend on the seed, the epoch and the sample alone, and may lie anywhere in the selection.
type partnering struct {
	line  *line
	count int        // For each sample.
	ahead *lookAhead // Nil where workers fetch their own.
}

// choose makes an item stand for a sample's partner. Each draw, counted from 0, gives another.
func (p *partnering) choose(ctx context.Context, partner *item, seed uint64, draw int) error {
	samples, err := p.line.numbering(ctx)
	if err == nil {
		samples.locate(partner, int64(mix.Pair(^seed, uint64(draw))%uint64(samples.total())))
	}
	return err
}

// added returns a stage that gives each item its partners.
func (p *partnering) added(jobs stage) stage {
	chosen := func(ctx context.Context, emit func(*job) error) error {
		return jobs(ctx, func(j *job) error {
			for i := range j.items {
				it := &j.items[i]
				it.partners = resize(it.partners, p.count)
				for draw := range it.partners {
					if err := p.choose(ctx, &it.partners[draw], p.line.seedOf(j, it), draw); err != nil {
						return err
					}
				}
			}
			return emit(j)
		})
	}
	return p.ahead.fetched(chosen, p.line.input)
}

// dropPartners readies a finished job for reuse. Partners that stayed would be fetched again, or reach a phase that has no mosaic.
func (j *job) dropPartners() {
	for i := range j.items {
		j.items[i].partners = j.items[i].partners[:0]
	}
}

func (p *partnering) fetch(ctx context.Context, r reader, it *item) error {
	if it.loaded {
		return nil
	}
	return r.fetch(ctx, it)
}

// partnerReader holds the partners of the sample that a worker is on.
type partnerReader struct {
	readers   []reader // One for each partner, since a reader holds one sample at a time.
	shortCuts []*shortCuts
	jobs      []transform.Job
}

// readPartners checks an item's partners, and draws another in place of a bad one, which is reported in its own turn.
// If none can be found, that is the current sample's fault.
func (w *worker) readPartners(ctx context.Context, it *item, seed uint64) error {
	const mostDraws = 100
	l, r, draws := w.line, &w.partners, len(it.partners)
	for len(r.readers) < len(it.partners) {
		r.readers, r.shortCuts = append(r.readers, l.input.newReader()), append(r.shortCuts, new(shortCuts))
		r.jobs = append(r.jobs, transform.Job{Sample: new(sample.Sample)})
	}
	for i := 0; i < len(it.partners); {
		partner := &it.partners[i]
		if err := l.partners.fetch(ctx, r.readers[i], partner); err != nil {
			return err
		}
		whole, _, fault := r.readers[i].parse(partner)
		if fault == nil {
			fault = w.checker.Check(l.fields.all, whole)
		}
		if fault == nil {
			r.jobs[i] = transform.Job{Sample: r.jobs[i].Sample}
			l.fields.pick(r.jobs[i].Sample, whole)
			r.shortCuts[i].offer(ctx, l, partner, &r.jobs[i])
			i++
			continue
		}
		if draws++; draws > mostDraws {
			w.current.fault = l.input.problem(partner, fault)
			return nil
		}
		r.readers[i].release(partner)
		if err := l.partners.choose(ctx, partner, seed, draws); err != nil {
			return err
		}
	}
	return nil
}

func (r *partnerReader) close() {
	for i, reader := range r.readers {
		reader.close()
		r.shortCuts[i].cursor.Close()
	}
}
