package source

import (
	"context"
	"errors"
	"path"
	"regexp"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// webDataset makes a sample of the files that share a name: 0001.jpg with its class number in 0001.cls, or its text in 0001.txt.
type webDataset struct{}

// classEnding marks the files that hold class numbers.
const classEnding = ".cls"

// partFolder matches the folders that only divide a large set, such as part0 and 00017.
var partFolder = regexp.MustCompile(`(?i)^((part|shard|chunk|batch|fold|subset|split)[-_ ]?\d+|0\d{4})$`)

// labelEnding returns the ending of the label files that most images have, or "".
func (webDataset) labelEnding(t *Tree) string {
	for _, ending := range []string{classEnding, ".txt"} {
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

// Recognizes leaves a folder of plain bytes alone, since its text files may be samples.
func (w webDataset) Recognizes(_ context.Context, t *Tree) bool {
	_, isArchive := t.listing.root.Tree.(*tree.Archive)
	return (isArchive || len(t.Options.Bytes) == 0) && w.labelEnding(t) != ""
}

func (w webDataset) List(ctx context.Context, t *Tree) (Samples, error) {
	ending := w.labelEnding(t)
	if ending == "" {
		return Samples{}, errors.New("its images have no .cls or .txt files beside them")
	}
	t.labels.from, t.labels.ending = fromFile, ending
	found, err := listImages(ctx, t)
	if err != nil {
		return found, err
	}
	if ending != classEnding && t.Options.Layout == "" && mayBeClassFolders(t, found.Items) {
		return found, problem.Errorf("its images have .txt files beside them, and lie in folders that may be classes: " +
			"choose the labels with {Options.LabelFile=.txt} or {Options.LabelFrom=folder}")
	}
	found.Items = rejectFurtherPictures(t, found.Items)
	return found, nil
}

// mayBeClassFolders reports whether the images lie in several folders that are more than parts of the set.
func mayBeClassFolders(t *Tree, items []Item) bool {
	top, folders := findSplitFolders(t, items), map[string]bool{}
	for i := range items {
		if class, found := top.classFolder(&items[i]); found {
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

// rejectFurtherPictures refuses the pictures that would take another's label, such as s0.seg.png beside s0.jpg.
// Of those that share a label file, one is kept if it alone has no further ending.
func rejectFurtherPictures(t *Tree, items []Item) []Item {
	isPlain := func(name string) bool { return len(stemOf(name))+len(path.Ext(name)) == len(name) }
	kept := items[:0]
	for start, end := 0, 0; start < len(items); start = end {
		for end < len(items) && stemOf(items[end].Key) == stemOf(items[start].Key) {
			end++
		}
		if end == start+1 {
			kept = append(kept, items[start])
			continue
		}
		sharers, plain := map[string]int{}, 0
		labelOf := func(item Item) string {
			if file := labelFileOf(t, item.Key, t.labels.ending); file != nil {
				return file.Name
			}
			return item.Key
		}
		for _, item := range items[start:end] {
			if sharers[labelOf(item)]++; isPlain(item.Key) {
				plain++
			}
		}
		for _, item := range items[start:end] {
			if sharers[labelOf(item)] == 1 || isPlain(item.Key) && plain == 1 {
				kept = append(kept, item)
			} else {
				t.Reject(item.Key, errors.New("it is a further picture of one WebDataset sample, and only one picture a sample is read"))
			}
		}
	}
	return kept
}
