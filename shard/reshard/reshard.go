// Package reshard merges, splits, shuffles and recompresses shards. Payloads stay
// as they are, and memory does not grow with the data. The result is published
// as safely as a packed set, with an index and a manifest.
package reshard

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/jobs/progress"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
)

// Run rewrites the shards at paths as one set in folder, and returns its
// manifest. Splits stay apart. Any damage in the input stops it, and leaves the folder as it was.
func Run(ctx context.Context, paths []string, folder string, options Options) (*shard.Manifest, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	catalog, err := find(ctx, paths, folder, options)
	if err != nil {
		return nil, err
	}
	manifest, err := catalog.Description()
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
	draft *publishing.Draft
	done  progress.Counter
}

func begin(ctx context.Context, folder string, options Options) (*job, error) {
	draft, err := publishing.Begin(ctx, folder, publishing.Options{Overwrite: options.Overwrite, Store: options.Store})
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
	} else if err := j.Exclude.CheckUsed(); err != nil {
		return nil, problem.InFile("", err)
	} else if j.Exclude.Len() > 0 {
		manifest.Splits = slices.DeleteFunc(manifest.Splits, func(split shard.Split) bool { return len(split.Shards) == 0 })
	}
	if err := j.draft.Commit(ctx, manifest); err != nil {
		return nil, err
	}
	return manifest, nil
}

// find lists the input. Where that is the folder's own set, a stopped run may have left it pending.
func find(ctx context.Context, paths []string, folder string, options Options) (*shard.Catalog, error) {
	catalog, err := shard.Find(ctx, options.From, paths...)
	if options.Overwrite && errors.Is(err, shard.ErrPending) {
		if err := publishing.Settle(ctx, options.Store, folder); err != nil {
			return nil, err
		}
		catalog, err = shard.Find(ctx, options.From, paths...)
		apart := func(s *shard.Shard) bool { return address.Dir(s.Path) != address.Dir(catalog.Shards[0].Path) }
		if err == nil && slices.ContainsFunc(catalog.Shards, apart) {
			return nil, problem.InFilef(folder, "the set of a stopped run is now published; if that was this command, to run it again would add the other shards twice")
		}
	}
	return catalog, cmp.Or(err, catalog.Err(), leavesNoShardOut(catalog))
}

// leavesNoShardOut refuses a folder with a shard that its manifest lacks, unless that was named too.
func leavesNoShardOut(catalog *shard.Catalog) error {
	if strays := catalog.Strays(); len(strays) > 0 {
		return problem.InFilef(strays[0], "the manifest does not list this shard, so its records would be left out: name it as an input too, or move it")
	}
	return nil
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
