package shard

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// Catalog is what Find saw: the shards of every split, sound or not.
type Catalog struct {
	Shards []*Shard
	// Unlisted are the files that are named like shards, in a folder whose manifest lacks them.
	Unlisted []string
	// Ignored are a folder's other entries.
	Ignored []string

	files   store.Store
	folders map[string]*Manifest // The folders that were given as paths, each with its manifest or nil.
}

// Strays returns those of Unlisted that are not among the Shards, as they would be if a path had named them.
func (c *Catalog) Strays() []string {
	named := map[string]bool{}
	for i := 0; i < len(c.Shards) && len(c.Unlisted) > 0; i++ {
		named[address.Join(c.Shards[i].Path)] = true
	}
	return slices.DeleteFunc(slices.Clone(c.Unlisted), func(path string) bool { return named[address.Join(path)] })
}

// UnlistedIndexFiles returns the index files, in the folders that have a manifest, that belong to none of its shards.
func (c *Catalog) UnlistedIndexFiles(ctx context.Context) (paths []string, err error) {
	for folder, manifest := range c.folders {
		if manifest == nil || manifest.TFDS {
			continue
		}
		entries, err := setfile.List(ctx, c.files, address.Join(folder, setfile.IndexFolder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errors.ErrUnsupported) {
			return nil, problem.InFile(address.Join(folder, setfile.IndexFolder), err)
		}
		for _, entry := range manifest.Entries() {
			for _, name := range setfile.IndexFiles(entry.Name, entry.Compression) {
				delete(entries, path.Base(name))
			}
		}
		for name := range entries {
			if extension := path.Ext(name); name[0] != '.' && (extension == ".idx" || extension == ".blocks") {
				paths = append(paths, address.Join(folder, setfile.IndexFolder, name))
			}
		}
	}
	slices.Sort(paths)
	return paths, nil
}

// Splits returns the names of the splits, sorted.
func (c *Catalog) Splits() []string {
	names := make([]string, len(c.Shards))
	for i, shard := range c.Shards {
		names[i] = shard.Split
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Sets groups the shards by split, in the order of Splits.
func (c *Catalog) Sets() []*Set {
	var sets []*Set
	bySplit := func(a, b *Shard) int { return cmp.Compare(a.Split, b.Split) }
	for _, shard := range slices.SortedStableFunc(slices.Values(c.Shards), bySplit) {
		if len(sets) == 0 || sets[len(sets)-1].Split != shard.Split {
			sets = append(sets, &Set{Split: shard.Split, Manifest: shard.Manifest})
		}
		set := sets[len(sets)-1]
		set.Shards = append(set.Shards, shard)
		if shard.Err == nil && !set.Manifest.sameLabels(shard.Manifest) {
			shard.Err = problem.InFilef(shard.Path, "its classes or charset differ from those of %s", set.Shards[0].Path)
		}
	}
	return sets
}

// Err lists what is known to be wrong without reading: bad shards, and those that
// were added to an adopted folder, which would otherwise silently go unread.
func (c *Catalog) Err() error {
	var problems problem.List
	for _, shard := range c.Shards {
		problems = append(problems, problem.Of(shard.Err)...)
	}
	adopted := func(s *Shard) bool { return s.Entry != nil && s.Entry.Adopted }
	if len(c.Unlisted) > 0 && slices.ContainsFunc(c.Shards, adopted) {
		problems = append(problems, problem.InFilef(c.Unlisted[0],
			"the manifest lacks %s of this folder: adopt them all with {inspect.IndexOptions.Overwrite}", human.Count(len(c.Unlisted), "shard")))
	}
	return problems.Err()
}

// Description returns a manifest without splits for a new set of these shards' records.
// It fails if their own manifests disagree, since the new one would be wrong for some records.
func (c *Catalog) Description() (*Manifest, error) {
	var first *Shard
	merged, seen := new(Manifest), map[*Manifest]bool{nil: true}
	for _, s := range c.Shards {
		if seen[s.Manifest] {
			continue
		}
		seen[s.Manifest] = true
		if first == nil {
			first, *merged = s, *s.Manifest
			merged.Features, merged.Splits, merged.TFDS, merged.byName = maps.Clone(merged.Features), nil, false, nil
		} else if err := merged.merge(s.Manifest); err != nil {
			return nil, problem.InFilef(s.Path, "it cannot be one set with %s: %w", first.Path, err)
		}
	}
	return merged, nil
}
