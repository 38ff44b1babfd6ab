package fileio

import (
	"slices"
	"strings"
)

var leftovers = []string{"__MACOSX", "Thumbs.db", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found", "DICOMDIR"}

// IsHidden reports whether a name is one that systems and tools leave among a
// user's files. Several of these hold thumbnails, or pass for an image.
func IsHidden(name string) bool {
	return strings.HasPrefix(name, ".") ||
		slices.ContainsFunc(leftovers, func(leftover string) bool { return len(leftover) == len(name) && strings.EqualFold(leftover, name) })
}
