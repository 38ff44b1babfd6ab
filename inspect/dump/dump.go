// Package dump turns records into JSON Lines, and those back into shards.
//
// A line gives a record's place and then its features, each as a list:
//
//	{"file":"a.tfrecord","record":0,"split":"train","features":{"image":[{"bytes":812,"format":"PNG","width":28,"height":28}],"label":[7]}}
//
// The full form leaves nothing out, and names each feature's type:
//
//	{"file":"a.tfrecord","record":0,"split":"train","features":{"image":{"bytes":[{"base64":"iVBO..."}]},"label":{"int64":[7]}}}
//
// A SequenceExample also has "feature_lists", with a list of steps for each. Any
// other payload is given whole, as "payload". docs/inspecting.md has the details.
package dump

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/tfshard/tfshard/inspect"
	"github.com/tfshard/tfshard/internal/pool"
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

func (o *Options) check() error {
	if o.Raw && (o.Full || len(o.Features) > 1) {
		return problem.Optionf("--raw gives bytes as they are, so it takes at most one feature, and no --full")
	}
	return nil
}

const (
	flushSize = 256 << 10
	aheadSize = 16 << 20 // What a worker may hold while it waits for its turn.
)

// Write writes the records in order, and returns how many it wrote. It stops at the first fault.
func Write(ctx context.Context, w io.Writer, in *inspect.Input, options Options) (written int64, err error) {
	if err := options.check(); err != nil {
		return 0, err
	}
	workers := pool.Workers(options.Workers)
	if options.Limit > 0 {
		workers = 1
	}
	// Files are read side by side, and each passes the turn to write to the next.
	turns := make([]chan struct{}, len(in.Files)+1)
	for i := range turns {
		turns[i] = make(chan struct{})
	}
	close(turns[0])
	lines := make([]formatter, workers)
	err = pool.Each(ctx, workers, len(in.Files), func(ctx context.Context, worker, i int) error {
		f := &lines[worker]
		f.start(&options, in.Files[i])
		if options.Limit > 0 {
			f.left = int64(options.Limit) - written
		}
		err := f.copyFile(ctx, w, in.Files[i], turns[i])
		select {
		case <-turns[i]:
			written += f.written
		case <-ctx.Done():
			return ctx.Err()
		}
		if err == nil {
			close(turns[i+1])
		}
		return err
	})
	if err == nil && (options.Limit == 0 || written < int64(options.Limit)) {
		err = cmp.Or(in.Err(), options.checkMet(in, lines...))
	}
	return written, err
}

// checkMet tells a mistyped name from an empty result.
func (o *Options) checkMet(in *inspect.Input, workers ...formatter) error {
	for _, key := range o.Keys {
		if !slices.ContainsFunc(workers, func(f formatter) bool { return f.keys[key] }) {
			return problem.InFilef(in.Path, "no record has the key %q", key)
		}
	}
	for _, name := range o.Features {
		if !slices.ContainsFunc(workers, func(f formatter) bool { return f.features[name] }) {
			return problem.InFilef(in.Path, "no record that was read has the feature %q", name)
		}
	}
	return nil
}

func (f *formatter) copyFile(ctx context.Context, w io.Writer, file *inspect.File, turn <-chan struct{}) error {
	flush := func(wait bool) error {
		select {
		case <-turn:
		default:
			if !wait {
				return nil
			}
			select {
			case <-turn:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return f.flush(w)
	}
	if f.left == 0 {
		return nil
	}
	_, err := file.Walk(ctx, nil, func(r inspect.Record) error {
		if err := f.add(r); err != nil {
			return err
		} else if f.left == 0 {
			return inspect.ErrStop
		} else if len(f.text) < flushSize {
			return nil
		}
		return flush(len(f.text) >= aheadSize)
	})
	if flushErr := flush(true); flushErr != nil {
		return flushErr
	}
	return err
}
