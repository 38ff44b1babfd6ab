// Package publishing writes a data set into a folder so that readers see the old set or the new one, and never a mixture.
//
// [Begin] locks the folder. Shards are written to its hidden [Stage], and [Draft.Commit] moves them into place.
package publishing

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// ErrExists means that the folder holds a set, and Options.Overwrite is not set.
var ErrExists = problem.Optionf("it already holds a data set: choose another folder, or pass {Options.Overwrite}")

// Options adjust Begin.
type Options struct {
	// Overwrite allows replacing the set in the folder.
	Overwrite bool
	// Job, if set, identifies everything that decides the shards' content. Stage.Kept
	// then finds the shards that a killed run of the same job had finished.
	Job string
	// KeyTables promises that every new shard gets a table of keys. An old one that stays may be given one too.
	KeyTables bool
	// Store holds the files. The default is the local disk.
	Store store.Store
}

// Draft is a set on its way into a folder. A crash at any moment leaves the old
// set, the new set, or a pending marker, which readers refuse and the next
// Begin completes. Files that tfshard did not write are never removed.
type Draft struct {
	Stage
	// Previous is the manifest of the set that is in the folder, or nil.
	Previous *shard.Manifest

	target    string
	overwrite bool
	created   []string // The folders that Begin made, deepest first. Close removes those that stay empty.
	ownsStage bool     // No pending set of an earlier writer needs the stage.
	unlock    func()
	accepted  map[string]string
	keyTables bool
}

// Begin locks a folder against other writers and makes its stage. The caller
// writes shards, calls Commit, and in any case calls Close.
func Begin(ctx context.Context, folder string, options Options) (*Draft, error) {
	draft := &Draft{Stage: StageOf(options.Store, folder), target: folder, overwrite: options.Overwrite, keyTables: options.KeyTables}
	if err := draft.begin(ctx, options.Job); err != nil {
		draft.Close()
		return nil, problem.InFile(folder, err)
	}
	return draft, nil
}

// Settle finishes the publishing that a stopped writer has left pending in a folder, and clears its stage.
func Settle(ctx context.Context, files store.Store, folder string) error {
	draft, err := Begin(ctx, folder, Options{Overwrite: true, Store: files})
	if err == nil {
		draft.Close()
	}
	return err
}

func (d *Draft) begin(ctx context.Context, job string) (err error) {
	if err := d.makeTarget(ctx); err != nil {
		return err
	}
	if d.unlock, err = d.files.Lock(ctx, d.path(setfile.Lock)); err != nil {
		return err
	}
	// A killed writer may have set or removed its marker without a sync.
	if err := d.files.SyncFolder(ctx, d.target); err != nil {
		return err
	}
	completed, err := d.finishInterrupted(ctx)
	if err != nil {
		return err
	}
	d.ownsStage = true
	if d.Previous, err = setfile.ReadOptional(ctx, d.files, d.path(setfile.Manifest), parseManifest); err != nil {
		return err
	}
	// The rerun of an interrupted command may go on: Commit checks that it changes nothing.
	if d.Previous != nil && !d.overwrite && !completed {
		return ErrExists
	}
	return d.prepareStage(ctx, job)
}

// makeTarget makes the folder durable, with any parents that it needs.
func (d *Draft) makeTarget(ctx context.Context) error {
	_, err := d.files.Stat(ctx, d.target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for folder := address.Join(d.target); errors.Is(err, fs.ErrNotExist) && address.Dir(folder) != folder; {
		d.created = append(d.created, folder)
		folder = address.Dir(folder)
		_, err = d.files.Stat(ctx, folder)
	}
	return fileio.MakeDurableFolder(ctx, d.files, d.target)
}

func (d *Draft) path(name string) string { return address.Join(d.target, name) }

// Claim fails if the shards of these splits would replace, or be globbed
// together with, shards that tfshard did not write. Commit checks this too;
// calling it first saves a long run.
func (d *Draft) Claim(ctx context.Context, splits []shard.Split) error {
	entries, err := setfile.List(ctx, d.files, d.target)
	if err != nil {
		return err
	}
	adopted, listed := map[string]bool{}, map[string]bool{}
	for _, entry := range (&shard.Manifest{Splits: splits}).Entries() {
		adopted[entry.Name], listed[strings.ToLower(entry.Name)] = entry.Adopted, true
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if _, old := d.Previous.Lookup(name); adopted[name] || old != nil && !old.Adopted {
			continue
		}
		folded := strings.ToLower(name) // As some file systems do.
		mixes := func(split shard.Split) bool { return strings.HasPrefix(folded, strings.ToLower(split.Name)+"-") }
		if listed[folded] || setfile.IsShard(name) && slices.ContainsFunc(splits, mixes) {
			return problem.InFilef(d.path(name), "tfshard did not write this shard, and will not replace it or mix it with its own: move it, or choose another folder")
		}
	}
	return nil
}

// Commit publishes the manifest and the shards that it lists. Each must be on
// the stage, or belong to Previous.
func (d *Draft) Commit(ctx context.Context, manifest *shard.Manifest) error {
	manifest.Version = setfile.Version
	if err := manifest.Validate(); err != nil {
		return err
	}
	if d.Previous != nil && !d.overwrite && !bytes.Equal(setfile.JSON(d.Previous), setfile.JSON(manifest)) {
		return problem.InFile(d.target, ErrExists)
	}
	if err := d.Claim(ctx, manifest.Splits); err != nil {
		return err
	}
	if err := cmp.Or(d.stageCompanions(ctx, manifest), ctx.Err()); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // The rest is quick, and to stop would leave the set pending.
	marker := pending{New: manifest, Old: d.Previous, Attempts: d.accepted, KeyTables: d.keyTables}
	if err := d.mark(ctx, marker); err != nil {
		return err
	}
	return d.publish(ctx, marker)
}

// Close clears the stage, unless a pending marker needs it, and unlocks the
// folder. What it fails to clear, the next Begin does.
func (d *Draft) Close() {
	if d.unlock == nil {
		return
	}
	ctx := context.Background()
	if _, err := d.files.Stat(ctx, d.path(setfile.Pending)); errors.Is(err, fs.ErrNotExist) && d.ownsStage {
		_ = fileio.RemoveAll(ctx, d.files, d.folder)
	}
	d.unlock()
	d.unlock = nil
	for _, folder := range d.created {
		if d.files.Remove(ctx, folder) != nil { // It is not empty.
			break
		}
	}
}

func parseManifest(text []byte) (*shard.Manifest, error) {
	manifest := new(shard.Manifest)
	return manifest, manifest.Decode(text)
}
