package reshard

import (
	"cmp"
	"context"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// maxSplits bounds the files that Collect holds open.
const maxSplits = 100

// Collect is Run for records that are not in shards yet. Fill passes each to add, which does
// not keep it, and may describe them in manifest. By default each split becomes one shard.
func Collect(ctx context.Context, folder string, options Options, fill func(manifest *shard.Manifest, add func(split string, payload []byte) error) error) (*shard.Manifest, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	j, err := begin(ctx, folder, options)
	if err != nil {
		return nil, err
	}
	defer j.draft.Close()

	manifest, spools := new(shard.Manifest), map[string]*spool{}
	err = fill(manifest, func(split string, payload []byte) error {
		to, err := j.spoolFor(ctx, spools, cmp.Or(j.Name, splits.Fit(split), splits.Default))
		if err != nil {
			return err
		}
		return to.Write(payload)
	})
	var sets []*shard.Set
	for _, split := range slices.Sorted(maps.Keys(spools)) {
		if err = cmp.Or(err, spools[split].close()); err == nil {
			var set *shard.Set
			if set, err = shard.Open(ctx, spools[split].path, shard.Options{Store: j.Store, NoManifest: true, MaxRecordSize: math.MaxInt64}); err == nil {
				set.Split, sets = split, append(sets, set)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return j.publish(ctx, sets, manifest)
}

func (j *job) spoolFor(ctx context.Context, spools map[string]*spool, split string) (*spool, error) {
	if known := spools[split]; known != nil {
		return known, nil
	} else if len(spools) == maxSplits {
		return nil, problem.InFilef("", "there are over %d splits", maxSplits)
	}
	made, err := newSpool(ctx, j.Store, j.draft.Scratch(split))
	if err == nil {
		spools[split] = made
	}
	return made, err
}

// spool is a temporary file of records.
type spool struct {
	*record.Writer
	file io.Closer
	path string
}

func newSpool(ctx context.Context, files store.Store, path string) (*spool, error) {
	file, err := files.Create(ctx, path)
	if err != nil {
		return nil, err
	}
	return &spool{record.NewWriter(file, record.None), file, path}, nil
}

func (s *spool) close() error { return cmp.Or(s.Close(), s.file.Close()) }
