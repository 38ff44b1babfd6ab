package encode

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/dataset/mix"
	"github.com/tfshard/tfshard/internal/dataset/overlap"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

var errClosed = problem.Optionf("the writer is closed")

// Writer makes a set of samples that are added one at a time. They wait in the output's
// folder, and readers see nothing of them before Commit. It is safe for concurrent use.
//
// Call Add from several goroutines to use more cores. If the samples have keys, the order of the calls
// does not change the shards. Keys must be unique within a split. A repeated key, or a group in two splits, may show only at Commit.
// Each split holds up to 32 MB of samples in memory. Beyond that, memory grows only with the names of classes.
type Writer struct {
	ctx     context.Context
	format  *format
	intakes pool.FreeList[intake]
	seen    func(hash uint64) bool // Nil where splits may overlap.

	mutex      sync.Mutex
	target     *target
	vocabulary *vocabulary
	queues     map[string]*queue // By split.
	groups     groupLog
	recent     recentKeys
	numbered   int   // The keys that were made for samples with none.
	added      int64 // For Options.Progress.
	err        error // Once it is set, every call fails.
}

// NewWriter locks a folder for a set whose samples have the given fields. The caller adds the
// samples, calls Commit, and in any case calls Close. The context covers all of that.
//
// A field with no Classes gets those of its samples, sorted, and a text label with no Charset gets its
// characters. Samples that agree in a text field named group are kept in one split.
// Options.Schema, Exclude, Cluster and DryRun are for Pack alone.
func NewWriter(ctx context.Context, folder string, spec sample.Spec, options Options) (*Writer, error) {
	if options.Schema != "" || options.Exclude != nil || options.Cluster != nil || options.DryRun {
		return nil, problem.Optionf("a Writer takes no {Options.Schema}, {Options.Exclude}, Options.Cluster or {Options.DryRun}")
	} else if len(spec) == 0 {
		return nil, problem.Optionf("the spec has no fields")
	} else if err := spec.Validate(); err != nil {
		return nil, err
	}
	to, err := openTarget(ctx, folder, options)
	if err != nil {
		return nil, err
	}
	w := &Writer{ctx: ctx, target: to, queues: map[string]*queue{}, groups: newGroupLog(&to.guard), recent: make(recentKeys, recentKeySlots)}
	if err := w.open(spec); err != nil {
		to.close()
		return nil, err
	}
	return w, nil
}

// open refuses all that can be known to fail before the first sample.
func (w *Writer) open(spec sample.Spec) (err error) {
	to := w.target
	if !to.AllowOverlap {
		sightings := new(overlap.Sightings)
		w.seen = func(hash uint64) bool { return sightings.See(hash) || w.isPacked(hash) }
	}
	if w.vocabulary, err = newVocabulary(spec, to); err != nil {
		return err
	}
	if w.format, err = newFormat(to.Options, w.vocabulary.spec); err != nil {
		return err
	}
	w.vocabulary.loosen(w.format.spec)
	known := w.format.describe()
	if err := to.checkIDs(known); err != nil {
		return err
	}
	to.report.Warnings = nil // Commit compares again, with all the classes.
	if err := to.readBase(w.ctx, w.format, known); err != nil {
		return err
	}
	return to.checkLabels(known, to.folder)
}

// Add checks a sample, and adds it to train, or to the split that Options.Name or Options.Shares choose.
// A sample with no key gets a number. Add keeps none of the sample's memory. It changes only
// the ids of texts and of named classes, and boxes that overshoot the image by rounding.
//
// A bad sample is not added, and the Writer stays usable. Add returns its fault or, under
// Options.SkipBad, lists it in the Report. After a failure to write, every call fails.
func (w *Writer) Add(s *sample.Sample) error {
	return w.AddTo(cmp.Or(w.format.Name, splits.Default), s)
}

// AddTo is Add for a named split. Options.Shares divides only what is added to train.
func (w *Writer) AddTo(split string, s *sample.Sample) error {
	if err := splits.Check(split); err != nil {
		return err
	} else if name := w.format.Name; name != "" && split != name {
		return problem.Optionf("{Options.Name} puts all samples in the split %s, so none can go to %s", name, split)
	} else if s == nil {
		return problem.Optionf("the sample is nil")
	}
	in := w.intakes.Get()
	defer w.intakes.Put(in)
	in.take(w.format, s)

	// Only the encoding, which takes nearly all the time, runs outside the lock.
	err := w.locked(func() error { return w.number(in) })
	if err == nil {
		err = in.encode(w.seen)
	}
	return w.locked(func() error {
		if err == nil {
			err = w.accept(s, in, split)
		}
		if err == nil || w.err != nil {
			return w.err
		}
		fault := w.target.faultIn(in.sample.Key, err)
		if !w.format.SkipBad {
			return fault
		}
		w.target.report.Problems = append(w.target.report.Problems, fault)
		return nil
	})
}

// isPacked reports whether the base has a picture. It takes the lock, since Close may remove the base's files.
func (w *Writer) isPacked(hash uint64) (found bool) {
	if w.target.base.exists() {
		_ = w.locked(func() error {
			found = len(w.target.base.pictures.OfPicture(hash)) > 0
			return nil
		})
	}
	return found
}

// locked calls do under the lock, unless the Writer has ended.
func (w *Writer) locked(do func() error) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.err = cmp.Or(w.err, w.ctx.Err(), w.target.err()); w.err != nil {
		return w.err
	}
	return do()
}

// number gives a sample the ids of its classes, and a key if it has none.
func (w *Writer) number(in *intake) error {
	for in.needsKey {
		in.sample.Key = fmt.Appendf(in.sample.Key[:len(w.format.KeyPrefix)], "%09d", w.numbered)
		w.numbered++
		in.needsKey = w.target.base.find(string(in.sample.Key), "", true) != nil
	}
	if err := w.format.spec.Match(in.sample.Values); err != nil {
		return err
	}
	return w.vocabulary.number(&in.sample)
}

// accept queues an encoded sample, unless it conflicts with those before it. It sets w.err if writing fails.
func (w *Writer) accept(s *sample.Sample, in *intake, split string) error {
	to, group := w.target, w.format.spec.GroupOf(&in.sample)
	if old := to.findKey(string(in.sample.Key), split); old != nil {
		err := old.checkSame(xxh3.Hash(in.example()), w.format)
		if err == nil {
			to.report.Repeated++
		}
		return err
	}
	key := xxh3.Hash128Seed(in.sample.Key, xxh3.HashString(split))
	if split == splits.Default && to.Name == "" {
		split = w.deal(in, group)
	}
	if w.recent.has(key) {
		return errRepeatedKey
	} else if err := w.vocabulary.check(s); err != nil {
		return err
	} else if err := w.groups.claim(group, split, in.sample.Key); err != nil {
		return err
	}
	if w.queues[split] == nil {
		w.queues[split] = newQueue(to, split)
	}
	w.recent.add(key)
	w.vocabulary.learn(s, in.label.Value)
	w.err = w.queues[split].add(w.ctx, mix.Pair(to.Seed, xxh3.Hash(in.sample.Key)), in.entry)
	w.added++
	if to.Progress != nil {
		to.Progress(w.added, -1)
	}
	return w.err
}

// deal chooses the split of a sample that came for train. If the base has its picture
// or its group, it joins that split. Otherwise a hash decides, so that copies and groups stay together.
func (w *Writer) deal(in *intake, group string) string {
	to := w.target
	if other, found := to.guard.otherPlace("", in.picture.Original, in.picture.Stored); found {
		return other.Split
	} else if places := to.base.groups.OfGroup(group); len(places) > 0 {
		return places[0].Split
	}
	hash := cmp.Or(in.picture.Original, xxh3.Hash(in.sample.Key))
	if in.pipeline == nil { // Raw pixels then go where the file that they are stored as would.
		hash = cmp.Or(in.picture.Stored, hash)
	}
	if group != "" {
		hash = xxh3.HashString(group)
	}
	return to.Shares.pick(mix.Pair(to.Seed, hash))
}

// Commit shuffles each split, publishes the set, and closes the Writer. It returns a Report in any case.
// If it fails, the folder is as it was, or else pending until the next writer finishes the publishing.
func (w *Writer) Commit() (*Report, error) {
	defer w.Close()
	return w.target.report, w.locked(func() error {
		w.err = errClosed
		return w.publish()
	})
}

func (w *Writer) publish() error {
	to := w.target
	if err := w.groups.checkRest(to); err != nil {
		return err
	}
	spec, err := w.vocabulary.finish()
	if err != nil {
		return err
	}
	options := to.Options
	options.Transform = nil // The samples are transformed already.
	final, err := newFormat(options, spec)
	if err != nil {
		return err
	}
	manifest := final.describe()
	manifest.Transform = to.Transform.String()
	if err := to.checkIDs(manifest); err != nil {
		return err
	}
	names := slices.SortedFunc(maps.Keys(w.queues), splits.ByPrecedence)
	for i, name := range names {
		to.guard.startSplit(i == len(names)-1)
		d := drain{queue: w.queues[name], encoder: final.newEncoder(), vocabulary: w.vocabulary, table: newKeyTable()}
		if err := d.stage(w.ctx); err != nil {
			return err
		}
	}
	for _, name := range to.Shares.names() {
		if w.queues[name] == nil && !to.base.exists() {
			to.report.Warnings = append(to.report.Warnings, problem.InFilef(to.folder, "it has no split %s, since there were too few different images or groups", name))
		}
	}
	return to.publish(w.ctx, manifest, to.folder)
}

// Close discards the samples unless they are committed, and unlocks the folder. It can be called more than once.
func (w *Writer) Close() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, q := range w.queues {
		_ = q.sorter.Close() // Its files go with the stage.
	}
	w.target.close()
	w.groups.close()
	w.queues, w.recent, w.err = nil, nil, errClosed
}
