package cache

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/tfshard/tfshard/internal/files/cachedir"
)

// A segment's name is its job's tag and a random number. A partial one also has the size reserved for it.
var segmentName = regexp.MustCompile(`^[0-9a-f]{16}-[0-9a-f]{16}\.(?:segment|(?P<reserved>\d+)\.partial)$`)

func (c *Cache) namePrefix() string { return fmt.Sprintf("%016x-", c.Tag) }

func (c *Cache) isOwn(file cachedir.File) bool { return strings.HasPrefix(file.Name, c.namePrefix()) }

// makeRoom removes expendable segments until the folder is within its size.
func (c *Cache) makeRoom(ctx context.Context, expendable func(cachedir.File) bool) error {
	total, err := c.folder.MakeRoom(ctx, 0, func(file cachedir.File) bool {
		goes := expendable(file)
		if segment := c.segmentNamed(file.Name); goes && segment != nil {
			segment.gone.Store(true)
		}
		return goes
	})
	if err != nil {
		return err
	}
	return c.folder.Fits(total)
}

// leftByOthers spares all that may be in use. Every epoch visits every entry,
// so replacing this job's own entries would leave no hit at all.
func (c *Cache) leftByOthers(file cachedir.File) bool {
	segment := c.segmentNamed(file.Name)
	return !c.isOwn(file) && file.Used.Before(c.opened) && (segment == nil || !segment.used.Load())
}
