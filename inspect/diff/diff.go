// Package diff compares the content of two data sets, whatever their order, sharding and compression.
//
// Each record is reduced to a few hashes. The two sets' hashes are then paired in rounds, from
// the closest match to the loosest, by a sort that spills to disk. What no round pairs was added or removed.
package diff

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/jobs/progress"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// sortMemory bounds the bytes of hashes and keys that a sort holds. The rest go to the temporary folder.
var sortMemory int64 = 32 << 20

// Options adjust Compare. They apply to both sets, and the zero value is a good default.
type Options struct {
	// Shards says how they are found and read.
	Shards shard.Options
	// Schema names the image, label and key where they are not found by themselves.
	Schema schema.Options
	// Workers defaults to the number of cores.
	Workers int
	// Progress, if set, is told how many bytes of shards are done.
	Progress func(done, total int64)
}

// Result is how the new set differs from the old. Its lists are sorted, and a sample may be in several.
type Result struct {
	OldRecords, NewRecords int64

	// Added, Removed and Moved give each sample's splits.
	Added, Removed, Moved []Change
	// Relabelled samples have another label or other annotations. The labels are given if they differ.
	Relabelled []Change
	// Changed samples have another image, or differ in any other feature.
	Changed []Change

	// IDs and Charset are the classes and characters whose ids differ, where both sets record them.
	IDs, Charset []IDChange
	// Fields are the features whose types differ, and the fields that the manifests describe differently.
	Fields []Change
	// Unchecked says what could not be compared.
	Unchecked []string
}

// Change is a sample or a field, and what it was and is. Old is empty for one that was added, and New for one that was removed.
type Change struct {
	// Name is a field's name or a sample's key. A sample with no key is called SHARD:RECORD.
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Equal reports whether the sets have the same content.
func (r *Result) Equal() bool {
	return len(r.Added)+len(r.Removed)+len(r.Moved)+len(r.Relabelled)+len(r.Changed)+len(r.IDs)+len(r.Charset)+len(r.Fields) == 0
}

// Compare reads every record of two sets, whose paths have any form that [shard.Open] takes. Damage to either is an error.
func Compare(ctx context.Context, oldPath, newPath string, options Options) (*Result, error) {
	before, err := openSide(ctx, oldPath, options.Shards)
	if err != nil {
		return nil, err
	}
	after, err := openSide(ctx, newPath, options.Shards)
	if err != nil {
		return nil, err
	}
	after.isNew = true
	result := new(Result)
	result.compareIDs(before, after)

	pairs := newPairing(result)
	defer pairs.close()
	pairs.ignoresSplits = len(before.Splits()) == 1 && len(after.Splits()) == 1 && (before.splitIsFileName() || after.splitIsFileName())
	done := &progress.Counter{Report: options.Progress}
	for _, s := range slices.Concat(before.Shards, after.Shards) {
		done.Total += s.Size
	}
	for _, s := range []*side{before, after} {
		if err := s.read(ctx, options, pairs, done); err != nil {
			return nil, err
		}
	}
	if err := pairs.finish(ctx); err != nil {
		return nil, err
	}
	result.OldRecords, result.NewRecords = before.records, after.records
	result.compareFields(before, after)
	for _, changes := range [][]Change{result.Added, result.Removed, result.Moved, result.Relabelled, result.Changed, result.Fields} {
		slices.SortFunc(changes, func(a, b Change) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Old, b.Old), cmp.Compare(a.New, b.New))
		})
	}
	return result, nil
}

// side is one of the two sets.
type side struct {
	*shard.Catalog
	isNew       bool
	description schema.Description
	records     int64
	features    featureKinds
}

func openSide(ctx context.Context, path string, options shard.Options) (*side, error) {
	catalog, err := shard.Find(ctx, options, path)
	if err != nil {
		return nil, err
	} else if err := catalog.Err(); err != nil {
		return nil, err
	}
	manifest, err := catalog.Description()
	if err != nil {
		return nil, err
	}
	return &side{Catalog: catalog, description: manifest.Description, features: featureKinds{}}, nil
}

// splitIsFileName reports whether nothing names the set's first split, so that it is only called after its files.
func (s *side) splitIsFileName() bool {
	_, usual := splits.Usual(s.Shards[0].Split)
	return !usual && s.Shards[0].Manifest == nil
}

// digests is what a worker makes of one run of records.
type digests struct {
	entries  [][]byte
	features featureKinds
	finished int64 // The size of the shard that this run ends.
	err      error
}

// read hashes the set's records on all cores, and adds them to the first round of pairing.
func (s *side) read(ctx context.Context, options Options, pairs *pairing, done *progress.Counter) error {
	var hashers pool.FreeList[hasher]
	return fetch.Parallel[digests]{
		Workers: options.Workers,
		Ahead:   128 * pool.Workers(options.Workers), // Digests are small, and compressed shards should be read side by side.
		Work: func(run *fetch.Run) digests {
			h, from := hashers.Get(), s.Shards[run.Source]
			defer hashers.Put(h)
			h.side, h.options = s, options.Schema
			found := h.digest(from, run.Records)
			if run.Last {
				found.finished = from.Size
			}
			return found
		},
		Consume: func(found digests) error {
			s.records += int64(len(found.entries))
			for name, kinds := range found.features {
				s.features[name] |= kinds
			}
			done.Add(found.finished)
			for _, encoded := range found.entries {
				if err := pairs.add(ctx, 0, encoded); err != nil {
					return err
				}
			}
			return found.err
		},
	}.Run(ctx, fetch.Of(fetch.Whole(s.Shards...)...))
}
