package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// list has a layout find the samples, applies the options that every layout shares, and fills t.listing.
func list(ctx context.Context, t *Tree) error {
	layout, err := chooseLayout(ctx, t)
	if err != nil {
		return err
	}
	if _, hasColumns := layout.Layout.(sheetLayout); !hasColumns {
		if err := t.Options.checkColumns(t.origin.isYAML()); err != nil {
			return err
		}
	}
	found, err := layout.List(ctx, t)
	if err != nil {
		return err
	}
	if found.items == nil {
		found.items, found.Items = temporary(t, listOf(found.Items)), nil
		found.items.Spill()
	}
	splitByShards(t, found.items)
	if _, annotated := found.Reader.(*annotationReader); !annotated && t.Options.Annotations != "" {
		return problem.Optionf("{Options.Annotations} is not for the layout %s", layout.name)
	} else if found.Spec.Index(sample.Segmentation) < 0 && (t.Options.MaskClassList != "" || t.Options.IgnoreID != nil) {
		return problem.Optionf("{Options.MaskClassList} and {Options.IgnoreID} are for masks, and the source has none")
	}
	found.Spec = found.Spec.Clone() // The stages change it, and the layout may use it again.
	reportFaults(t)
	stages := []func(context.Context, *Tree, *Samples) error{followLists, describe, addGroups, orderClasses, readIDs, checkSharedClasses, noteStoredTransform}
	for _, stage := range stages {
		if err := stage(ctx, t, &found); err != nil {
			return err
		}
	}
	l := t.listing
	if found.items.Len()+len(l.Problems) == 0 {
		return fmt.Errorf("%w (%s passed over)", ErrNoImages, human.Count(l.Ignored+l.Unlisted, "other file"))
	}
	l.Layout, l.StoredTransform = layout.name, cmp.Or(t.Options.StoredTransform, l.StoredTransform)
	if err := l.fill(found); err != nil || l.HasSplits || l.items.Len() == 0 || t.unusedSplitColumn == "" {
		return err
	}
	return problem.Errorf("the column %q names splits, which would be mixed: "+
		"pass it as {Options.SplitColumn} to keep them apart, or among {Options.Columns} to store it only", t.unusedSplitColumn)
}

// reportFaults lists the entries that cannot be read and may be samples.
// If a table or a list names the samples, the row that names such an entry reports it instead.
func reportFaults(t *Tree) {
	takesAll := t.Options.Table == "" && len(t.Options.SplitLists) == 0
	for _, fault := range t.catalog.Faults {
		if takesAll && (fault.MayBeFolder || t.namesSample(fault.Name) || t.labels.isLabelFile(fault.Name)) {
			t.Reject(fault.Name, fault.Err)
		} else {
			t.listing.Ignored++
		}
	}
}

// describe gives the items the splits and labels that their layout left to paths and label files.
func describe(ctx context.Context, t *Tree, found *Samples) (err error) {
	top := findSplitFolders(t, found.items)
	switch t.labels.from {
	case fromFolder:
		err = checkClassFolders(t, top, found.items)
	case fromFile:
		err = found.items.Rewrite(func(part []Item) ([]Item, error) {
			return readItems(ctx, t, part, func(ctx context.Context, item *Item) error { return readLabelFile(ctx, t, item) })
		})
	}
	if fromPaths := t.labels.from == fromFolder || t.labels.from == fromName; err != nil || !fromPaths && len(top.splits) == 0 {
		return err
	}
	return t.listing.sift(found.items, func(item *Item) error { return cmp.Or(top.assign(item), t.labels.fromPath(top, item)) })
}

func addGroups(_ context.Context, t *Tree, found *Samples) error {
	groups, err := compile("group pattern", t.Options.GroupPattern)
	if groups == nil {
		return err
	}
	return t.listing.sift(found.items, func(item *Item) (err error) {
		if item.Group, err = groups.find(item.Key); err == nil && item.Group == "" {
			return errors.New("the group pattern finds nothing in its key")
		}
		return err
	})
}
