package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source/internal/table"
)

// Where labels come from. A lister's LabelFrom is empty while the data may still say, and then means folders.
const (
	fromFolder  = "folder"
	fromNowhere = "none"
	fromName    = "name"
	fromFile    = "file"
	fromRows    = "rows" // Of a table, a split list or a protocol.
)

const labelAdvice = "sort the images into a folder a class, or take labels from names with --label-regex, from a table with --labels or from text files with --label-file"

func (l *lister) chooseLabels() {
	switch {
	case l.LabelPattern != "":
		l.LabelFrom = fromName
	case l.LabelFile != "":
		l.LabelFrom = fromFile
	case l.LabelFrom != "":
	case l.BoxClassColumn != "" && l.LabelColumn == "",
		slices.ContainsFunc(l.Columns, func(c Column) bool { return c.Type.isList() && table.SameName(c.Name, l.labelColumn()) }):
		l.LabelFrom = fromNowhere
	case l.Table != "" || l.isYAML():
		l.LabelFrom = fromRows
	}
}

func (l *lister) pathColumn() string { return cmp.Or(l.PathColumn, "path") }

func (l *lister) labelColumn() string { return cmp.Or(l.LabelColumn, "label") }

func (l *lister) labelsAreFolders() bool { return l.LabelFrom == "" || l.LabelFrom == fromFolder }

func (l *lister) labelKind() schema.LabelKind {
	switch {
	case l.LabelFrom == fromNowhere:
		return schema.NoLabel
	case l.labelsAreFolders() || l.isLabelFile(classEnding):
		return cmp.Or(l.LabelKind, schema.Class)
	default:
		return cmp.Or(l.LabelKind, schema.Text)
	}
}

// cleanLabel checks a label as it was typed, and returns it as it is stored.
func (l *lister) cleanLabel(typed string) (string, error) {
	switch isClass := l.labelKind() == schema.Class; {
	case !utf8.ValidString(typed):
		return "", errors.New("its label is not UTF-8: rename it")
	case isClass && table.Trim(typed) == "":
		return "", errors.New("its class name is empty")
	case isClass:
		typed = table.Trim(typed)
	case table.Trim(typed) == "" && !l.AllowEmptyLabels:
		return "", errors.New("its label is empty: pass --allow-empty-labels if that is meant")
	}
	return label.Normalize(typed), nil
}

// describe gives the items the splits, labels and groups that no table gave them.
func (l *lister) describe(ctx context.Context) error {
	if l.labelsAreFolders() {
		if err := checkClassDepth(l.items); err != nil {
			return err
		}
	} else if l.LabelFrom == fromFile {
		if err := l.readLabelFiles(ctx); err != nil {
			return err
		}
	}
	hasSplits := slices.ContainsFunc(l.items, func(item Item) bool { return splitFolder(&item) != "" })
	l.hasSplits = hasSplits || slices.ContainsFunc(l.items, func(item Item) bool { return item.Split != "" })
	return l.keep(func(_ int, item *Item) error {
		if item.Split = cmp.Or(item.Split, splitFolder(item)); item.Split == "" && hasSplits {
			return errors.New("it lies outside the split folders, such as train and test, that its neighbours are in: move it into one")
		}
		item.Split = cmp.Or(item.Split, splits.Default)
		return cmp.Or(l.addLabel(item), l.addGroup(item))
	})
}

func (l *lister) addLabel(item *Item) (err error) {
	var typed string
	switch {
	case l.LabelFrom == fromName:
		typed, err = l.labelPattern.find(path.Base(item.Key))
	case l.labelsAreFolders():
		typed, err = classFolder(item)
	default:
		return nil
	}
	if err == nil {
		item.Label, err = l.cleanLabel(typed)
	}
	return err
}

func (l *lister) addGroup(item *Item) (err error) {
	if l.groupPattern != nil {
		if item.Group, err = l.groupPattern.find(item.Key); err == nil && item.Group == "" {
			return errors.New("the group pattern finds nothing in its key")
		}
	}
	return err
}

// cutSplit parts an item's path into its split folder, if it has one, and the rest.
func cutSplit(item *Item) (split, rest string) {
	name := item.Key
	if item.details != nil && item.details.isVolume {
		name = item.details.files[0]
	}
	top, below, nested := strings.Cut(name, "/")
	if split, usual := splits.Usual(top); nested && usual {
		return split, below
	}
	return "", name
}

func splitFolder(item *Item) string {
	split, _ := cutSplit(item)
	return split
}

func classFolder(item *Item) (string, error) {
	_, rest := cutSplit(item)
	if class, _, nested := strings.Cut(rest, "/"); nested {
		return class, nil
	}
	return "", errors.New("it is in no class folder: " + labelAdvice)
}

// checkClassDepth refuses a source with no class folders, and one that starts a
// folder too high, where all samples would get the class "images" or the like.
func checkClassDepth(items []Item) error {
	classes, subfolders := map[string]bool{}, map[string]bool{}
	for i := range items {
		_, rest := cutSplit(&items[i])
		if class, below, nested := strings.Cut(rest, "/"); nested {
			if classes[class] = true; len(classes) > 1 {
				return nil
			}
			if subfolder, _, nested := strings.Cut(below, "/"); nested {
				subfolders[subfolder] = true
			}
		}
	}
	if len(classes) == 0 && len(items) > 0 {
		return errors.New("no image is in a class folder: " + labelAdvice)
	} else if len(subfolders) < 2 {
		return nil
	}
	return fmt.Errorf("every image would get the class %q: name that folder as the source or with --root, so that its folders (%s) count",
		slices.Collect(maps.Keys(classes))[0], human.List(slices.Sorted(maps.Keys(subfolders))))
}
