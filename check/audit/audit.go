// Package audit finds what spoils a model though every checksum is right: near copies, leaks between
// splits, useless pictures, and rare or odd labels. It also measures what normalize needs.
//
//	shards or source ─► Sample ─► print ─► groups of near copies ─┐
//	                              note ──► what is usual here ────┴─► Report ─► page, list of keys
//
// Each sample is read once. Its print and its note wait in temporary files, so memory follows the findings.
package audit

import (
	"cmp"
	"context"
	"encoding/gob"

	"github.com/tfshard/tfshard/internal/dataset/likeness"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/jobs/progress"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
)

// Options adjust an audit. The zero value looks at every split, on all cores.
type Options struct {
	// From says how shards are found. Its Split also chooses among a source's splits.
	From shard.Options
	// Schema names another writer's features.
	Schema schema.Options
	// MaxPixels makes a larger image unreadable. The default is 2^28.
	MaxPixels int
	// Pictures keeps small copies of the first samples of each finding, for [Report.WriteHTML].
	Pictures bool
	// Workers defaults to the number of cores.
	Workers int
	// Progress, if set, is told how many samples are done. The total may be -1.
	Progress func(done, total int64)
}

// Shards audits the records at paths, in any form that [shard.Find] takes. A damaged shard is
// an error. A sample that cannot be read is not: it is among the report's Problems.
func Shards(ctx context.Context, paths []string, options Options) (*Report, error) {
	in, err := openShards(ctx, paths, options)
	if err != nil {
		return nil, err
	}
	return run(ctx, in, options)
}

// Source audits samples before they are packed.
func Source(ctx context.Context, from source.Source, options Options) (*Report, error) {
	listing, err := from.List(ctx)
	if err != nil {
		return nil, err
	}
	defer listing.Close()
	in, err := openListing(listing, options)
	if err != nil {
		return nil, err
	}
	return run(ctx, in, options)
}

// auditor gathers what the samples show.
type auditor struct {
	report *Report
	finder *likeness.Finder
	notes  *spill.Scratch
	norms  norms
	tally  tally
	pixels moments
}

func run(ctx context.Context, in *input, options Options) (_ *Report, err error) {
	options.Workers = pool.Workers(options.Workers)
	a := &auditor{report: &Report{Path: in.path, Problems: in.problems}}
	if a.finder, err = likeness.NewFinder(); err != nil {
		return nil, err
	}
	defer a.finder.Close()
	if a.notes, err = spill.NewScratch(); err != nil {
		return nil, err
	}
	defer a.notes.Close()
	if err := a.read(ctx, in, options); err != nil {
		return nil, err
	} else if faults := a.report.Problems; a.report.Samples == 0 {
		return nil, append(faults[:min(len(faults), 1)], problem.InFilef(in.path, "there are no readable samples to audit"))
	}
	groups, err := a.finder.Groups(ctx, options.Workers)
	if err != nil {
		return nil, err
	}
	a.report.Mean, a.report.Deviation = a.pixels.result()
	a.tally.summarise(a.report)
	if err = a.judge(ctx, groups); err == nil && options.Pictures {
		err = a.report.takePictures(ctx, in, options)
	}
	if err != nil {
		return nil, err
	}
	return a.report, nil
}

// read is the one pass over the samples.
func (a *auditor) read(ctx context.Context, in *input, options Options) error {
	notes, done := gob.NewEncoder(a.notes), progress.Counter{Report: options.Progress, Total: in.samples}
	look := func(e *examiner, into *sighting) error { return e.examine(in.bytes, into) }
	err := in.each(ctx, options, nil, look, func(seen *sighting) error {
		if done.Add(1); seen.fault != nil {
			a.report.Problems = append(a.report.Problems, seen.fault)
			return nil
		}
		a.report.Samples++
		a.norms.add(&seen.note)
		a.tally.add(seen)
		a.pixels.add(&seen.pixels)
		return cmp.Or(a.finder.Add(&seen.print), notes.Encode(&seen.note))
	})
	return cmp.Or(err, a.notes.Flush())
}

// eachNote visits the notes, numbered as their prints are.
func (a *auditor) eachNote(ctx context.Context, visit func(n int64, note *note)) error {
	notes := gob.NewDecoder(a.notes.Reader())
	var next note
	for n := range a.report.Samples {
		next = note{}
		if err := cmp.Or(notes.Decode(&next), ctx.Err()); err != nil {
			return err
		}
		visit(n, &next)
	}
	return nil
}

// judge compares each sample with what is usual in its set, and names the members of the groups.
func (a *auditor) judge(ctx context.Context, groups [][]int64) error {
	r, rules := a.report, a.norms.rules()
	r.NearCopies, r.Flawed = make([]Group, len(groups)), map[Flaw][]Sample{}
	groupOf := map[int64]*Group{}
	for i, group := range groups {
		for _, n := range group {
			groupOf[n] = &r.NearCopies[i]
		}
	}
	err := a.eachNote(ctx, func(n int64, note *note) {
		if group := groupOf[n]; group != nil {
			*group = append(*group, note.sample())
		}
		for _, rule := range rules {
			if rule.breaks(note) {
				r.Flawed[rule.flaw] = append(r.Flawed[rule.flaw], note.sample())
			}
		}
	})
	if r.sort(); err != nil || len(r.Splits) == 1 {
		return err
	}
	// Other writers may use one key in several splits, and a list must then say which sample it means.
	splitOf := map[string]string{}
	for _, s := range r.Discards() {
		splitOf[s.Key] = s.Split
	}
	r.sharedKeys = map[string]bool{}
	return a.eachNote(ctx, func(_ int64, note *note) {
		if split, listed := splitOf[note.Key]; listed && split != note.Split {
			r.sharedKeys[note.Key] = true
		}
	})
}
