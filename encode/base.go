package encode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// base is the set that is added to. The zero base is no set.
type base struct {
	manifest *shard.Manifest
	kept     []shard.Split // All its splits, except one that is replaced.
	shards   []*shard.Shard
	samples  []packed          // Sorted by key.
	groups   map[string]string // A split of each group.
}

// packed is what is remembered of a sample in the base.
type packed struct {
	key, split, group string
	class             int64
	size              int64  // Of its image files.
	picture, record   uint64 // Hashes of its image files, and of its whole record.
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

func findBase(ctx context.Context, folder string, options *Options) (base, error) {
	if !options.grows() {
		return base{}, nil
	}
	catalog, err := findSet(ctx, folder, options)
	if catalog == nil {
		return base{}, err
	}
	if !options.Append && !options.Overwrite && slices.Contains(catalog.Splits(), options.Name) {
		if !options.DryRun {
			_ = publishing.Settle(ctx, options.Store, folder) // This may be the rerun of one that was killed at its very end.
		}
		return base{}, problem.InFilef(folder, "it already has the split %s: pass {Options.Append} to add to it, or {Options.Overwrite} to replace it", options.Name)
	}
	manifest := catalog.Shards[0].Manifest
	replaced := func(split string) bool { return options.Overwrite && split == options.Name }
	return base{
		manifest: manifest,
		kept:     slices.DeleteFunc(slices.Clone(manifest.Splits), func(s shard.Split) bool { return replaced(s.Name) }),
		shards:   slices.DeleteFunc(catalog.Shards, func(s *shard.Shard) bool { return replaced(s.Split) }),
	}, nil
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

// read learns of every sample from the table of keys, or else from its shard. It stages a table that has them all.
func (b *base) read(ctx context.Context, f *format, to *target) error {
	if !b.exists() {
		return nil
	}
	parts := readKeyTable(ctx, store.OrDefault(to.Store), to.folder, b.shards)
	err := pool.Each(ctx, to.Workers, len(parts), func(ctx context.Context, _, i int) (err error) {
		if parts[i] == nil {
			parts[i], err = b.readShard(ctx, b.shards[i], f)
		}
		return err
	})
	if err == nil && !to.DryRun {
		err = to.draft.StageKeyTable(ctx, func(out io.Writer) error { return writeKeyTable(out, b.shards, parts) })
	}
	b.samples = slices.Concat(parts...)
	slices.SortStableFunc(b.samples, func(x, y packed) int { return cmp.Compare(x.key, y.key) })
	b.groups = map[string]string{}
	for _, old := range b.samples {
		if old.group != "" {
			b.groups[old.group] = old.split
		}
	}
	return err
}

func (b *base) readShard(ctx context.Context, from *shard.Shard, f *format) (samples []packed, _ error) {
	var view proto.View
	var s sample.Sample
	mapping := f.mapping.Select(func(field *sample.Field) bool {
		return field.Kind == "image" || slices.Contains([]string{sample.Label, sample.Group, dataField}, field.Name)
	})
	err := fetch.Whole(from)[0].Walk(ctx, func(r fetch.Record) error {
		if err := cmp.Or(view.Parse(r.Payload), mapping.Read(&view, &s)); err != nil {
			return problem.InFilef(from.Path, "record %d: %w", r.Place.Record, err)
		}
		next := packed{key: label.Normalize(string(s.Key)), split: from.Split, group: mapping.Spec.GroupOf(&s), record: xxh3.Hash(r.Payload)}
		if class, ok := mapping.Spec.Get(&s, sample.Label).(*sample.Class); ok {
			next.class = class.ID
		}
		next.picture, next.size = hashImage(mapping.Spec, &s)
		samples = append(samples, next)
		return nil
	})
	return samples, cmp.Or(from.Err, err)
}

// find returns the sample with a key in a split, or nil. With anywhere, one in another split will do.
func (b *base) find(key, split string, anywhere bool) (found *packed) {
	key = label.Normalize(key)
	i, _ := slices.BinarySearchFunc(b.samples, key, func(s packed, key string) int { return cmp.Compare(s.key, key) })
	for ; i < len(b.samples) && b.samples[i].key == key; i++ {
		if b.samples[i].split == split || found == nil && anywhere {
			found = &b.samples[i]
		}
	}
	return found
}

// checkSame refuses a record that has this sample's key and other content.
func (old *packed) checkSame(record []byte, f *format) error {
	const clash = "the split %s has another picture, label or field under this key: pass {Options.KeyPrefix} to add it as a new sample, " +
		"or pack afresh with {Options.Overwrite} to take changes in"
	switch {
	case xxh3.Hash(record) == old.record:
		return nil
	case f.pipeline != nil:
		return problem.Errorf(clash+"; if nothing has changed, give the {Options.Quality} and {Options.Seed} that the set was packed with", old.split)
	}
	return problem.Errorf(clash, old.split)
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
