package encode

import (
	"context"

	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

// diskLister is a source whose items need not fit in memory, as those of source.At, Folder and FS are.
type diskLister interface {
	ListOnDisk(ctx context.Context, set sample.Spec) (*source.Listing, *spill.List[source.Item], error)
}

// listOnDisk lists a source that is added to a set. The items of a caller's own Source stay in memory.
func listOnDisk(ctx context.Context, from source.Source, set sample.Spec) (*source.Listing, *spill.List[source.Item], error) {
	if lister, ok := from.(diskLister); ok {
		return lister.ListOnDisk(ctx, set)
	}
	listing, err := from.List(ctx)
	if err != nil {
		return nil, nil, err
	}
	return listing, spill.NewList(spill.Form[source.Item]{Key: func(item *source.Item) *string { return &item.Key }}, listing.Items), nil
}
