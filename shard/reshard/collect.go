package reshard

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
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

	manifest, spools := new(shard.Manifest), map[string]*spill.Spool{}
	err = fill(manifest, func(split string, payload []byte) error {
		to, err := j.spoolFor(ctx, spools, cmp.Or(j.Name, splits.Fit(split), splits.Default))
		if err != nil {
			return err
		}
		return to.Write(payload)
	})
	var sets []*shard.Set
	for _, split := range slices.Sorted(maps.Keys(spools)) {
		if err = cmp.Or(err, spools[split].Close()); err == nil {
			var set *shard.Set
			if set, err = shard.Open(ctx, spools[split].Path, shard.Options{Store: j.Store, NoManifest: true, MaxRecordSize: math.MaxInt64}); err == nil {
				set.Split, sets = split, append(sets, set)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return j.publish(ctx, sets, manifest)
}

func (j *job) spoolFor(ctx context.Context, spools map[string]*spill.Spool, split string) (*spill.Spool, error) {
	if known := spools[split]; known != nil {
		return known, nil
	} else if len(spools) == maxSplits {
		return nil, problem.InFilef("", "there are over %d splits", maxSplits)
	}
	made, err := spill.NewSpool(ctx, j.Store, j.draft.Scratch(split))
	if err == nil {
		spools[split] = made
	}
	return made, err
}
