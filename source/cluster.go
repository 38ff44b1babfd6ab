package source

import (
	"context"

	"github.com/tfshard/tfshard/source/internal/tree"
)

// Errand is some folders for another process to list.
type Errand = tree.Errand

// Scouted is for package encode. It returns a source that has the folders within its own listed by scouts.
// Archives, patterns and protocols are listed as before.
func Scouted(from Source, scouts tree.Scouts) Source {
	if own, ok := from.(origin); ok {
		own.scouts = scouts
		return own
	}
	return from
}

func (s origin) walk(ctx context.Context, root tree.Place) (*tree.Contents, error) {
	if folder, ok := root.Tree.(tree.Folder); ok {
		return folder.WalkWith(ctx, root.Name, s.scouts)
	}
	return root.Tree.Walk(ctx, root.Name)
}
