package source

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"

	"golang.org/x/text/encoding"

	"github.com/tfshard/tfshard/internal/dataset/portable"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/columnar"
	"github.com/tfshard/tfshard/source/internal/download"
	"github.com/tfshard/tfshard/source/internal/table"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// webDataset makes a sample of the files that share a name: 0001.jpg with its class number in 0001.cls, its text in 0001.txt,
// columns in 0001.json, and further pictures such as 0001.seg.png.
type webDataset struct{ withSheet }

// The endings of the files that hold a class number, a text, and columns.
const classEnding, textEnding, jsonEnding = ".cls", ".txt", ".json"

// partFolder matches the folders that only divide a large set, such as part0 and 00017.
var partFolder = regexp.MustCompile(`(?i)^((part|shard|chunk|batch|fold|subset|split)[-_ ]?\d+|0\d{4})$`)

// labelEnding returns the ending of the label files that most images have, or "".
func (webDataset) labelEnding(t *Tree) string {
	for _, ending := range []string{classEnding, textEnding} {
		if !t.catalog.hasExtension(ending) {
			continue
		}
		images, count := probe(t, t.namesSample), 0
		for _, image := range images {
			if labelFileOf(t, image, ending) != nil {
				count++
			}
		}
		if count > 0 && (2*count >= len(images) || ending == classEnding) {
			return ending
		}
	}
	return ""
}

// Recognizes leaves a folder of plain bytes alone, since its text files may be samples. It also leaves class folders that have JSON files.
func (w webDataset) Recognizes(_ context.Context, t *Tree) bool {
	_, isArchive := t.listing.root.Tree.(*tree.Archive)
	if len(t.Options.Bytes) > 0 {
		return isArchive && w.labelEnding(t) != ""
	} else if _, isMounted := t.listing.root.Tree.(*tree.Mounted); !isMounted && !t.catalog.hasExtension(jsonEnding) {
		return w.labelEnding(t) != ""
	}
	images := probe(t, t.namesSample)
	isShard := func(image string) bool { return shardName.MatchString(archiveOf(t, image)) }
	lacksJSON := func(image string) bool { return labelFileOf(t, image, jsonEnding) == nil }
	return w.labelEnding(t) != "" || slices.ContainsFunc(images, isShard) ||
		len(images) > 0 && !slices.ContainsFunc(images, lacksJSON) && !mayBeClassFolders(t, t.namedSamples())
}

func (w webDataset) List(ctx context.Context, t *Tree) (Samples, error) {
	reader, err := w.newReader(ctx, t)
	if err != nil {
		return Samples{}, err
	}
	if ending := w.labelEnding(t); ending != "" && t.Options.LabelColumn == "" && reader.Extracted == nil {
		t.labels.from, t.labels.ending = fromFile, ending
	}
	var items *spill.List[Item]
	if t.labels.from != fromFile {
		items = t.namedSamples()
	} else if items, err = t.images(ctx); err != nil { // The label files show which other files may be pictures.
		return Samples{}, err
	}
	if t.labels.ending == textEnding && t.Options.Layout == "" && mayBeClassFolders(t, items) {
		return Samples{}, problem.Errorf("its images have .txt files beside them, and lie in folders that may be classes: " +
			"choose the labels with {Options.LabelFile=.txt} or {Options.LabelFrom=folder}")
	}
	items = joinPictures(t, items, reader)
	splitByShards(t, items)
	columns, err := readMembers(ctx, t, items)
	switch {
	case err != nil:
		return Samples{}, err
	case reader.Extracted != nil:
		return columns.extractedSamples(t, items, reader)
	case len(columns.columns)+len(columns.faults)+len(reader.Further) > 0:
		return columns.samples(ctx, t, items, reader)
	}
	_ = t.listing.sift(items, func(item *Item) error {
		item.attached = nil // Its items are plain files, as in saved states.
		return nil
	})
	t.labels.from = cmp.Or(t.labels.from, fromNowhere)
	return Samples{Spec: baseSpec(t), items: items}, t.Options.checkColumns(false)
}

// newReader looks for what extract says of the samples, beside the tars or among their unpacked files.
func (webDataset) newReader(ctx context.Context, t *Tree) (*recordReader, error) {
	place := t.place(portable.FileName)
	if _, isArchive := place.Tree.(*tree.Archive); isArchive && !download.IsURL(t.origin.path) && t.catalog.hasExtension(jsonEnding) {
		place = tree.Place{Tree: tree.Folder{Store: t.Options.Store}, Name: tree.Beside(t.origin.path, portable.FileName)}
	}
	text, err := place.ReadText(ctx, encoding.Nop)
	if errors.Is(err, fs.ErrNotExist) {
		return &recordReader{Store: pictureFiles{}}, nil
	} else if err != nil {
		return nil, err
	}
	description, err := readDescription(t, text)
	return &recordReader{Store: pictureFiles{}, Extracted: description}, inFile(place.Path(), err)
}

// readMembers makes columns of each item's .json file, and of its .cls and .txt files that are not its label.
func readMembers(ctx context.Context, t *Tree, items *spill.List[Item]) (*sheet, error) {
	const run = 4096 // So many files are in memory at once.
	columns := newSheet(t)
	for _, ending := range []string{jsonEnding, classEnding, textEnding} {
		if ending == t.labels.ending || !t.catalog.hasExtension(ending) || len(t.Options.Bytes) > 0 {
			continue
		}
		for start := 0; start < items.Len(); start += run {
			files, texts := make([]*tree.File, min(run, items.Len()-start)), make([]string, min(run, items.Len()-start))
			errs, err := readEach(ctx, t, len(files), func(ctx context.Context, i int) (err error) {
				if files[i] = labelFileOf(t, items.At(start+i).Key, ending); files[i] != nil {
					texts[i], err = t.ReadText(ctx, files[i].Name)
				}
				return err
			})
			if err != nil {
				return nil, err
			}
			for i, file := range files {
				if file != nil {
					columns.addMember(t, start+i, file.Name, table.Trim(texts[i]), errs[i])
				}
			}
		}
	}
	return columns, nil
}

func (s *sheet) addMember(t *Tree, row int, name, text string, err error) {
	if t.labels.from == fromFile {
		t.listing.Ignored-- // Tree.Images has counted it.
	}
	switch {
	case err != nil:
	case hasEnding(name, jsonEnding):
		err = s.addObject(row, text)
	case hasEnding(name, classEnding) && s.byName["cls"].cell(row) == "":
		s.addTyped(row, "cls", text)
	case hasEnding(name, textEnding) && s.byName["txt"].cell(row) == "":
		s.add(s.column(columnar.Column{Name: "txt", Kind: columnar.Text}), row, text)
	}
	if err != nil {
		s.faults[row] = problem.InFile(t.place(name).Path(), err)
	}
}

// mayBeClassFolders reports whether the images lie in several folders that are more than parts of the set.
func mayBeClassFolders(t *Tree, items *spill.List[Item]) bool {
	top, folders := findSplitFolders(t, items), map[string]bool{}
	for _, item := range items.All() {
		if class, found := top.classFolder(item); found && !shardName.MatchString(archiveOf(t, item.Key)) {
			folders[class] = true
		}
	}
	for folder := range folders {
		if len(folders) > 1 && !partFolder.MatchString(folder) {
			return true
		}
	}
	return false
}
