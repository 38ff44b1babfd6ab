package encode

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// base is the set that is added to. It has no manifest if there is none.
type base struct {
	manifest *shard.Manifest
	kept     []shard.Split // All its splits, except one that is replaced.
	shards   []*shard.Shard
	known
}

// findSet returns the shards that a folder's manifest lists, or nil if there is none.
func findSet(ctx context.Context, folder string, options *Options) (*shard.Catalog, error) {
	if info, err := store.OrDefault(options.Store).Stat(ctx, folder); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	}
	catalog, err := shard.Find(ctx, shard.Options{Store: options.Store, MaxRecordSize: options.MaxRecordSize}, folder)
	if errors.Is(err, setfile.ErrNoShards) || err == nil && (catalog.Shards[0].Manifest == nil || catalog.Shards[0].Manifest.TFDS) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return catalog, nil
}

// locate looks for the set in a folder, if the options add to it.
func (b *base) locate(ctx context.Context, folder string, options *Options) error {
	if !options.grows() {
		return nil
	}
	catalog, err := findSet(ctx, folder, options)
	if catalog == nil {
		return err
	}
	if !options.Append && !options.Overwrite && slices.Contains(catalog.Splits(), options.Name) {
		if !options.DryRun {
			_ = publishing.Settle(ctx, options.Store, folder) // This may be the rerun of one that was killed at its very end.
		}
		return problem.InFile(folder, problem.Optionf("it already has the split %s: pass {Options.Append} to add to it, or {Options.Overwrite} to replace it", options.Name))
	}
	replaced := func(split string) bool { return options.Overwrite && split == options.Name }
	b.manifest = catalog.Shards[0].Manifest
	b.kept = slices.DeleteFunc(slices.Clone(b.manifest.Splits), func(s shard.Split) bool { return replaced(s.Name) })
	b.shards = slices.DeleteFunc(catalog.Shards, func(s *shard.Shard) bool { return replaced(s.Split) })
	return nil
}

func (b *base) exists() bool { return len(b.kept) > 0 }

// spec returns the fields with their classes, or nil if no split is kept.
func (b *base) spec() sample.Spec {
	if !b.exists() {
		return nil
	}
	return b.manifest.Spec()
}

func (b *base) hasOtherSplits() bool {
	return slices.ContainsFunc(b.kept, func(s shard.Split) bool { return s.Name != splits.Default })
}

// checkForm refuses to add samples with other features, or after another transform.
func (b *base) checkForm(folder string, next *shard.Manifest) error {
	spell := func(features map[string]string) string {
		names := slices.Sorted(maps.Keys(features))
		for i, name := range names {
			names[i] += ":" + features[name]
		}
		return strings.Join(names, ", ")
	}
	switch old := b.manifest; {
	case !b.exists():
	case old.Schema != next.Schema || !maps.Equal(old.Features, next.Features):
		return problem.Optionf("%s has the features %s, and these samples would have %s: give the options that it was packed with", folder, spell(old.Features), spell(next.Features))
	case old.Fields != nil && !reflect.DeepEqual(old.Fields, next.Fields):
		return problem.Optionf("%s has features of these names, but of other kinds or lengths: give the options that it was packed with", folder)
	case old.Transform != next.Transform:
		return problem.Optionf("%s was packed with the transform %q, and this one is %q", folder, old.Transform, next.Transform)
	}
	return nil
}

// nextSeries names new shards so that they make a whole -of-N series of their own, which train-* still matches.
func (b *base) nextSeries(split string) string {
	i := slices.IndexFunc(b.kept, func(s shard.Split) bool { return s.Name == split })
	if i < 0 {
		return split
	}
	taken := map[string]bool{}
	for _, entry := range b.kept[i].Shards {
		part, _, _ := strings.Cut(strings.TrimPrefix(entry.Name, split+"-"), "-")
		taken[part] = true
	}
	for n := 2; ; n++ {
		if part := fmt.Sprint("part", n); !taken[part] {
			return split + "-" + part
		}
	}
}

// with returns the splits of the set once the given shards are added.
func (b *base) with(added []shard.Split) (all []shard.Split) {
	shards := map[string][]shard.Entry{}
	for _, split := range slices.Concat(b.kept, added) {
		shards[split.Name] = append(shards[split.Name], split.Shards...)
	}
	for _, name := range slices.Sorted(maps.Keys(shards)) {
		all = append(all, shard.Split{Name: name, Shards: shards[name]})
	}
	return all
}
