// Package dump turns records into JSON Lines, and those back into shards.
//
// A line gives a record's place and then its features, each as a list:
//
//	{"file":"a.tfrecord","record":0,"split":"train","features":{"image":[{"bytes":812,"format":"PNG","width":28,"height":28}],"label":[7]}}
//
// The full form leaves nothing out, and names each feature's type:
//
//	{"file":"a.tfrecord","record":0,"split":"train","features":{"image":{"bytes":[{"base64":"iVBO..."}]},"label":{"int64":[7]}},"manifest":"..."}
//
// A SequenceExample also has "feature_lists", with a list of steps for each. Any
// other payload is given whole, as "payload". docs/inspecting.md shows their use.
package dump

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"math"
	"sync"
	"sync/atomic"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/problem"
)

// Options adjust Write and Get. The zero value gives every record, with its images summarised.
type Options struct {
	// Full gives the form that Restore reads.
	Full bool
	// Raw gives bytes in place of JSON, end to end: the payloads, or the values of the one feature in Features.
	Raw bool
	// Features, if set, are the only ones to give.
	Features []string
	// Keys, if set, are those of the only records to give.
	Keys []string
	// KeyFeature names the feature that holds keys. The default is found by convention.
	KeyFeature string
	// Limit, if set, is the most records to give.
	Limit int
	// Workers defaults to the number of cores.
	Workers int
}

// Write writes the records in order, and returns how many it wrote. It stops at the first fault.
func Write(ctx context.Context, w io.Writer, in *inspect.Input, options Options) (written int64, err error) {
	r, err := newRequest(options)
	if err != nil {
		return 0, err
	}
	var files []*lines
	for _, file := range in.Files {
		files = append(files, &lines{request: r, file: file})
	}
	var spare pool.FreeList[page]
	pages := fetch.Parallel[*page]{
		Workers: pool.Workers(options.Workers),
		Work:    func(run *fetch.Run) *page { return spare.Get().fill(run) },
		Consume: func(p *page) error {
			defer spare.Put(p)
			if count := min(int64(len(p.ends)), r.limit-written); count > 0 {
				if _, err := w.Write(p.text[:p.ends[count-1]]); err != nil {
					return err
				}
				written += count
			}
			if written == r.limit {
				return fs.SkipAll
			}
			return nil
		},
	}
	switch {
	case options.Limit > 0 && len(options.Keys) == 0:
		pages.Workers = 1
	case options.Full || options.Raw: // A page is as large as its records, so few are under way.
		pages.Workers = min(pages.Workers, 2)
	case options.Limit == 0:
		pages.Ahead = pagesAhead * pages.Workers
	}
	if err := pages.Run(ctx, fetch.Of(files...)); err != nil {
		return written, cmp.Or(fetch.UnlessStopped(err), r.checkFeaturesMet(in))
	}
	return written, cmp.Or(in.Err, r.checkKeysMet(in), r.checkFeaturesMet(in))
}

// pagesAhead is how many pages, each of about 256 KiB of records, a worker may make while an earlier file is being written.
const pagesAhead = 64

// page is a run of lines, and where each ends.
type page struct {
	formatter
	ends []int
}

func (p *page) fill(run *fetch.Run) *page {
	p.text, p.ends = p.text[:0], p.ends[:0]
	from := run.From.(*lines)
	for _, r := range run.Records {
		if r.Place.Record == formatted {
			p.text = append(p.text, r.Payload...)
		} else {
			if p.file != from.file {
				p.style = from.settled
			}
			_, _ = p.format(input.Record{File: from.file, Place: r.Place, Payload: r.Payload}) // It is wanted, and only Raw can fail.
		}
		p.ends = append(p.ends, len(p.text))
	}
	return p
}

// lines is a fetch.Source of a file's wanted records. It formats large ones itself, so that no
// image is copied. Small ones are quick to copy and slow to format, so it leaves those to the workers.
type lines struct {
	*request
	file    *input.File
	settled style // Set before any record is left to the workers.
}

// formatted, in place of a record's number, tells the workers that its payload is the finished line.
const formatted = -1

func (l *lines) Walk(ctx context.Context, visit func(fetch.Record) error) error {
	const small = 8 << 10
	f, left := newFormatter(l.request, l.file), l.limit
	return l.file.Walk(ctx, nil, func(r input.Record) error {
		next := fetch.Record{Place: r.Place, Payload: r.Payload}
		if l.settled.file == nil || len(r.Payload) > small {
			f.text = f.text[:0]
			if wanted, err := f.format(r); err != nil || !wanted {
				return err
			}
			if next.Place.Record, next.Payload = formatted, f.text; l.settled.file == nil && f.settled() && len(l.Keys) == 0 {
				l.settled = f.style
			}
		}
		err := visit(next)
		if left--; err == nil && left == 0 {
			return fs.SkipAll
		}
		return err
	})
}

// request is what the formatters of all files share.
type request struct {
	Options
	limit          int64
	keys, features wantedNames
	stamps         sync.Map // By manifest.
}

func newRequest(o Options) (*request, error) {
	if o.Raw && (o.Full || len(o.Features) > 1) {
		return nil, problem.Optionf("{Options.Raw} gives bytes as they are, so it takes at most one feature, and no {Options.Full}")
	}
	return &request{Options: o, limit: cmp.Or(int64(max(o.Limit, 0)), math.MaxInt64), keys: want(o.Keys), features: want(o.Features)}, nil
}

// checkKeysMet refuses a key that no record had, since it is probably mistyped.
func (r *request) checkKeysMet(in *inspect.Input) error {
	for _, key := range r.Keys {
		if !r.keys[key].Load() {
			return problem.InFilef(in.Path, "no record has the key %q", key)
		}
	}
	return nil
}

// checkFeaturesMet refuses a feature that is in no record that was read, and in no manifest.
func (r *request) checkFeaturesMet(in *inspect.Input) error {
	for _, name := range r.Features {
		if !r.features[name].Load() {
			return problem.InFilef(in.Path, "no record that was read has the feature %q", name)
		}
	}
	return nil
}

// wantedNames holds the names that were asked for, and whether each was met.
type wantedNames map[string]*atomic.Bool

func want(names []string) wantedNames {
	wanted := wantedNames{}
	for _, name := range names {
		wanted[name] = new(atomic.Bool)
	}
	return wanted
}

// meet reports whether a name is wanted, and marks it as met.
func (w wantedNames) meet(name []byte) bool {
	met := w[string(name)]
	if met != nil && !met.Load() {
		met.Store(true)
	}
	return met != nil
}
