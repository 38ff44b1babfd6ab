package encode

import (
	"context"

	"github.com/tfshard/tfshard/internal/jobs/errand"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

// diskLister is a source whose items need not fit in memory, as those of source.At, Folder and FS are.
type diskLister interface {
	ListOnDisk(ctx context.Context, set sample.Spec, scouts errand.Runner) (*source.Listing, *spill.List[source.Item], error)
}

// listOnDisk lists a source that is packed into the target. The items of a caller's own Source stay in memory.
func (t *target) listOnDisk(ctx context.Context, from source.Source) (*source.Listing, *spill.List[source.Item], error) {
	if lister, ok := from.(diskLister); ok {
		return lister.ListOnDisk(ctx, t.base.spec(), t.errandRunner())
	}
	listing, err := from.List(ctx)
	if err != nil {
		return nil, nil, err
	}
	return listing, inMemory(listing.Items), nil
}

// inMemory returns a list that never moves to disk.
func inMemory(items []source.Item) *spill.List[source.Item] {
	return spill.NewList(spill.Form[source.Item]{}, items)
}
