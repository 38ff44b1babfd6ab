package shard

import (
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
// From step 2 on, the marker tells any later writer how to finish.

// pending is the marker's content.
type pending struct {
	New *Manifest `json:"new"`
	Old *Manifest `json:"old,omitempty"`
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
	for _, entry := range marker.New.entries() {
		if _, old := marker.Old.lookUp(entry.Name); entry.Adopted || old != nil && *old == *entry {
			continue
		}
		_, err := d.files.Stat(ctx, store.Join(d.folder, entry.Name))
		if errors.Is(err, fs.ErrNotExist) {
			if err = checkRecords(ctx, d.files, d.target, entry); err != nil {
				return problem.InFilef(d.path(entry.Name), "the set cannot be published, since this shard is neither in %s nor in place (%s): choose another folder",
					stageName, problem.InFile("", err).Err.Error())
			}
		} else if err != nil {
			return err
		}
	}
	return nil
}

// publish is steps 3 to 5. It can be repeated from any point.
func (d *Draft) publish(ctx context.Context, marker pending) error {
	kept := map[string]bool{}
	for _, name := range marker.New.names() {
		kept[name] = true
	}
	for _, name := range marker.New.ownFiles() {
		kept[name] = true
		if err := d.files.Rename(ctx, store.Join(d.folder, name), d.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, name := range slices.DeleteFunc(marker.Old.ownFiles(), func(name string) bool { return kept[name] }) {
		if err := d.files.Remove(ctx, d.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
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
