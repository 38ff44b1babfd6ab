package encode

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// known is what is remembered of the base's samples. Once they are many, it lies on disk.
type known struct {
	keys             *spill.Index[packed]
	pictures, groups overlap.Places
	counts           map[classInSplit]int
}

type classInSplit struct {
	class int64
	split string
}

// packed is a sample of the base.
type packed struct {
	key, split string
	record     uint64 // A hash of the whole record.
}

func codePacked(c *spill.Coder, p *packed) {
	c.String(&p.key)
	c.String(&p.split)
	c.Uint64(&p.record)
}

func newKnown() known {
	keys := spill.NewIndex(codePacked)
	return known{keys, overlap.NewPlaces(), overlap.NewPlaces(), map[classInSplit]int{}}
}

// learn takes in the samples of some shards.
func (k *known) learn(ctx context.Context, shards []*shard.Shard, f *format, to *target) error {
	var mutex sync.Mutex
	err := pool.Each(ctx, to.Workers, len(shards), func(ctx context.Context, _, i int) error {
		table := newKeyTable()
		defer table.clear()
		if err := to.fillKeyTable(ctx, &table, shards[i], f); err != nil {
			return err
		}
		mutex.Lock()
		defer mutex.Unlock()
		return table.each(func(r *row) { k.add(r, shards[i].Split) })
	})
	if err != nil {
		return err
	}
	k.keys.Sort(func(a, b packed) int { return cmp.Or(cmp.Compare(a.split, b.split), cmp.Compare(a.record, b.record)) }, nil)
	k.pictures.Sort()
	k.groups.Sort()
	return k.err()
}

func (k *known) add(r *row, split string) {
	at := overlap.Place{Split: split, Key: label.Normalize(r.key)}
	k.keys.Add(xxh3.HashString(at.Key), packed{at.Key, split, r.record})
	k.pictures.AddPicture(r.picture, at)
	k.groups.AddGroup(r.group, at)
	k.counts[classInSplit{r.class, split}]++
}

// fillKeyTable loads a shard's table. If there is none, it reads the shard, and stages a table for the next append.
func (t *target) fillKeyTable(ctx context.Context, table *keyTable, from *shard.Shard, f *format) error {
	stamped := from.Entry != nil && from.Entry.Checksum != ""
	if from.Err != nil || stamped && table.load(ctx, store.OrDefault(t.Store), address.Join(t.folder, setfile.KeyTableFile(from.Entry.Name)), from.Entry) {
		return from.Err
	}
	var view proto.View
	var s sample.Sample
	mapping := f.mapping.Select(func(field *sample.Field) bool {
		return field.Kind == "image" || slices.Contains([]string{sample.Label, sample.Group, overlap.DataField}, field.Name)
	})
	err := fetch.Whole(from)[0].Walk(ctx, func(r fetch.Record) error {
		if err := cmp.Or(view.Parse(r.Payload), mapping.Read(&view, &s)); err != nil {
			return problem.InFilef(from.Path, "record %d: %w", r.Place.Record, err)
		}
		picture, _ := overlap.Hasher{Spec: mapping.Spec}.Picture(&s, &s, nil)
		table.add(new(newRow(mapping.Spec, &s, string(s.Key), picture, r.Payload)))
		return nil
	})
	if err != nil || !stamped || t.DryRun {
		return err
	}
	return table.save(ctx, &t.draft.Stage, from.Entry)
}

// find returns the sample with a key in a split, or nil. With anywhere, one in another split will do.
func (k *known) find(key, split string, anywhere bool) (found *packed) {
	key = label.Normalize(key)
	all := k.keys.Find(xxh3.HashString(key))
	for i := range all {
		if all[i].key == key && (all[i].split == split || found == nil && anywhere) {
			found = &all[i]
		}
	}
	return found
}

// err returns the first failure of the disk, after which samples go missing.
func (k *known) err() error { return cmp.Or(k.keys.Err(), k.pictures.Err(), k.groups.Err()) }

func (k *known) close() {
	k.keys.Close()
	k.pictures.Close()
	k.groups.Close()
}

// checkSame refuses the hash of a record that has this sample's key and other content.
func (old *packed) checkSame(record uint64, f *format) error {
	const clash = "the split %s has another picture, label or field under this key: pass {Options.KeyPrefix} to add it as a new sample, " +
		"or pack afresh with {Options.Overwrite} to take changes in"
	switch {
	case record == old.record:
		return nil
	case f.pipeline != nil:
		return problem.Errorf(clash+"; if nothing has changed, give the {Options.Quality} and {Options.Seed} that the set was packed with", old.split)
	}
	return problem.Errorf(clash, old.split)
}
