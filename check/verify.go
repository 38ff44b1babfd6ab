// Package check proves that shards are intact, and saves what it can of those that are not.
//
// Verify reads the shards in stretches, on all cores. A deep check also checks each sample
// as packing and reading do, and keeps only counts and hashes. If those show that some
// records disagree, a second pass finds which.
package check

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/internal/fetch"
	"github.com/tfshard/tfshard/internal/frame"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/pool"
	"github.com/tfshard/tfshard/internal/progress"
	"github.com/tfshard/tfshard/internal/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// Report is what Verify found.
type Report struct {
	// Shards are the paths of all that were looked for, sound or not.
	Shards  []string
	Records int64            // Those whose checksums hold.
	Splits  map[string]int64 // Records, by split.
	Bytes   int64
	// Ignored are the files in a folder that are not named like shards.
	Ignored []string
	// Unchecked says what could not be proved. It is no failure.
	Unchecked []string
	Problems  problem.List
}

// Verify checks both checksums of every record at the paths, and all that their
// manifests say. It goes on past damage, and returns a Report in any case. The
// error is the Report's Problems, unless the call was wrong or cancelled.
func Verify(ctx context.Context, paths []string, options Options) (*Report, error) {
	report := &Report{Splits: map[string]int64{}, Ignored: []string{}, Unchecked: []string{}}
	if err := options.complete(); err != nil {
		return report, err
	}
	catalog, err := find(ctx, paths, options.Shards, &report.Problems)
	if err != nil {
		return report, err
	}
	report.Ignored = append(report.Ignored, catalog.Ignored...)
	v := newVerifier(ctx, catalog, options, report)
	if err := v.check(ctx); err != nil {
		return report, err
	}
	for _, s := range v.shards {
		report.Records += s.walk.Records
		report.Splits[s.Split] += s.walk.Records
		report.Problems = append(report.Problems, s.problems()...)
	}
	report.checkCounts(options)
	return report, report.Problems.Err()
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
}

func newVerifier(ctx context.Context, catalog *shard.Catalog, options Options, report *Report) *verifier {
	v := &verifier{Options: options, report: report}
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
	return v
}

// check reads the shards, and a second time if the first reading shows that some records disagree.
func (v *verifier) check(ctx context.Context) error {
	var seen repeats
	err := v.runPass(ctx, nil, func(shard int, found *findings) {
		v.tally(ctx, v.shards[shard], found)
		seen.add(found.Sightings)
	})
	if err != nil || !v.Deep {
		return err
	}
	irregular, wanted := v.settleNorms(), seen.clashes(v.MaxProblems+1)
	if !irregular && !wanted.any() {
		return nil
	}
	firsts := firstSuspects{}
	return v.runPass(ctx, wanted, func(shard int, found *findings) {
		a := v.shards[shard]
		a.add(found.Problems...)
		a.add(firsts.faults(wanted, found.Suspects)...)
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

// Repairable reports whether there is damage of a kind that Repair is for. A file
// that is something else, or was converted as text, is better fetched again.
func (r *Report) Repairable() bool {
	return slices.ContainsFunc(r.Problems, func(fault *problem.Error) bool {
		return frame.IsDamage(fault) && fault.Offset != problem.Unknown && !errors.Is(fault, errAddedCR) && !errors.Is(fault, errRemovedCR)
	})
}

func (r *Report) unchecked(shards int, before, after string) {
	if shards > 0 {
		r.Unchecked = append(r.Unchecked, before+human.Count(shards, "shard")+after)
	}
}

func (r *Report) checkCounts(options Options) {
	for _, split := range slices.Sorted(maps.Keys(options.Expect)) {
		found, where := r.Splits[split], " in split "+split
		if split == "" {
			found, where = r.Records, ""
		}
		if expected := options.Expect[split]; found != expected {
			r.Problems = append(r.Problems, problem.InFilef("", "expected %s%s, and found %s", human.Count(expected, "record"), where, human.Number(found)))
		}
	}
	if r.Records == 0 && len(r.Problems) == 0 && !options.AllowEmpty {
		r.Problems = problem.Of(errors.New("no records were found"))
	}
}
