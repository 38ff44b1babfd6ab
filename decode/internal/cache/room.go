package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/tfshard/tfshard/internal/address"
	"github.com/tfshard/tfshard/internal/human"
)

// abandonedAfter is how long a partial segment must lie still to count as a killed writer's.
const abandonedAfter = time.Hour

// Only files with such names are ever counted or removed.
var segmentName = regexp.MustCompile(`^([0-9a-f]{16})-[0-9a-f]{16}\.(?:segment|(\d+)\.partial)$`)

// file is a segment as the folder lists it.
type file struct {
	name     string
	tag      uint64
	partial  bool
	size     int64 // What is reserved, if it is partial.
	modified time.Time
}

// list returns the folder's segments, oldest first.
func (c *Cache) list(ctx context.Context) (files []file, err error) {
	for info, err := range c.Store.List(ctx, c.Folder) {
		if err != nil {
			return nil, err
		}
		if parts := segmentName.FindStringSubmatch(info.Name()); parts != nil {
			tag, _ := strconv.ParseUint(parts[1], 16, 64)
			reserved, _ := strconv.ParseInt(parts[2], 10, 48)
			files = append(files, file{info.Name(), tag, parts[2] != "", max(info.Size(), reserved), info.ModTime()})
		}
	}
	slices.SortFunc(files, func(a, b file) int { return a.modified.Compare(b.modified) })
	return files, nil
}

// makeRoom removes abandoned segments, and then the oldest expendable ones
// until the folder is within its size.
func (c *Cache) makeRoom(ctx context.Context, expendable func(file) bool) error {
	files, err := c.list(ctx)
	if err != nil {
		return err
	}
	var total int64
	for _, file := range files {
		total += file.size
	}
	for _, file := range files {
		if file.partial && time.Since(file.modified) > abandonedAfter || !file.partial && total > c.MaxSize && expendable(file) {
			if err := c.Store.Remove(ctx, address.Join(c.Folder, file.name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			if segment := c.segmentNamed(file.name); segment != nil {
				segment.gone.Store(true)
			}
			total -= file.size
		}
	}
	if total > c.MaxSize {
		return fmt.Errorf("the cache has reached its size of %s", human.Size(c.MaxSize))
	}
	return nil
}

// leftByOthers spares all that may be in use. Every epoch visits every entry,
// so replacing this job's own entries would leave no hit at all.
func (c *Cache) leftByOthers(f file) bool {
	segment := c.segmentNamed(f.name)
	return f.tag != c.Tag && f.modified.Before(c.opened) && (segment == nil || !segment.used.Load())
}
