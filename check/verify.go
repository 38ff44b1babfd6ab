// Package check proves that shards are intact, and saves what it can of those that are not.
//
// Verify reads the shards in stretches, on all cores. A deep check also checks each sample
// as packing and reading do, and keeps only counts and hashes. If those show that some
// records disagree, a second pass finds which.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/internal/jobs/progress"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// Verify checks both checksums of every record at the paths, and all that their
// manifests say. It goes on past damage, and returns a Report in any case. The
// error is the Report's Problems, unless the call was wrong or could not be finished.
func Verify(ctx context.Context, paths []string, options Options) (_ *Report, err error) {
	v := newVerifier(options)
	if options.Rules != "" {
		if v.book, err = loadRules(ctx, options.Shards.Store, options.Rules); err != nil {
			return v.report, err
		}
	}
	return v.report, v.run(ctx, paths)
}

func (v *verifier) run(ctx context.Context, paths []string) error {
	if err := v.complete(); err != nil {
		return err
	}
	report := v.report
	catalog, err := find(ctx, paths, v.Shards, &report.Problems)
	if err != nil {
		return err
	} else if err := v.checkExpectedSplits(catalog); err != nil {
		return err
	}
	v.openAccounts(ctx, catalog)
	if err := v.check(ctx); err != nil {
		return err
	}
	for _, s := range v.shards {
		report.Records += s.walk.Records
		report.Splits[s.Split] += s.walk.Records
		report.Problems = append(report.Problems, s.problems()...)
	}
	report.checkCounts(v.Options)
	if v.takesCensus() && len(v.shards) > 0 {
		v.gatherFacts()
		v.facts.nearCopies = func() ([]string, error) { return v.nearCopies(ctx, paths) }
		v.judge()
	}
	if v.Strict {
		report.failOnWarnings()
	}
	return cmp.Or(ctx.Err(), report.Problems.Err())
}

// find lists the shards, and adds to problems what is wrong with the paths and
// their folders. If a manifest is damaged, it still finds the shards by their names.
func find(ctx context.Context, paths []string, options shard.Options, problems *problem.List) (*shard.Catalog, error) {
	catalog, err := shard.Find(ctx, options, paths...)
	faults := problem.Of(err)
	for _, fault := range faults {
		if problem.KindOf(fault) == problem.Usage {
			return nil, fault.Err
		}
	}
	*problems = append(*problems, slices.CompactFunc(faults, func(a, b *problem.Error) bool { return a.Error() == b.Error() })...)
	if len(catalog.Shards) == 0 && errors.Is(*problems, setfile.ErrManifestDamaged) {
		options.Manifest, options.NoManifest = "", true
		catalog, _ = shard.Find(ctx, options, paths...) // The manifest's fault is the one to mend first.
	}
	for _, path := range catalog.Unlisted {
		*problems = append(*problems, problem.InFilef(path, "the manifest does not list this shard"))
	}
	return catalog, ctx.Err()
}

// verifier is one run of Verify.
type verifier struct {
	Options
	report *Report
	shards []*account
	splits []*split
	room   atomic.Int64 // How many more faults the report may list.
	done   progress.Counter
	book   *rulebook
	facts  facts
	seen   *clashFinder // Nil unless repeats are looked for.
}

func newVerifier(options Options) *verifier {
	report := &Report{Splits: map[string]int64{}, Ignored: []string{}, Unchecked: []string{}, Warnings: problem.List{}}
	return &verifier{Options: options, report: report, book: new(rulebook)}
}

// openAccounts prepares to read the shards, and notes what cannot be checked.
func (v *verifier) openAccounts(ctx context.Context, catalog *shard.Catalog) {
	options, report := v.Options, v.report
	for _, path := range catalog.Ignored {
		if path != address.Join(v.Rules) {
			report.Ignored = append(report.Ignored, path)
		}
	}
	v.room.Store(int64(options.MaxProblems))
	uncounted, unsummed, unindexed := 0, 0, 0
	for _, s := range catalog.Shards {
		own := &account{Shard: s, room: &v.room, checksIndex: options.Shards.Manifest == "" || hasIndexFolder(ctx, options.Shards.Store, s)}
		v.shards = append(v.shards, own)
		report.Shards = append(report.Shards, s.Path)
		report.Bytes += s.Size
		switch {
		case !s.Readable():
		case s.Entry == nil:
			uncounted++
		case s.Manifest.TFDS:
			unsummed++
		case !own.checksIndex:
			unindexed++
		}
	}
	report.unchecked(uncounted, "no manifest lists ", ", so cuts between records went unchecked")
	report.unchecked(unsummed, "dataset_info.json has no checksums for ", ", so a swap for as many sound records went unchecked")
	report.unchecked(unindexed, "there is no index folder beside ", ", so index files went unchecked")
	v.formSplits(ctx)
	v.done.Report, v.done.Total = options.Progress, report.Bytes

	strays, err := catalog.UnlistedIndexFiles(ctx)
	report.Problems = append(report.Problems, problem.Of(err)...)
	for _, path := range strays {
		report.Problems = append(report.Problems, problem.InFilef(path, "this index belongs to no shard of the manifest"))
	}
}

// check reads the shards, and a second time if the first reading shows that some records disagree.
func (v *verifier) check(ctx context.Context) error {
	if v.Deep || v.book.forbidsLeaks {
		v.seen = newClashFinder(v.hashMemory, v.MaxProblems+1)
		defer v.seen.sorter.Close()
	}
	err := v.runPass(ctx, nil, func(shard int, found *findings) {
		v.tally(ctx, v.shards[shard], found)
		if v.seen != nil {
			v.seen.add(ctx, found.Sightings)
		}
	})
	if err != nil || v.seen == nil {
		return err
	}
	wanted, err := v.seen.clashes(ctx)
	if err != nil {
		return fmt.Errorf("sorting the records' hashes: %w", err)
	} else if irregular := v.Deep && v.settleNorms(); !irregular && !wanted.any() {
		return nil
	}
	firsts := firstSuspects{}
	return v.runPass(ctx, wanted, func(shard int, found *findings) {
		a := v.shards[shard]
		a.add(found.Problems...)
		for _, fault := range firsts.faults(wanted, found.Suspects) {
			if leak, ok := errors.AsType[leakError](fault); ok && len(v.facts.copies[leak.part]) < v.MaxProblems {
				v.facts.copies[leak.part] = append(v.facts.copies[leak.part], fault)
			}
			if v.Deep {
				a.add(fault)
			}
		}
		a.omitted += found.Omitted
	})
}

// runPass reads all shards once. wanted is nil in the first pass, and in the second has the hashes to look for.
func (v *verifier) runPass(ctx context.Context, wanted *clashes, consume func(shard int, found *findings)) error {
	if v.Cluster != nil {
		return v.readOnCluster(ctx, wanted, consume)
	}
	p := pass{verifier: v, consume: consume}
	if v.readsContent() {
		var examiners pool.FreeList[examiner]
		required := requirements(v.Options)
		p.examine = func(shard int, records []fetch.Record, into *findings) {
			e := examiners.Get()
			defer examiners.Put(e)
			e.options, e.required, e.wanted = &v.Options, required, wanted
			e.run(v.shards[shard], records, into)
		}
	}
	return p.run(ctx)
}

// tally adds the first pass's findings to a shard's account.
func (v *verifier) tally(ctx context.Context, a *account, found *findings) {
	a.add(found.Problems...)
	a.omitted += found.Omitted
	a.split.features.merge(found.Features, a)
	v.facts.sizes.mergeSizes(&found.Census)
	for id, count := range found.Census.Classes {
		a.split.classes[id] += count
	}
	if found.Walk != nil {
		a.add(found.Walk.Faults...)
		a.omitted += found.Walk.Omitted
		a.walk.add(found.Walk)
	}
	if found.Last {
		a.close(ctx, found.IndexProblems, v.AllowEmpty)
	}
	// A compressed shard's offsets go past its size.
	reached := max(min(found.Reached, a.Size), a.shown)
	v.done.Add(reached - a.shown)
	a.shown = reached
}

// hasIndexFolder reports whether one lies beside a shard. Where the manifest is kept elsewhere, the index files may be too.
func hasIndexFolder(ctx context.Context, files store.Store, s *shard.Shard) bool {
	_, err := store.OrDefault(files).Stat(ctx, address.Join(address.Dir(s.Path), setfile.IndexFolder))
	return !errors.Is(err, fs.ErrNotExist)
}

// checkExpectedSplits takes an expected split for a slip if the data lacks it and its name
// is no usual one. A missing train or test is a fault of the data, which checkCounts reports.
func (v *verifier) checkExpectedSplits(catalog *shard.Catalog) error {
	for _, split := range sortedKeys(v.Expect) {
		name, usual := splits.Usual(split)
		if split != "" && (!usual || name != split) && len(v.report.Problems) == 0 && !slices.Contains(catalog.Splits(), split) {
			return problem.Optionf("{Options.Expect} counts a split %q, and there is only %s", split, human.List(catalog.Splits()))
		}
	}
	return nil
}
