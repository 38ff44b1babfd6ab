package encode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
)

// target is the folder that Pack or a Writer publishes into.
type target struct {
	Options
	folder   string
	base     *base
	guard    guard
	draft    *publishing.Draft // Nil in a dry run.
	previous *shard.Manifest   // Of the set that is in the folder.
	added    []shard.Split
	report   *Report
	shuffled *spill.Scratch // The places that a cluster has shuffled, or nil.
}

// openTarget completes the options, finds the set that is added to, and locks the folder. The caller closes the target.
func openTarget(ctx context.Context, folder string, options Options) (_ *target, err error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	t := &target{Options: options, folder: folder, base: &base{known: newKnown()}, report: new(Report)}
	t.guard = guard{off: options.AllowOverlap, base: t.base, written: overlap.NewPlaces()}
	err = t.base.locate(ctx, folder, &t.Options)
	if errors.Is(err, shard.ErrPending) && !t.DryRun {
		// A stopped run left the set half published. If that was this command, nothing is left to add.
		if err = publishing.Settle(ctx, t.Store, folder); err == nil {
			t.Append = !t.Overwrite
			err = t.base.locate(ctx, folder, &t.Options)
		}
	}
	if err == nil {
		err = t.lock(ctx)
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// lock keeps other writers out and makes the stage. A dry run only looks at the folder.
func (t *target) lock(ctx context.Context) (err error) {
	replaces := t.Overwrite || t.grows()
	if t.DryRun {
		if old, _ := findSet(ctx, t.folder, &t.Options); old != nil && replaces {
			t.previous = old.Shards[0].Manifest
		} else if old != nil {
			t.report.Warnings = append(t.report.Warnings, problem.InFile(t.folder, publishing.ErrExists))
		}
		return nil
	}
	if t.draft, err = publishing.Begin(ctx, t.folder, publishing.Options{Overwrite: replaces, Job: t.resumeKey(), KeyTables: true, Store: t.Store}); err != nil {
		return err
	}
	t.previous = t.draft.Previous
	if t.grows() && !reflect.DeepEqual(t.previous, t.base.manifest) {
		return problem.InFilef(t.folder, "another writer has just changed the data set: run the command again")
	}
	return nil
}

// readBase checks that the set which is added to has the form of the new samples, and reads it.
func (t *target) readBase(ctx context.Context, f *format, next *shard.Manifest) error {
	if err := t.base.checkForm(t.folder, next); err != nil {
		return err
	}
	return t.base.learn(ctx, t.base.shards, f, t)
}

// err returns the first failure of the lists on disk. Samples go missing after one, so no result can be trusted.
func (t *target) err() error { return cmp.Or(t.base.err(), t.guard.written.Err()) }

// findKey returns the packed sample that has the key of a new one, or nil. A key belongs to
// its split, but a sample that comes for train may have been dealt to any.
func (t *target) findKey(key, split string) *packed {
	return t.base.find(key, split, split == splits.Default && t.Name == "")
}

// claim fails early if shards of these splits could not be published beside the files in the folder.
func (t *target) claim(ctx context.Context, planned []shard.Split) error {
	if t.DryRun {
		return nil
	}
	return t.draft.Claim(ctx, t.base.with(planned))
}

// addSplit takes the staged shards of a split, and the samples that were left out of them as copies.
func (t *target) addSplit(split shard.Split, copies problem.List) error {
	slices.SortStableFunc(copies, func(a, b *problem.Error) int { return cmp.Compare(a.Key, b.Key) })
	t.added, t.report.Copies = append(t.added, split), append(t.report.Copies, copies...)
	kept := split.Records()
	for _, old := range t.base.kept {
		if old.Name == split.Name {
			kept += old.Records()
		}
	}
	if int64(len(copies)) > kept && (t.SkipBad || len(t.report.Problems) == 0) {
		return problem.InFilef(t.folder, "most pictures for the split %s are in another split too (%s of %s): if that is meant, pass {Options.AllowOverlap}",
			split.Name, human.Number(len(copies)), human.Number(int64(len(copies))+kept))
	}
	return nil
}

// publish commits the added splits under a manifest that describes them, unless bad samples or an empty split
// stand in the way. Messages place the samples at origin.
func (t *target) publish(ctx context.Context, manifest *shard.Manifest, origin string) error {
	report, records := t.report, int64(0)
	for _, split := range t.added {
		records += split.Records()
	}
	if t.base.exists() { // A set of the first release gets no Fields, since its records were not checked against any.
		manifest.Fields = t.base.manifest.Fields
	}
	manifest.Splits = t.base.with(t.added)
	if t.DryRun {
		report.Manifest, report.Records = manifest, records
	}
	nothing := records == 0 && report.Repeated == 0
	empty := slices.IndexFunc(manifest.Splits, func(split shard.Split) bool { return split.Records() == 0 })
	switch {
	case t.err() != nil:
		return t.err()
	case len(report.Problems) > 0 && (!t.SkipBad || nothing):
		return report.Problems
	case nothing:
		return problem.InFilef(origin, "there are no samples")
	case records == 0:
		report.Manifest = t.base.manifest
		return nil
	case empty >= 0:
		return problem.InFilef(origin, "every sample of the split %s is bad, so nothing was written", manifest.Splits[empty].Name)
	case t.DryRun:
		return nil
	}
	if err := t.draft.Commit(ctx, manifest); err != nil {
		return err
	}
	report.Manifest, report.Records = manifest, records
	return nil
}

// faultIn returns an error about a sample that a Writer was given.
func (t *target) faultIn(key []byte, cause error) *problem.Error {
	fault := problem.InFile(t.folder, fmt.Errorf("sample %q: %w", key, cause))
	fault.Key = string(key)
	return fault
}

// close clears the stage and unlocks the folder.
func (t *target) close() {
	t.base.close()
	t.guard.written.Close()
	if t.shuffled != nil {
		t.shuffled.Close()
	}
	if t.draft != nil {
		t.draft.Close()
	}
}
