// Package reshard merges, splits, shuffles and recompresses shards. Payloads stay
// as they are, and memory does not grow with the data. The result is published
// as safely as a packed set, with an index and a manifest.
package reshard

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfshard/tfshard/internal/progress"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
)

// Run rewrites the shards at paths as one set in folder, and returns its
// manifest. Splits stay apart. Any damage in the input stops it, and leaves the folder as it was.
func Run(ctx context.Context, paths []string, folder string, options Options) (*shard.Manifest, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	catalog, problems := shard.FindAll(ctx, paths, options.From)
	if len(problems) > 0 {
		return nil, problems
	}
	if err := catalog.Err(); err != nil {
		return nil, err
	}
	manifest, err := describe(catalog.Shards)
	if err != nil {
		return nil, err
	}
	j, err := begin(ctx, folder, options)
	if err != nil {
		return nil, err
	}
	defer j.draft.Close()
	if err := keepsOwnInput(folder, j.draft.Previous, catalog.Shards); err != nil {
		return nil, err
	}
	return j.publish(ctx, group(catalog.Shards, options.Name), manifest)
}

// job is a set on its way into a folder.
type job struct {
	Options
	draft *shard.Draft
	done  progress.Counter
}

func begin(ctx context.Context, folder string, options Options) (*job, error) {
	draft, err := shard.Begin(ctx, folder, shard.DraftOptions{Overwrite: options.Overwrite, Store: options.Store})
	return &job{Options: options, draft: draft, done: progress.Counter{Report: options.Progress, Total: -1}}, err
}

func (j *job) publish(ctx context.Context, sets []*shard.Set, manifest *shard.Manifest) (_ *shard.Manifest, err error) {
	manifest.Splits = make([]shard.Split, len(sets))
	for i, set := range sets {
		manifest.Splits[i].Name = set.Split
	}
	if err := j.draft.Claim(ctx, manifest.Splits); err != nil {
		return nil, err
	}
	var records int64
	for i, set := range sets {
		if manifest.Splits[i].Shards, err = j.writeSplit(ctx, set); err != nil {
			return nil, err
		}
		records += manifest.Splits[i].Records()
	}
	if records == 0 {
		return nil, problem.InFilef("", "there are no records to write")
	}
	if err := j.draft.Commit(ctx, manifest); err != nil {
		return nil, err
	}
	return manifest, nil
}

// describe returns what the input's manifests say of its records. An id must mean the same in all of them.
func describe(shards []*shard.Shard) (*shard.Manifest, error) {
	var described *shard.Shard
	for _, s := range shards {
		if described == nil && s.Manifest != nil {
			described = s
		} else if described != nil && !described.Manifest.SameLabels(s.Manifest) {
			return nil, problem.InFilef(s.Path, "its classes or charset differ from those of %s, so the two cannot be one set", described.Path)
		}
	}
	if described == nil {
		return new(shard.Manifest), nil
	}
	manifest := *described.Manifest
	manifest.TFDS = false
	return &manifest, nil
}

// keepsOwnInput refuses to replace a set by a part of itself, which would delete the rest.
func keepsOwnInput(folder string, previous *shard.Manifest, input []*shard.Shard) error {
	if previous == nil {
		return nil
	}
	unread := map[shard.Entry]bool{}
	for _, split := range previous.Splits {
		for _, entry := range split.Shards {
			unread[entry] = true
		}
	}
	all := len(unread)
	for _, s := range input {
		if s.Entry != nil {
			delete(unread, *s.Entry)
		}
	}
	if len(unread) > 0 && len(unread) < all {
		return problem.Optionf("the input is only a part of the set in %s, and replacing that would delete the rest: choose another folder", folder)
	}
	return nil
}

// group sorts shards into the output's splits, and keeps their order within each.
func group(shards []*shard.Shard, name string) (sets []*shard.Set) {
	byName := map[string]*shard.Set{}
	for _, s := range shards {
		split := cmp.Or(name, splits.Fit(s.Split))
		if byName[split] == nil {
			byName[split] = &shard.Set{Split: split}
			sets = append(sets, byName[split])
		}
		byName[split].Shards = append(byName[split].Shards, s)
	}
	slices.SortFunc(sets, func(a, b *shard.Set) int { return cmp.Compare(a.Split, b.Split) })
	return sets
}
