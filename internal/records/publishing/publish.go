package publishing

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/records/setfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/shard"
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
	New *shard.Manifest `json:"new"`
	Old *shard.Manifest `json:"old,omitempty"`
	// Attempts maps the final name of each accepted shard to its name on the stage.
	Attempts map[string]string `json:"attempts,omitempty"`
	// KeyTables says that tables of keys are staged.
	KeyTables bool `json:"key_tables,omitempty"`
}

func parsePending(text []byte) (*pending, error) {
	marker := new(pending)
	if err := json.Unmarshal(text, marker); err != nil || marker.New == nil {
		return nil, setfile.ErrManifestDamaged
	}
	for _, attempt := range marker.Attempts {
		if !setfile.IsPlain(attempt) {
			return nil, setfile.ErrManifestDamaged
		}
	}
	if marker.Old == nil {
		return marker, marker.New.Validate()
	}
	return marker, errors.Join(marker.New.Validate(), marker.Old.Validate())
}

// mark is steps 1 and 2.
func (d *Draft) mark(ctx context.Context, marker pending) error {
	if err := d.checkComplete(ctx, marker); err != nil {
		return err
	}
	if err := d.files.MakeFolder(ctx, d.path(setfile.IndexFolder)); err != nil {
		return err
	}
	if err := errors.Join(d.syncFolders(ctx, d.folder), d.files.SyncFolder(ctx, d.target)); err != nil {
		return err
	}
	return d.replace(ctx, setfile.Pending, setfile.JSON(marker))
}

// finishInterrupted publishes what an earlier writer left marked, and reports whether there was any.
func (d *Draft) finishInterrupted(ctx context.Context) (bool, error) {
	marker, err := setfile.ReadOptional(ctx, d.files, d.path(setfile.Pending), parsePending)
	if marker == nil {
		return false, err
	}
	if err := d.checkComplete(ctx, *marker); err != nil {
		return false, err
	}
	for _, folder := range []string{d.path(setfile.IndexFolder), d.folder} { // A copy of the folder may lack them.
		if err := d.files.MakeFolder(ctx, folder); err != nil {
			return false, err
		}
	}
	return true, d.publish(ctx, *marker)
}

// checkComplete fails if a new shard is missing, so that the old set is not removed for
// an incomplete one. That happens when a marked folder is copied without its hidden stage.
func (d *Draft) checkComplete(ctx context.Context, marker pending) error {
	var entries []*shard.Entry
	for _, entry := range marker.New.Entries() {
		if _, old := marker.Old.Lookup(entry.Name); !entry.Adopted && (old == nil || *old != *entry) {
			entries = append(entries, entry)
		}
	}
	return fileio.Each(ctx, d.target, len(entries), func(i int) error {
		entry := entries[i]
		_, err := d.files.Stat(ctx, address.Join(d.folder, cmp.Or(marker.Attempts[entry.Name], entry.Name)))
		if errors.Is(err, fs.ErrNotExist) {
			if _, err = entry.Verify(ctx, d.files, d.target); err != nil {
				return problem.InFilef(d.path(entry.Name), "the set cannot be published, since this shard is neither in %s nor in place (%s): choose another folder",
					setfile.Stage, problem.InFile("", err).Err.Error())
			}
		}
		return err
	})
}

// publish is steps 3 to 5. It can be repeated from any point.
func (d *Draft) publish(ctx context.Context, marker pending) error {
	kept, moved := map[string]bool{}, ownFiles(marker.New)
	for _, entry := range marker.New.Entries() {
		if table := setfile.KeyTableFile(entry.Name); marker.KeyTables {
			moved = append(moved, table)
		} else if _, old := marker.Old.Lookup(entry.Name); old != nil && old.Checksum == entry.Checksum {
			kept[table] = true
		}
	}
	for _, name := range slices.Concat(marker.New.Names(), moved) {
		kept[name] = true
	}
	staged := marker.stagedFiles()
	move := func(name string) error {
		return d.files.Rename(ctx, address.Join(d.folder, cmp.Or(staged[name], name)), d.path(name))
	}
	if err := d.eachFile(ctx, moved, move); err != nil {
		return err
	}
	removed := ownFiles(marker.Old)
	for _, entry := range marker.Old.Entries() {
		removed = append(removed, setfile.KeyTableFile(entry.Name))
	}
	removed = slices.DeleteFunc(removed, func(name string) bool { return kept[name] })
	if err := d.eachFile(ctx, removed, func(name string) error { return d.files.Remove(ctx, d.path(name)) }); err != nil {
		return err
	}
	if err := d.syncFolders(ctx, d.target); err != nil {
		return err
	}
	if err := d.replace(ctx, setfile.Manifest, marker.New.Encode()); err != nil {
		return err
	}
	if err := d.files.Remove(ctx, d.path(setfile.Pending)); err != nil {
		return err
	}
	// In a bucket this also fails if another writer has taken over the lock.
	return d.files.SyncFolder(ctx, d.target)
}

// eachFile ignores missing files: an earlier run has moved or removed them.
func (d *Draft) eachFile(ctx context.Context, names []string, do func(name string) error) error {
	return fileio.Each(ctx, d.target, len(names), func(i int) error {
		if err := do(names[i]); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

func (d *Draft) replace(ctx context.Context, name string, content []byte) error {
	return fileio.PublishVia(ctx, d.files, d.path(name), address.Join(d.folder, name), fileio.Bytes(content))
}

func (d *Draft) syncFolders(ctx context.Context, folder string) error {
	return errors.Join(d.files.SyncFolder(ctx, address.Join(folder, setfile.IndexFolder)), d.files.SyncFolder(ctx, folder))
}

// ownFiles returns the paths, below the set's folder, of what tfshard wrote beside the manifest.
func ownFiles(m *shard.Manifest) (names []string) {
	for _, entry := range m.Entries() {
		if entry.Adopted {
			names = append(names, filesOf(entry)[1:]...)
		} else {
			names = append(names, filesOf(entry)...)
		}
	}
	return append(names, slices.Sorted(maps.Keys(companions(m)))...)
}
