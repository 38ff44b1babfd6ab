package shard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// A crash may keep or lose each unsynced change on its own. So publishing goes in
// steps, and each is synced before the next begins:
//
//  1. the shards and their indexes are on the stage
//  2. the pending marker is in the folder, and readers refuse it
//  3. the new files are in place, and the old ones are gone
//  4. the new manifest is in place
//  5. the marker is gone
//
// From step 2 on, the marker tells any later writer how to finish. In a bucket a
// rename is a copy and a removal, and a crash between them only repeats the copy.

// pending is the marker's content.
type pending struct {
	New *Manifest `json:"new"`
	Old *Manifest `json:"old,omitempty"`
	// Attempts gives the name on the stage of each shard that has another there.
	Attempts map[string]string `json:"attempts,omitempty"`
}

func parsePending(text []byte) (*pending, error) {
	marker := new(pending)
	if err := json.Unmarshal(text, marker); err != nil || marker.New == nil {
		return nil, ErrManifestDamaged
	}
	for _, attempt := range marker.Attempts {
		if !isPlainName(attempt) {
			return nil, ErrManifestDamaged
		}
	}
	if marker.Old == nil {
		return marker, marker.New.validate()
	}
	return marker, errors.Join(marker.New.validate(), marker.Old.validate())
}

// mark is steps 1 and 2.
func (d *Draft) mark(ctx context.Context, marker pending) error {
	if err := d.checkComplete(ctx, marker); err != nil {
		return err
	}
	if err := d.files.MakeFolder(ctx, d.path(indexFolder)); err != nil {
		return err
	}
	if err := errors.Join(d.syncFolders(ctx, d.folder), d.files.SyncFolder(ctx, d.target)); err != nil {
		return err
	}
	return d.replace(ctx, pendingName, marshal(marker))
}

// finishInterrupted publishes what an earlier writer left marked, and reports whether there was any.
func (d *Draft) finishInterrupted(ctx context.Context) (bool, error) {
	marker, err := readOptional(ctx, d.files, d.path(pendingName), parsePending)
	if marker == nil {
		return false, err
	}
	if err := d.checkComplete(ctx, *marker); err != nil {
		return false, err
	}
	for _, folder := range []string{d.path(indexFolder), d.folder} { // A copy of the folder may lack them.
		if err := d.files.MakeFolder(ctx, folder); err != nil {
			return false, err
		}
	}
	return true, d.publish(ctx, *marker)
}

// checkComplete keeps the old set from giving way to one that lacks a shard, as
// when a marked folder was copied without its hidden stage.
func (d *Draft) checkComplete(ctx context.Context, marker pending) error {
	var entries []*Entry
	for _, entry := range marker.New.entries() {
		if _, old := marker.Old.lookUp(entry.Name); !entry.Adopted && (old == nil || *old != *entry) {
			entries = append(entries, entry)
		}
	}
	return store.Each(ctx, d.target, len(entries), func(i int) error {
		entry := entries[i]
		_, err := d.files.Stat(ctx, store.Join(d.folder, cmp.Or(marker.Attempts[entry.Name], entry.Name)))
		if errors.Is(err, fs.ErrNotExist) {
			if err = checkRecords(ctx, d.files, d.target, entry); err != nil {
				return problem.InFilef(d.path(entry.Name), "the set cannot be published, since this shard is neither in %s nor in place (%s): choose another folder",
					stageName, problem.InFile("", err).Err.Error())
			}
		}
		return err
	})
}

// publish is steps 3 to 5. It can be repeated from any point.
func (d *Draft) publish(ctx context.Context, marker pending) error {
	kept, moved := map[string]bool{}, marker.New.ownFiles()
	for _, name := range slices.Concat(marker.New.names(), moved) {
		kept[name] = true
	}
	staged := marker.stagedFiles()
	move := func(name string) error {
		return d.files.Rename(ctx, store.Join(d.folder, cmp.Or(staged[name], name)), d.path(name))
	}
	if err := d.eachFile(ctx, moved, move); err != nil {
		return err
	}
	removed := slices.DeleteFunc(marker.Old.ownFiles(), func(name string) bool { return kept[name] })
	if err := d.eachFile(ctx, removed, func(name string) error { return d.files.Remove(ctx, d.path(name)) }); err != nil {
		return err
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

// eachFile takes a missing file for one that an earlier run has dealt with.
func (d *Draft) eachFile(ctx context.Context, names []string, do func(name string) error) error {
	return store.Each(ctx, d.target, len(names), func(i int) error {
		if err := do(names[i]); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

func (d *Draft) replace(ctx context.Context, name string, content []byte) error {
	return store.ReplaceFile(ctx, d.files, d.path(name), store.Join(d.folder, name), content)
}

func (d *Draft) syncFolders(ctx context.Context, folder string) error {
	return errors.Join(d.files.SyncFolder(ctx, store.Join(folder, indexFolder)), d.files.SyncFolder(ctx, folder))
}
