// Package check proves that shards are intact.
package check

import (
	"context"
	"errors"
	"io"

	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/internal/progress"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
)

// Options adjust Verify. The zero value checks every checksum, on all cores.
type Options struct {
	// Shards says how they are found and read.
	Shards shard.Options
	// Deep also parses each Example, and checks its image and label.
	Deep bool
	// MaxPixels makes a larger image a problem. The default is 2^28.
	MaxPixels int
	// Workers defaults to the number of cores.
	Workers int
	// Progress, if set, is told how many bytes of shards are done.
	Progress func(done, total int64)
}

// Report is what Verify found.
type Report struct {
	Shards  int   `json:"shards"`
	Records int64 `json:"records"` // Those whose checksums hold.
	Bytes   int64 `json:"bytes"`
	// Ignored are the files in a folder that are not named like shards.
	Ignored  []string     `json:"ignored"`
	Problems problem.List `json:"problems"`
}

// Verify checks both checksums of every record at the paths, and all that their
// manifests say. It goes on past damage, and returns a Report in any case. The
// error is the Report's Problems, unless the call was wrong or cancelled.
func Verify(ctx context.Context, paths []string, options Options) (*Report, error) {
	report := &Report{Ignored: []string{}}
	var shards []*shard.Shard
	for _, path := range paths {
		catalog, err := shard.Find(ctx, path, options.Shards)
		if _, wrongCall := errors.AsType[*problem.OptionError](err); wrongCall {
			return report, err
		} else if err != nil {
			report.Problems = append(report.Problems, problem.Of(err)...)
			continue
		}
		shards, report.Ignored = append(shards, catalog.Shards...), append(report.Ignored, catalog.Ignored...)
		for _, path := range catalog.Unlisted {
			report.Problems = append(report.Problems, problem.InFilef(path, "the manifest does not list this shard"))
		}
	}
	for _, shard := range shards {
		report.Shards, report.Bytes = report.Shards+1, report.Bytes+shard.Size
	}

	done, check := &progress.Counter{Report: options.Progress, Total: report.Bytes}, checkFraming
	if options.Deep {
		check = checkContent
	}
	options.Workers = pool.Workers(options.Workers)
	results := make([]result, len(shards))
	if err := check(ctx, shards, results, options, done); err != nil {
		return report, err
	}
	for _, result := range results {
		report.Records, report.Problems = report.Records+result.records, append(report.Problems, result.problems...)
	}
	if report.Records == 0 && len(report.Problems) == 0 {
		report.Problems = problem.Of(errors.New("no records were found"))
	}
	return report, report.Problems.Err()
}

// result is the outcome for one shard.
type result struct {
	records  int64
	problems problem.List
}

func (r *result) note(err error) { r.problems = append(r.problems, problem.Of(err)...) }

// walk calls next for each record of a shard, for as long as its framing holds.
func (r *result) walk(ctx context.Context, cursor *shard.Cursor, s *shard.Shard, next func() error) {
	if r.note(s.Err); !s.Readable() {
		return
	}
	r.note(s.CheckIndex(ctx))
	err := cursor.Start(ctx, s)
	defer cursor.Close()
	for err == nil {
		if err = next(); err == nil {
			r.records++
		} else if cursor.Recover() {
			r.note(err)
			err = nil
		}
	}
	if !errors.Is(err, io.EOF) {
		r.note(err)
	}
}

func checkFraming(ctx context.Context, shards []*shard.Shard, results []result, options Options, done *progress.Counter) error {
	cursors := make([]shard.Cursor, options.Workers)
	return pool.Each(ctx, options.Workers, len(shards), func(ctx context.Context, worker, i int) error {
		var own result // Its neighbours in results are written by other cores.
		own.walk(ctx, &cursors[worker], shards[i], cursors[worker].Check)
		results[i] = own
		done.Add(shards[i].Size)
		return nil
	})
}
