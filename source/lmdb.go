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

	"github.com/tfshard/tfshard/internal/records/spill"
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
	items := t.newItems()
	texts, splits := newSheet(t), splitsOfContainers(names)
	for _, name := range names {
		if err := l.addFile(ctx, t, name, splits[name], items, texts); err != nil {
			return Samples{}, t.listing.inContainer(name, err)
		}
	}
	return texts.samples(ctx, t, items, &recordReader{Store: pictureSpans{}})
}

// addFile relies on the order of keys: all images come before all labels, which are in the same order.
func (lmdbFiles) addFile(ctx context.Context, t *Tree, name, split string, items *spill.List[Item], texts *sheet) error {
	file, err := t.listing.openContainer(ctx, name, tree.SmallReads)
	if err != nil {
		return err
	}
	folder, container := strings.TrimSuffix(name+"/", "data.mdb/"), []string{name}
	first, others, stated := items.Len(), map[string]bool{}, ""
	row := first
	advanceTo := func(image string) (found bool) {
		for ; row < items.Len(); row++ {
			if key := items.At(row).Key; key >= image {
				return key == image
			}
		}
		return false
	}
	err = lmdb.Walk(file, func(e lmdb.Entry) (err error) {
		switch kind, number, _ := bytes.Cut(e.Key, []byte("-")); {
		case string(kind) == "image":
			items.Append(newRow(folder+string(e.Key), split, e.Size, container, e.Offset, e.Size))
		case string(kind) == "label" && advanceTo(folder+"image-"+string(number)):
			if e.Value == nil {
				e.Value, err = appendSpan(nil, file, e.Offset, e.Size)
			}
			texts.add(texts.column(columnar.Column{Name: "text", Kind: columnar.Text}), row, string(e.Value))
		case string(e.Key) == "num-samples":
			stated = strings.TrimSpace(string(e.Value))
		case len(others) < probes:
			others[string(kind)] = true
		}
		return errors.Join(err, ctx.Err())
	})
	texts.unused = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(texts.unused, maps.Keys(others)))))
	switch images := items.Len() - first; {
	case err != nil:
		return err
	case stated == "" || images == 0 && stated != "0":
		return errors.New("it lacks the keys num-samples and image-000000001: only the LMDB files of scene-text sets are read")
	case stated != strconv.Itoa(images):
		return fmt.Errorf("its num-samples is %s, and it has %d images", stated, images)
	}
	return nil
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
