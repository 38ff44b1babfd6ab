package source

import (
	"context"
	"reflect"

	"github.com/tfshard/tfshard/source/internal/tree"
)

// walk finds the files. Other processes can list only folders.
func (s origin) walk(ctx context.Context, root tree.Place) (*tree.Contents, error) {
	if folder, ok := root.Tree.(tree.Folder); ok {
		return folder.WalkWith(ctx, root.Name, s.scouts)
	}
	return root.Tree.Walk(ctx, root.Name)
}

// ReadsOnlyItsStore reports whether the samples come from nothing but the Part and the store that it is opened with.
// That is not known of a Reader of your own.
func (p *Part) ReadsOnlyItsStore() bool {
	return p.Reader == nil || reflect.Indirect(reflect.ValueOf(p.Reader)).Type().PkgPath() == reflect.TypeFor[Part]().PkgPath()
}
