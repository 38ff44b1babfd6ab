package check

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/jobs/progress"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/salvage"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// RepairOptions adjust Repair. The zero value is a good default.
type RepairOptions struct {
	// Shards says how the damaged shards are found and read.
	Shards shard.Options
	// Store holds the output. The default is the local disk.
	Store store.Store
	// Workers defaults to the number of cores.
	Workers int
	// Progress, if set, is told how many bytes of shards are done.
	Progress func(done, total int64)
}

// RepairReport is what Repair did.
type RepairReport struct {
	// Manifest describes the new set. It is nil if nothing was published.
	Manifest *shard.Manifest
	Records  int64 // Those that were kept.
	// Losses lists each range of bytes that gave no record.
	Losses []Loss
	// Problems lists the losses in words, and all else that was wrong with the input.
	Problems problem.List
}

// Loss is a range of bytes that gave no record.
type Loss struct {
	File string `json:"file"`
	// Start and End count the file's own bytes if Compressed is set, and otherwise
	// uncompressed ones. End is the first byte after the range.
	Start      int64 `json:"start"`
	End        int64 `json:"end"`
	Compressed bool  `json:"compressed"`
}

// Repair publishes in folder a new set with every record at path whose checksums
// hold, each shard in its own order and compression. It never writes to its input.
// Damage is no error, unless no record is left. It returns a report in any case.
func Repair(ctx context.Context, path, folder string, options RepairOptions) (*RepairReport, error) {
	report := &RepairReport{Losses: []Loss{}}
	catalog, err := find(ctx, []string{path}, options.Shards, &report.Problems)
	if err != nil {
		return report, err
	} else if len(catalog.Shards) == 0 {
		return &RepairReport{Losses: report.Losses}, report.Problems
	}
	manifest, rescues, err := planRepair(catalog)
	if err != nil {
		return report, err
	}
	draft, err := beginApart(ctx, catalog.Shards, folder, options)
	if err != nil {
		return report, err
	}
	defer draft.Close()

	if err := draft.Claim(ctx, manifest.Splits); err != nil {
		return report, err
	}
	done := progress.Counter{Report: options.Progress}
	for _, s := range catalog.Shards {
		done.Total += s.Size
	}
	err = pool.Each(ctx, min(pool.Workers(options.Workers), 32), len(rescues), func(ctx context.Context, _, i int) error {
		defer done.Add(rescues[i].from.Size)
		return rescues[i].run(ctx, draft.Stage, options.Shards.MaxRecordSize)
	})
	if err != nil {
		return report, err
	}
	var records int64
	for _, r := range rescues {
		records += r.entry.Records
		report.Losses, report.Problems = append(report.Losses, r.losses...), append(report.Problems, r.problems...)
	}
	if records == 0 {
		return report, problem.InFilef(path, "no sound record was found, so nothing was written")
	}
	if err := draft.Commit(ctx, manifest); err != nil {
		return report, explainExisting(err, folder)
	}
	if errors.Is(report.Problems, setfile.ErrManifestDamaged) {
		report.Problems = append(report.Problems, problem.InFilef(folder, "it has no class names or charset: to keep them, give a sound copy of the manifest with {Options.Manifest}"))
	}
	report.Manifest, report.Records = manifest, records
	return report, nil
}

// beginApart starts a set in a folder that holds neither the input nor another set.
func beginApart(ctx context.Context, input []*shard.Shard, folder string, options RepairOptions) (*publishing.Draft, error) {
	target, _ := store.OrDefault(options.Store).Stat(ctx, folder) // Begin reports a failure.
	for i, s := range input {
		if i > 0 && address.Dir(s.Path) == address.Dir(input[i-1].Path) || target == nil {
			continue
		}
		source, _ := store.OrDefault(options.Shards.Store).Stat(ctx, address.Dir(s.Path))
		if os.SameFile(source, target) || address.Dir(s.Path) == address.Join(folder) {
			return nil, problem.Optionf("%s holds the damaged shards, which repair never touches: choose another folder", folder)
		}
	}
	draft, err := publishing.Begin(ctx, folder, publishing.Options{Store: options.Store})
	return draft, explainExisting(err, folder)
}

func explainExisting(err error, folder string) error {
	if errors.Is(err, publishing.ErrExists) {
		return problem.InFile(folder, problem.Optionf("it already holds a data set, and repair replaces nothing: choose another folder"))
	}
	return err
}

// planRepair lists each shard in a new manifest, which keeps the old one's description of the records.
func planRepair(catalog *shard.Catalog) (manifest *shard.Manifest, rescues []*rescue, err error) {
	if manifest, err = catalog.Description(); err != nil {
		return nil, nil, err
	}
	for _, set := range catalog.Sets() {
		split := shard.Split{Name: set.Split, Shards: make([]shard.Entry, len(set.Shards))}
		for i, s := range set.Shards {
			split.Shards[i].Name = setfile.ShardName(split.Name, i, len(set.Shards))
			rescues = append(rescues, &rescue{from: s, entry: &split.Shards[i], problems: problem.Of(s.Err)})
		}
		manifest.Splits = append(manifest.Splits, split)
	}
	return manifest, rescues, nil
}

// rescue is the repair of one shard. One that is missing or wholly lost becomes an empty shard.
type rescue struct {
	from     *shard.Shard
	entry    *shard.Entry
	losses   []Loss
	problems problem.List
}

func (r *rescue) run(ctx context.Context, stage publishing.Stage, maxSize int64) (err error) {
	damaged, compression := salvage.File{Content: bytes.NewReader(nil), Size: r.from.Size, MaxSize: maxSize}, record.None
	if r.from.Entry != nil {
		compression = r.from.Entry.Compression
	}
	if r.from.Readable() {
		file, err := r.from.Open(ctx)
		if err != nil {
			return err
		}
		defer file.Close()
		damaged.Content = file
	}
	if compression, err = damaged.Compression(compression); err != nil {
		return problem.InFile(r.from.Path, err)
	}
	*r.entry, err = stage.Write(ctx, r.entry.Name, compression, func(add func([]byte) error) error {
		return damaged.Run(compression, add, func(loss salvage.Loss) { r.lose(loss, compression) })
	})
	if err != nil {
		return err
	}
	if r.entry.Records == 0 && len(r.losses) > 0 {
		if other := identify(io.NewSectionReader(damaged.Content, 0, damaged.Size)); other != nil {
			r.problems = append(r.problems, problem.InFile(r.from.Path, other))
		}
	}
	return r.compare()
}

func (r *rescue) lose(loss salvage.Loss, compression record.Compression) {
	unit := "bytes"
	if !loss.Compressed && compression != record.None {
		unit = "uncompressed bytes"
	}
	fault := problem.InFilef(r.from.Path, "lost the %s from %s up to %s: %w", unit, human.Number(loss.Start), human.Number(loss.End), loss.Err)
	r.losses, r.problems = append(r.losses, Loss{r.from.Path, loss.Start, loss.End, loss.Compressed}), append(r.problems, fault)
}

// compare notes how many records were lost. It refuses a sound shard of other records, which
// the new manifest would pass off as part of this set: its ids or its split may be wrong.
func (r *rescue) compare() error {
	switch old, kept := r.from.Entry, r.entry; {
	case old == nil:
	case kept.Records < old.Records:
		r.problems = append(r.problems, problem.InFilef(r.from.Path, "kept %s, and the manifest lists %s", human.Count(kept.Records, "record"), human.Number(old.Records)))
	case kept.Records > old.Records || cmp.Or(old.Checksum, kept.Checksum) != kept.Checksum:
		return problem.InFilef(r.from.Path, "its records are not those that the manifest describes: put the right shard back, or move this one away to repair the rest")
	}
	return nil
}
