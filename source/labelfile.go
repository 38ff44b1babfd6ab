package source

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/table"
	"github.com/tfshard/tfshard/source/internal/tree"
	"github.com/tfshard/tfshard/store"
)

const maxLabelFileSize = 1 << 20

// stemOf returns a path up to the first dot of its last part.
func stemOf(name string) string {
	folder, base := path.Split(name)
	stem, _, _ := strings.Cut(base, ".")
	return name[:len(folder)+len(stem)]
}

// labelFileOf returns an image's label file, or nil. For a.b.jpg and .txt it tries a.b.txt, a.b.jpg.txt and a.txt.
func labelFileOf(t *Tree, image, ending string) *tree.File {
	for _, start := range []string{strings.TrimSuffix(image, path.Ext(image)), image, stemOf(image)} {
		for _, ending := range []string{ending, strings.ToUpper(ending)} {
			if _, file, found := t.catalog.Files.Search(start + ending); found && start+ending != image {
				return new(file)
			}
		}
	}
	return nil
}

// readItems reads what belongs to each item, and returns the items for which that succeeds.
func readItems(ctx context.Context, t *Tree, items []Item, read func(context.Context, *Item) error) ([]Item, error) {
	errs, err := readEach(ctx, t, len(items), func(ctx context.Context, i int) error { return read(ctx, &items[i]) })
	if err != nil {
		return nil, err
	}
	return t.listing.keep(items, func(i int, _ *Item) error { return errs[i] })
}

// readEach calls read for n files in parallel, and returns the error of each. It stops if the store is unavailable.
func readEach(ctx context.Context, t *Tree, n int, read func(ctx context.Context, i int) error) ([]error, error) {
	const run = 256
	errs := make([]error, n)
	return errs, pool.Each(ctx, t.listing.Readers(pool.Workers(0)), (n+run-1)/run, func(ctx context.Context, _, part int) error {
		for i := part * run; i < min((part+1)*run, n); i++ {
			if errs[i] = read(ctx, i); errors.Is(errs[i], store.ErrUnavailable) {
				return errs[i]
			}
		}
		return nil
	})
}

func readLabelFile(ctx context.Context, t *Tree, item *Item) error {
	file := labelFileOf(t, item.Key, t.labels.ending)
	if file == nil {
		return fmt.Errorf("it has no %s file beside it", t.labels.ending)
	} else if file.Size > maxLabelFileSize {
		return problem.InFilef(t.place(file.Name).Path(), "a label's file may have 1 MiB")
	}
	text, err := t.ReadText(ctx, file.Name)
	if err != nil {
		return err
	}
	if item.Label, err = t.labels.clean(table.Trim(strings.ReplaceAll(text, "\r\n", "\n"))); err != nil {
		return problem.InFile(t.place(file.Name).Path(), err)
	}
	return nil
}
