// Package cachedir keeps a cache's folder within its size. Downloads, the local copy of
// shards and the pixel cache each have one, which several processes and users may share.
package cachedir

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/store"
)

// DefaultMaxSize is the size of a cache for which the user gives none.
const DefaultMaxSize = 20e9

// abandonedAfter is how long a reservation must be unchanged to count as a killed writer's.
const abandonedAfter = time.Hour

// Folder is a cache's folder.
type Folder struct {
	Store   store.Store
	Path    string
	MaxSize int64
	// Names matches the cache's own files. No other is counted or removed. If its group "reserved"
	// matches, the file is still being written, and counts as at least that many bytes.
	Names *regexp.Regexp
}

// File is one of a cache's files.
type File struct {
	Name    string
	Size    int64
	Used    time.Time // When it was last written or touched.
	Partial bool      // It is still being written.
}

// Join returns the path of a file in the folder.
func (f Folder) Join(name string) string { return address.Join(f.Path, name) }

// List returns the cache's files, the least recently used first.
func (f Folder) List(ctx context.Context) (files []File, _ error) {
	group := f.Names.SubexpIndex("reserved")
	for info, err := range f.Store.List(ctx, f.Path) {
		if err != nil {
			return nil, err
		} else if parts := f.Names.FindStringSubmatch(info.Name()); parts != nil {
			file := File{Name: info.Name(), Size: info.Size(), Used: info.ModTime()}
			if file.Partial = group > 0 && parts[group] != ""; file.Partial {
				reserved, _ := strconv.ParseInt(parts[group], 10, 48) // Few enough bits that no sum overflows.
				file.Size = max(file.Size, reserved)
			}
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b File) int { return a.Used.Compare(b.Used) })
	return files, nil
}

// heldSuffix ends the name of the lock that a partial file's writer holds. It names
// the machine, since on some shared file systems a lock is seen only there.
var heldSuffix = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	return fmt.Sprintf(".%08x.lock", crc32.ChecksumIEEE([]byte(host)))
})

// Hold marks a partial file as having a live writer. If that is killed, [Folder.Sweep] removes the file.
func (f Folder) Hold(ctx context.Context, path string) (release func(), _ error) {
	return fileio.WaitForLock(ctx, f.Store, path+heldSuffix())
}

// Sweep removes what killed writers on this machine were holding. What it cannot remove, MakeRoom does later.
func (f Folder) Sweep(ctx context.Context) {
	for info, err := range f.Store.List(ctx, f.Path) {
		if err != nil {
			return
		}
		if name, held := strings.CutSuffix(info.Name(), heldSuffix()); held && f.Names.MatchString(name) {
			briefly, cancel := context.WithTimeout(ctx, 10*time.Millisecond) // A file system with no locks would need a long wait.
			if unlock, err := f.Store.Lock(briefly, f.Join(info.Name())); err == nil {
				_ = f.Store.Remove(ctx, f.Join(name))
				unlock()
			}
			cancel()
		}
	}
}

// MakeRoom removes abandoned files, and then the least recently used expendable
// ones until room bytes are free. It returns the size of what is left.
func (f Folder) MakeRoom(ctx context.Context, room int64, expendable func(File) bool) (total int64, _ error) {
	files, err := f.List(ctx)
	for _, file := range files {
		total += file.Size
	}
	for _, file := range files {
		if file.Partial && time.Since(file.Used) > abandonedAfter || !file.Partial && total > f.MaxSize-room && expendable(file) {
			// A file that we may not remove, such as a team-mate's, stays and counts.
			if err := f.Store.Remove(ctx, f.Join(file.Name)); err == nil || errors.Is(err, fs.ErrNotExist) {
				total -= file.Size
			} else if !errors.Is(err, fs.ErrPermission) {
				return total, err
			}
		}
	}
	return total, err
}

// Fits fails if the folder may not hold total bytes.
func (f Folder) Fits(total int64) error {
	if total > f.MaxSize {
		return fmt.Errorf("the cache has reached its size of %s", human.Size(f.MaxSize))
	}
	return nil
}

// Lock makes the folder if need be, and waits for a named lock in it.
func (f Folder) Lock(ctx context.Context, name string) (unlock func(), _ error) {
	if address.IsURL(f.Path) {
		return nil, errors.New("the cache needs a local folder")
	} else if err := f.Store.MakeFolder(ctx, f.Path); err != nil {
		return nil, err
	}
	return fileio.WaitForLock(ctx, f.Store, f.Join(name))
}

// Touch marks a local file as just used. If that fails, the file is only removed sooner.
func Touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }
