package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/human"
	"github.com/tfshard/tfshard/internal/splits"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source/internal/table"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// lister is a Listing in the making.
type lister struct {
	located
	encoding                   encoding.Encoding
	labelPattern, groupPattern *pattern
	features                   []Column

	classList, boxClassList classList

	tree  tree.Tree
	root  string // Within the tree.
	files *catalog

	items             []Item
	problems          problem.List
	ignored, unlisted int
	hasSplits         bool
	unusedColumns     []string
	withheld          map[string]bool // The keys of bad rows, which need no second problem.
}

func newLister(s located) (l *lister, err error) {
	if err := s.check(s.isYAML()); err != nil {
		return nil, err
	}
	l = &lister{located: s, withheld: map[string]bool{}}
	var errs [4]error
	l.encoding, errs[0] = table.Encoding(s.Encoding)
	l.labelPattern, errs[1] = compile("label pattern", s.LabelPattern)
	l.groupPattern, errs[2] = compile("group pattern", s.GroupPattern)
	l.features, errs[3] = featuresOf(s.Columns)
	if s.BoxClassColumn != "" { // Its cells come last in a row's details.
		l.features = append(l.features, Column{schema.Default().BoxClasses, Classes})
	}
	l.chooseLabels()
	return l, cmp.Or(errs[:]...)
}

// Path tells a person where a file is.
func (l *lister) Path(name string) string { return rooted{l.tree, l.root}.Path(name) }

// rooted is the Files below a folder of a tree.
type rooted struct {
	tree.Tree
	root string
}

func (r rooted) Path(name string) string { return r.Tree.Path(tree.Join(r.root, name)) }

func (r rooted) Append(ctx context.Context, dst []byte, name string) ([]byte, error) {
	return r.Tree.Append(ctx, dst, tree.Join(r.root, name))
}

func (l *lister) addTree(ctx context.Context) (err error) {
	if l.root, err = l.findRoot(); err != nil {
		return err
	}
	contents, err := l.tree.Walk(ctx, l.root)
	if err != nil {
		return problem.InFile(l.Path(""), err)
	}
	l.files, l.ignored = &catalog{Contents: contents}, contents.Hidden
	l.addFaults()
	if l.Table != "" {
		err = l.addRows(ctx)
	} else {
		err = l.addImages(ctx)
	}
	if err == nil && len(l.SplitLists) > 0 {
		err = l.followLists(ctx)
	}
	if err != nil {
		return err
	} else if len(l.items)+len(l.problems) == 0 {
		return fmt.Errorf("%w (%s passed over)", ErrNoImages, human.Count(l.ignored+l.unlisted, "other file"))
	}
	if err := l.describe(ctx); err != nil {
		return err
	}
	return l.followClassLists(ctx)
}

func (l *lister) findRoot() (string, error) {
	if archive, ok := l.tree.(*tree.Archive); ok && l.Root == "" {
		wrapper := archive.Wrapper()
		if _, isSplit := splits.Usual(wrapper); !isSplit {
			return wrapper, nil
		}
	}
	root := path.Clean(slashed(l.Root))
	if root == ".." || strings.HasPrefix(root, "../") || path.IsAbs(root) {
		return "", problem.Optionf("--root is a folder within the source, and %s is not", l.Root)
	} else if root == "." {
		return "", nil
	}
	return root, nil
}

// addFaults lists the entries that cannot be read and may be samples. Where a table or list says which are, it has them missing.
func (l *lister) addFaults() {
	for _, fault := range l.files.Faults {
		if l.Table == "" && len(l.SplitLists) == 0 && (fault.MayBeFolder || l.isNamedLikeSample(fault.Name)) {
			l.problems = append(l.problems, problem.InFile(l.Path(fault.Name), fault.Err))
		} else {
			l.ignored++
		}
	}
}

func (l *lister) isNamedLikeSample(name string) bool {
	if len(l.Bytes) == 0 {
		return codec.HasImageExtension(name)
	}
	return !l.isLabelFile(name) && slices.ContainsFunc(l.Bytes, func(extension string) bool {
		return extension == "*" || strings.HasSuffix(strings.ToLower(name), "."+strings.ToLower(strings.TrimLeft(extension, "*.")))
	})
}

func (l *lister) looksLikeSample(file tree.File) bool { return l.isNamedLikeSample(file.Name) }

func (l *lister) addImages(ctx context.Context) error {
	l.noticeWebDataset()
	l.items = make([]Item, 0, len(l.files.Files))
	for _, file := range l.files.Files {
		switch sample, err := l.isSample(ctx, file.Name); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			l.problems = append(l.problems, problem.InFile(l.Path(file.Name), err))
		case sample:
			l.items = append(l.items, Item{Key: file.Name, Size: file.Size})
		case !l.isLabelFile(file.Name):
			l.ignored++
		}
	}
	return nil
}

func (l *lister) isSample(ctx context.Context, name string) (bool, error) {
	if named := l.isNamedLikeSample(name); named || len(l.Bytes) > 0 || l.isLabelFile(name) {
		return named, nil
	}
	file, err := l.tree.Open(ctx, tree.Join(l.root, name))
	if err != nil {
		return false, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, codec.SniffLen))
	return codec.Sniff(head) != codec.Unknown, err
}

// keep drops the items for which check fails, and lists them as problems.
func (l *lister) keep(check func(i int, item *Item) error) error {
	kept := l.items[:0]
	for i := range l.items {
		item := &l.items[i]
		err := check(i, item)
		if err == nil {
			kept = append(kept, *item)
		} else if _, wrongCall := errors.AsType[*problem.OptionError](err); wrongCall {
			return err
		} else {
			l.problems = append(l.problems, itemProblem(rooted{l.tree, l.root}, item, err))
		}
	}
	l.items = kept
	return nil
}

func (l *lister) finish() *Listing {
	slices.SortStableFunc(l.problems, func(a, b *problem.Error) int { return cmp.Compare(a.File, b.File) })
	listing := NewListing(l.items, l.labelKind(), rooted{l.tree, l.root})
	listing.Problems, listing.Ignored, listing.Unlisted, listing.UnusedColumns = l.problems, l.ignored, l.unlisted, l.unusedColumns
	listing.Features, listing.NotImages, listing.HasGroups = l.features, len(l.Bytes) > 0, l.GroupColumn+l.GroupPattern != ""
	listing.HasBoxes, listing.HasSlices, listing.boxPixels = len(l.Boxes) > 0, l.VolumeColumn != "", l.BoxPixels
	listing.HasSplits = l.hasSplits
	listing.numberFeatures()
	if l.BoxClassList != "" {
		listing.valueClasses[len(l.features)-1] = l.boxClassList.numbering
	}
	if l.ClassList != "" {
		listing.classes = l.classList.numbering
	} else if l.isLabelFile(classEnding) {
		listing.keepNumbers()
	}
	return listing
}
