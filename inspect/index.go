package inspect

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/inspect/internal/input"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/jobs/progress"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// IndexOptions adjust Index. The zero value is a good default.
type IndexOptions struct {
	// From says how the shards are found and read.
	From shard.Options
	// Folder, if set, takes the index files, and nothing is written beside the shards.
	Folder string
	// Overwrite adopts a folder again, as it now is, where its shards have changed since it was adopted.
	Overwrite bool
	// Workers defaults to the number of cores.
	Workers int
	// Progress, if set, is told how many of the shards' bytes are done.
	Progress func(done, total int64)
}

// IndexReport is what Index did.
type IndexReport struct {
	Records int64 `json:"records"`
	Shards  int   `json:"shards"`
	// Written lists the index files that were missing or stale, or asked for elsewhere.
	Written []string `json:"written"`
	// Adopted is set where a manifest was written.
	Adopted bool `json:"adopted"`
	// Compressed counts the shards that DALI cannot read.
	Compressed int `json:"compressed"`
}

// Index verifies shards and gives each an index, index/NAME.idx, as DALI and the
// Python package tfrecord read it. A whole folder of another writer's shards also
// gets a manifest, so that verify finds any later change. The shards stay untouched.
//
// Shards of JPEG files that have a manifest also get entry points, index/NAME.entries, with which a loader decodes crops faster.
func Index(ctx context.Context, path string, options IndexOptions) (*IndexReport, error) {
	x := &indexer{IndexOptions: options, files: store.OrDefault(options.From.Store)}
	info, statErr := x.files.Stat(ctx, path) // A pattern has none.
	intoFolder := statErr == nil && info.IsDir() && options.Folder == ""
	var err error
	if x.in, err = Open(ctx, path, options.From); intoFolder && errors.Is(err, shard.ErrPending) {
		if err = publishing.Settle(ctx, x.files, path); err == nil {
			x.in, err = Open(ctx, path, options.From)
		}
	}
	if err != nil {
		return nil, err
	} else if statErr != nil && address.Dir(x.in.Files[0].Path) == address.Join(path) {
		return nil, problem.InFile(path, statErr)
	}
	previous := x.in.Files[0].Manifest()
	ours := slices.ContainsFunc(x.in.Files, func(f *input.File) bool { return hasManifest(f) && !f.Shard.Entry.Adopted })
	adopt := intoFolder && options.From.Split == "" && (!hasManifest(x.in.Files[0]) || options.Overwrite && !ours)
	if options.Overwrite && !adopt {
		return nil, problem.Optionf("{IndexOptions.Overwrite} is for a whole folder of another writer's shards")
	} else if adopt && hasManifest(x.in.Files[0]) {
		options.From.NoManifest = true
		if x.in, err = Open(ctx, path, options.From); err != nil {
			return nil, err
		}
	}
	if err := x.start(); err != nil {
		return nil, err
	}
	if adopt {
		return x.report(true, x.adopt(ctx, path, previous))
	}
	if err = x.each(ctx, x.refresh); err == nil {
		err = x.listEntryPoints(ctx)
	}
	return x.report(false, err)
}

func hasManifest(f *input.File) bool { return f.Shard.Entry != nil && !f.Shard.Manifest.TFDS }

type indexer struct {
	IndexOptions
	files   store.Store
	in      *Input
	entries []shard.Entry
	written [][]string // By shard.
}

func (x *indexer) start() error {
	x.entries, x.written = make([]shard.Entry, len(x.in.Files)), make([][]string, len(x.in.Files))
	byTarget := map[string]*input.File{}
	for _, file := range x.in.Files {
		if other := byTarget[x.target(file)]; other != nil {
			return problem.Optionf("%s and %s would have the same index file: index their folders one by one", other.Path, file.Path)
		}
		byTarget[x.target(file)] = file
	}
	return x.in.Err
}

func (x *indexer) target(file *input.File) string {
	return address.Join(cmp.Or(x.Folder, address.Join(address.Dir(file.Path), setfile.IndexFolder)), address.Base(file.Path)+".idx")
}

func (x *indexer) each(ctx context.Context, work func(ctx context.Context, i int) error) error {
	done := progress.Counter{Report: x.Progress}
	for _, file := range x.in.Files {
		done.Total += file.Shard.Size
	}
	return pool.Each(ctx, pool.Workers(x.Workers), len(x.in.Files), func(ctx context.Context, _, i int) error {
		defer done.Add(x.in.Files[i].Shard.Size)
		if err := work(ctx, i); err != nil || x.Folder != "" || hasManifest(x.in.Files[i]) {
			return err
		}
		return x.replaceStale(ctx, i)
	})
}

// replaceStale rewrites another indexer's files where they no longer fit, since a program that is pointed at them would read garbage.
func (x *indexer) replaceStale(ctx context.Context, i int) error {
	file := x.in.Files[i]
	stale, err := file.Shard.StaleIndexFiles(ctx)
	for _, path := range stale {
		if err == nil && !slices.Contains(x.written[i], path) {
			_, err = publishing.WriteIndex(ctx, file.Shard, path)
			x.written[i] = append(x.written[i], path)
		}
	}
	return err
}

// refresh writes one shard's index files, unless a manifest shows them to be sound.
func (x *indexer) refresh(ctx context.Context, i int) (err error) {
	file := x.in.Files[i]
	if !hasManifest(file) || x.Folder != "" {
		x.entries[i], err = publishing.WriteIndex(ctx, file.Shard, x.target(file))
		x.written[i] = []string{x.target(file)}
		return err
	}
	if x.entries[i] = *file.Shard.Entry; publishing.CheckRecordIndex(ctx, file.Shard) != nil {
		err, x.written[i] = publishing.RestoreIndex(ctx, file.Shard), []string{x.target(file)}
	} else {
		err = file.Walk(ctx, nil, func(input.Record) error { return nil })
	}
	if err != nil {
		return err
	}
	return x.addEntryPoints(ctx, i)
}

func (x *indexer) addEntryPoints(ctx context.Context, i int) error {
	written, err := publishing.WriteEntryPoints(ctx, x.in.Files[i].Shard, &x.entries[i])
	x.written[i] = append(x.written[i], written...)
	return err
}

// listEntryPoints puts new files of entry points in their shards' manifests.
func (x *indexer) listEntryPoints(ctx context.Context) error {
	byFolder := map[string][]shard.Entry{}
	for i, file := range x.in.Files {
		if folder := address.Dir(file.Path); hasManifest(file) && x.Folder == "" && x.entries[i] != *file.Shard.Entry {
			byFolder[folder] = append(byFolder[folder], x.entries[i])
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		if err := publishing.ListEntryPoints(ctx, x.files, folder, byFolder[folder]); err != nil {
			return err
		}
	}
	return nil
}

func (x *indexer) adopt(ctx context.Context, folder string, previous *shard.Manifest) error {
	draft, err := publishing.Begin(ctx, folder, publishing.Options{Overwrite: x.Overwrite, Store: x.files})
	if err != nil {
		return err
	}
	defer draft.Close()
	err = x.each(ctx, func(ctx context.Context, i int) (err error) {
		if x.entries[i], err = draft.Adopt(ctx, x.in.Files[i].Shard); err != nil {
			return err
		}
		x.written[i] = []string{x.target(x.in.Files[i])}
		return x.addEntryPoints(ctx, i)
	})
	if err != nil {
		return err
	}
	manifest := &shard.Manifest{Description: schema.Description{Classes: previous.Classes, FeatureClasses: previous.FeatureClasses}}
	characters, err := x.charset(ctx)
	if err != nil {
		return err
	}
	// Characters keep the ids that they had before the change.
	manifest.Charset = slices.Concat(previous.Charset, slices.DeleteFunc(characters, func(char string) bool { return slices.Contains(previous.Charset, char) }))
	for i, file := range x.in.Files {
		if i == 0 || file.Split != x.in.Files[i-1].Split {
			manifest.Splits = append(manifest.Splits, shard.Split{Name: file.Split})
		}
		split := &manifest.Splits[len(manifest.Splits)-1]
		split.Shards = append(split.Shards, x.entries[i])
	}
	return draft.Commit(ctx, manifest)
}

// charset returns the characters of all splits' labels, if the records are images with text.
func (x *indexer) charset(ctx context.Context) ([]string, error) {
	var first input.Sample
	file := x.in.Files[max(slices.IndexFunc(x.entries, func(e shard.Entry) bool { return e.Records > 0 }), 0)]
	err := file.Walk(ctx, nil, func(r input.Record) error {
		_ = first.Read(r) // Only its spec matters.
		return fs.SkipAll
	})
	if err != nil || first.Mapping == nil || first.NeedImage() != nil || schema.KindOfLabel(first.Spec) != schema.Text {
		return nil, err
	}
	summary, err := Describe(ctx, x.in, Options{All: true, Workers: x.Workers})
	if err != nil {
		return nil, err
	}
	return summary.Characters, summary.Problems.Err()
}

func (x *indexer) report(adopted bool, err error) (*IndexReport, error) {
	if errors.Is(err, publishing.ErrExists) { // Another writer was quicker.
		return nil, problem.InFile(x.in.Path, store.ErrChanged)
	} else if err != nil {
		return nil, err
	}
	report := &IndexReport{Shards: len(x.entries), Written: append([]string{}, slices.Concat(x.written...)...), Adopted: adopted}
	for _, entry := range x.entries {
		if report.Records += entry.Records; entry.Compression != record.None {
			report.Compressed++
		}
	}
	return report, nil
}
