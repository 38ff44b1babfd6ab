package shard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

const (
	stageName   = ".tfshard-stage"
	lockName    = ".tfshard-lock"
	pendingName = "tfshard.pending" // Not hidden, so that a copy of the folder carries it.
)

var (
	// ErrPending means that a set is half published.
	ErrPending = errors.New("this data set is being published, or its writer was stopped: wait for it, or run that command again")
	// ErrExists means that publishing would replace a set without leave.
	ErrExists = errors.New("it already holds a data set: choose another folder, or pass --overwrite")
)

// DraftOptions adjust Begin.
type DraftOptions struct {
	// Overwrite allows replacing the set in the folder.
	Overwrite bool
	// Store holds the files. The default is the local disk.
	Store store.Store
}

// Draft is a set on its way into a folder. A crash at any moment leaves the old
// set, the new set, or a pending marker, which readers refuse and the next
// Begin completes. Files that tfshard did not write are never removed.
type Draft struct {
	Stage
	// Previous is the manifest of the set that is in the folder, or nil.
	Previous *Manifest

	target    string
	overwrite bool
	created   bool // The folder is ours to remove if nothing is published.
	unlock    func()
}

// pending is the marker's content: all that is needed to finish publishing.
type pending struct {
	New *Manifest `json:"new"`
	Old *Manifest `json:"old,omitempty"`
}

// Begin locks a folder against other writers and makes its stage. The caller
// writes shards, calls Commit, and in any case calls Close.
func Begin(ctx context.Context, folder string, options DraftOptions) (*Draft, error) {
	draft := &Draft{Stage: StageOf(options.Store, folder), target: folder, overwrite: options.Overwrite}
	if err := draft.begin(ctx); err != nil {
		draft.Close()
		return nil, problem.InFile(folder, err)
	}
	return draft, nil
}

func (d *Draft) begin(ctx context.Context) (err error) {
	_, err = d.files.Stat(ctx, d.target)
	d.created = errors.Is(err, fs.ErrNotExist)
	if err := d.files.MakeFolder(ctx, d.target); err != nil {
		return err
	}
	if d.unlock, err = d.files.Lock(ctx, d.path(lockName)); err != nil {
		return err
	}
	interrupted, err := d.finishInterrupted(ctx)
	if err != nil {
		return err
	}
	if d.Previous, err = readManifest(ctx, d.files, d.target); err != nil {
		return err
	}
	// The rerun of an interrupted command may go on: Commit checks that it changes nothing.
	if d.Previous != nil && !d.overwrite && !interrupted {
		return ErrExists
	}
	if err := store.RemoveAll(ctx, d.files, d.folder); err != nil {
		return err
	}
	return d.files.MakeFolder(ctx, store.Join(d.folder, indexFolder))
}

func (d *Draft) path(name string) string { return store.Join(d.target, name) }

func (d *Draft) finishInterrupted(ctx context.Context) (bool, error) {
	marker, err := readOptional(ctx, d.files, d.path(pendingName), parsePending)
	if marker == nil {
		return false, err
	}
	return true, d.publish(ctx, *marker)
}

func parsePending(text []byte) (*pending, error) {
	marker := new(pending)
	if err := json.Unmarshal(text, marker); err != nil || marker.New == nil {
		return nil, ErrManifestDamaged
	}
	if marker.Old == nil {
		return marker, marker.New.validate()
	}
	return marker, errors.Join(marker.New.validate(), marker.Old.validate())
}

// Claim fails if the shards of these splits would replace, or be globbed
// together with, shards that tfshard did not write. Commit checks this too;
// calling it first saves a long run.
func (d *Draft) Claim(ctx context.Context, splits []Split) error {
	entries, err := list(ctx, d.files, d.target)
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(entries))
	names = slices.DeleteFunc(names, func(name string) bool {
		_, ours := d.Previous.lookUp(name)
		return ours != nil || !isShardName(name)
	})
	for _, name := range names {
		for _, split := range splits {
			if strings.HasPrefix(name, split.Name+"-") || slices.ContainsFunc(split.Shards, func(e Entry) bool { return e.Name == name }) {
				return problem.InFilef(d.path(name), "tfshard did not write this shard, and will not replace it or mix it into %s: move it, or choose another folder", split.Name)
			}
		}
	}
	return nil
}

// Commit publishes the manifest and the shards that it lists. Each must be on
// the stage, or belong to Previous.
func (d *Draft) Commit(ctx context.Context, manifest *Manifest) error {
	manifest.Version = formatVersion
	if err := manifest.validate(); err != nil {
		return err
	}
	if d.Previous != nil && !d.overwrite && !bytes.Equal(marshal(d.Previous), marshal(manifest)) {
		return problem.InFile(d.target, ErrExists)
	}
	if err := d.Claim(ctx, manifest.Splits); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // Finishing is quick, and kinder than a pending marker.
	marker := pending{New: manifest, Old: d.Previous}
	err := d.syncFolders(ctx, d.folder)
	if err == nil {
		err = d.replace(ctx, pendingName, marshal(marker))
	}
	if err == nil {
		err = d.publish(ctx, marker)
	}
	if err == nil && d.created {
		err = d.files.SyncFolder(ctx, store.Dir(d.target))
	}
	return err
}

// publish is every step after the marker is written. It can be repeated from any point.
func (d *Draft) publish(ctx context.Context, marker pending) error {
	for _, folder := range []string{d.path(indexFolder), d.folder} {
		if err := d.files.MakeFolder(ctx, folder); err != nil {
			return err
		}
	}
	kept := map[string]bool{}
	for _, entry := range marker.New.entries() {
		for _, name := range filesOf(entry) {
			kept[name] = true
			if err := d.files.Rename(ctx, store.Join(d.folder, name), d.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	for _, entry := range marker.Old.entries() {
		for _, name := range slices.DeleteFunc(filesOf(entry), func(name string) bool { return kept[name] }) {
			if err := d.files.Remove(ctx, d.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	if err := d.syncFolders(ctx, d.target); err != nil {
		return err
	}
	if err := d.replace(ctx, ManifestName, marker.New.text()); err != nil {
		return err
	}
	if err := d.files.Remove(ctx, d.path(pendingName)); err != nil {
		return err
	}
	return d.files.SyncFolder(ctx, d.target)
}

func (d *Draft) replace(ctx context.Context, name string, content []byte) error {
	return store.ReplaceFile(ctx, d.files, d.path(name), store.Join(d.folder, name), content)
}

func (d *Draft) syncFolders(ctx context.Context, folder string) error {
	return errors.Join(d.files.SyncFolder(ctx, store.Join(folder, indexFolder)), d.files.SyncFolder(ctx, folder))
}

// Close clears the stage, unless a pending marker needs it, and unlocks the
// folder. What it fails to clear, the next Begin does.
func (d *Draft) Close() {
	if d.unlock == nil {
		return
	}
	ctx := context.Background()
	if _, err := d.files.Stat(ctx, d.path(pendingName)); errors.Is(err, fs.ErrNotExist) {
		_ = store.RemoveAll(ctx, d.files, d.folder)
	}
	d.unlock()
	d.unlock = nil
	if d.created {
		_ = d.files.Remove(ctx, d.target) // Fails unless it is empty.
	}
}
