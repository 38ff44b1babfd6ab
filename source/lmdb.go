package source

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source/internal/columnar"
	"github.com/tfshard/tfshard/source/internal/lmdb"
	"github.com/tfshard/tfshard/source/internal/tree"
)

func init() { gob.Register(pictureSpans{}) }

// lmdbFiles are the databases of scene-text sets: num-samples, and for each sample image-000000001 and label-000000001.
type lmdbFiles struct{ withSheet }

func isLMDB(name string) bool {
	return hasEnding(name, ".lmdb") || hasEnding(name, ".mdb") && path.Base(name) != "lock.mdb"
}

func (lmdbFiles) Recognizes(_ context.Context, t *Tree) bool {
	return holdsOnly(t, isLMDB, illustrations)
}

func (l lmdbFiles) List(ctx context.Context, t *Tree) (Samples, error) {
	names, err := containersIn(t, "data.mdb", isLMDB)
	if err != nil {
		return Samples{}, err
	}
	var items []Item
	texts, splits := newSheet(), splitsOfContainers(names)
	for _, name := range names {
		if items, err = l.addFile(ctx, t, name, splits[name], items, texts); err != nil {
			return Samples{}, t.listing.inContainer(name, err)
		}
	}
	return texts.samples(ctx, t, items, &recordReader{Store: pictureSpans{}})
}

// addFile relies on the order of keys: all images come before all labels.
func (lmdbFiles) addFile(ctx context.Context, t *Tree, name, split string, items []Item, texts *sheet) ([]Item, error) {
	file, err := t.listing.openContainer(ctx, name, tree.SmallReads)
	if err != nil {
		return nil, err
	}
	folder, container := strings.TrimSuffix(name+"/", "data.mdb/"), []string{name}
	rows, others, stated := map[string]int{}, map[string]bool{}, ""
	err = lmdb.Walk(file, func(e lmdb.Entry) (err error) {
		kind, number, _ := bytes.Cut(e.Key, []byte("-"))
		if string(kind) == "image" {
			rows[string(number)] = len(items)
			items = append(items, newRow(folder+string(e.Key), split, e.Size, container, e.Offset, e.Size))
		} else if row, hasImage := rows[string(number)]; string(kind) == "label" && hasImage {
			if e.Value == nil {
				e.Value, err = appendSpan(nil, file, e.Offset, e.Size)
			}
			texts.add(texts.column(columnar.Column{Name: "text", Kind: columnar.Text}), row, string(e.Value))
		} else if string(e.Key) == "num-samples" {
			stated = strings.TrimSpace(string(e.Value))
		} else if len(others) < probes {
			others[string(kind)] = true
		}
		return errors.Join(err, ctx.Err())
	})
	texts.unused = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(texts.unused, maps.Keys(others)))))
	switch {
	case err != nil:
		return nil, err
	case stated == "" || len(rows) == 0 && stated != "0":
		return nil, errors.New("it lacks the keys num-samples and image-000000001: only the LMDB files of scene-text sets are read")
	case stated != strconv.Itoa(len(rows)):
		return nil, fmt.Errorf("its num-samples is %s, and it has %d images", stated, len(rows))
	}
	return items, nil
}

// pictureSpans is the pictureStore of files that lie whole in a container. A record's Start is the offset, and its Part the size.
type pictureSpans struct{}

func (pictureSpans) read(ctx context.Context, from *Listing, item *Item, into *sample.Image) error {
	file, err := from.openContainer(ctx, item.Files()[0], tree.SmallReads)
	if err == nil {
		into.Files = slices.Grow(into.Files[:0], 1)[:1]
		into.Files[0], err = appendSpan(into.Files[0][:0], file, recordOf(item).Start, recordOf(item).Part)
	}
	return err
}
