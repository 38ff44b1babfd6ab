package encode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/mix"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
)

// base is the set that a Plan adds to. The zero base is no set.
type base struct {
	manifest *shard.Manifest
	kept     []shard.Split // All its splits, but one that is replaced.
	shards   []*shard.Shard
	samples  []packed // Sorted by key.
}

// packed is what is worth knowing of a sample in the base.
type packed struct {
	key, split, label, group string
	size                     int64
	digest                   uint64
}

// findSet returns the shards that a folder's manifest lists, or nil if there is none.
func findSet(ctx context.Context, folder string, options Options) (*shard.Catalog, error) {
	if info, err := store.OrDefault(options.Store).Stat(ctx, folder); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	}
	catalog, err := shard.Find(ctx, folder, shard.Options{Store: options.Store, MaxRecordSize: options.MaxRecordSize})
	if errors.Is(err, shard.ErrNoShards) || err == nil && (catalog.Shards[0].Manifest == nil || catalog.Shards[0].Manifest.TFDS) {
		return nil, nil
	}
	return catalog, err
}

func (p *Plan) findBase(ctx context.Context) error {
	if !p.options.grows() {
		return nil
	}
	catalog, err := findSet(ctx, p.folder, p.options)
	if catalog == nil {
		return err
	}
	name, manifest := p.options.Name, catalog.Shards[0].Manifest
	if !p.options.Append && !p.options.Overwrite && slices.Contains(catalog.Splits(), name) {
		if !p.options.DryRun {
			_ = shard.Settle(ctx, p.options.Store, p.folder) // This may be the rerun of one that was killed at its very end.
		}
		return problem.InFilef(p.folder, "it already has the split %s: pass --append to add to it, or --overwrite to replace it", name)
	}
	replaced := func(split string) bool { return p.options.Overwrite && split == name }
	p.base = base{
		manifest: manifest,
		kept:     slices.DeleteFunc(slices.Clone(manifest.Splits), func(s shard.Split) bool { return replaced(s.Name) }),
		shards:   slices.DeleteFunc(catalog.Shards, func(s *shard.Shard) bool { return replaced(s.Split) }),
	}
	return nil
}

func (b *base) hasOtherSplits() bool {
	return slices.ContainsFunc(b.kept, func(s shard.Split) bool { return s.Name != splits.Default })
}

// checkBase refuses to add samples of another shape.
func (p *Plan) checkBase() error {
	old := p.base.manifest
	if len(p.base.kept) == 0 {
		return nil
	}
	spell := func(features map[string]string) string {
		names := slices.Sorted(maps.Keys(features))
		for i, name := range names {
			names[i] += ":" + features[name]
		}
		return strings.Join(names, ", ")
	}
	switch {
	case old.Schema != string(p.options.Schema) || !maps.Equal(old.Features, p.features()):
		return problem.Optionf("%s has the features %s, and these samples would have %s: give the flags that it was packed with", p.folder, spell(old.Features), spell(p.features()))
	case old.Transform != p.options.Transform.String():
		return problem.Optionf("%s was packed with the transform %q, and this one is %q", p.folder, old.Transform, p.options.Transform)
	}
	return nil
}

// read goes through every record, which also keeps a damaged set from growing.
func (b *base) read(ctx context.Context, names schema.Schema, workers int) error {
	parts := make([][]packed, len(b.shards))
	err := pool.Each(ctx, workers, len(parts), func(ctx context.Context, _, i int) (err error) {
		parts[i], err = b.readShard(ctx, b.shards[i], names)
		return err
	})
	b.samples = slices.Concat(parts...)
	slices.SortStableFunc(b.samples, func(x, y packed) int { return cmp.Compare(x.key, y.key) })
	return err
}

func (b *base) readShard(ctx context.Context, from *shard.Shard, names schema.Schema) (samples []packed, err error) {
	var cursor shard.Cursor
	defer cursor.Close()
	var view proto.View
	var sample schema.Sample
	if err := cmp.Or(from.Err, cursor.Start(ctx, from)); err != nil {
		return nil, err
	}
	for {
		payload, err := cursor.Next()
		if errors.Is(err, io.EOF) {
			return samples, nil
		} else if err != nil {
			return nil, err
		}
		if err = cmp.Or(view.Parse(payload), names.Read(&view, &sample)); err == nil && sample.LabelKind == schema.Class {
			err = sample.CheckClass(b.manifest.Classes)
		}
		if err != nil {
			return nil, problem.InFilef(from.Path, "record %d: %w", len(samples), err)
		}
		group, _ := view.Get(source.GroupFeature).Bytes()
		next := packed{key: label.Normalize(string(sample.Key)), split: from.Split, label: string(sample.Text), group: string(group), digest: digestOf(sample.Images)}
		if sample.LabelKind == schema.Class {
			next.label = b.manifest.Classes[sample.Class]
		}
		for _, image := range sample.Images {
			next.size += int64(len(image))
		}
		samples = append(samples, next)
	}
}

// digestOf is never 0.
func digestOf(images [][]byte) (digest uint64) {
	for _, image := range images {
		digest = mix.Pair(digest, xxh3.Hash(image))
	}
	return max(digest, 1)
}

// find returns the sample with a key, in the given split if one has it there, and otherwise in any unless strict.
func (b *base) find(key, split string, strict bool) (found *packed) {
	i, _ := slices.BinarySearchFunc(b.samples, key, func(s packed, key string) int { return cmp.Compare(s.key, key) })
	for ; i < len(b.samples) && b.samples[i].key == key; i++ {
		if b.samples[i].split == split || found == nil && !strict {
			found = &b.samples[i]
		}
	}
	return found
}

// dropRepeats takes the samples that are packed already out of the listing. It
// returns them, each in its split, if their stored images no longer tell what they were.
func (p *Plan) dropRepeats() (repeats []source.Item) {
	p.listing.Items = slices.DeleteFunc(p.listing.Items, func(item source.Item) bool {
		if len(p.base.samples) == 0 {
			return false
		}
		old := p.base.find(label.Normalize(item.Key), item.Split, p.options.Name != "")
		if old == nil {
			return false
		}
		if old.label != item.Label || p.pipeline == nil && old.size != item.Size {
			err := fmt.Errorf("%s has another label or file under this key, and keeps it: to take changes in, pack afresh with --overwrite", old.split)
			p.warnings = append(p.warnings, p.listing.Problem(&item, err))
		}
		if p.repeated++; p.pipeline != nil && len(p.options.Shares) > 0 {
			item.Split = old.split
			repeats = append(repeats, item)
		}
		return true
	})
	return repeats
}

// nextSeries names new shards so that they make a whole -of-N series of their own, which train-* still meets.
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
