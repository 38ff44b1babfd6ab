package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tfshard/tfshard/problem"
)

// Layout is one way in which people arrange a data set in files. It must be safe for concurrent use.
type Layout interface {
	// Recognizes reports whether a tree looks like this layout. Every tree may be asked, so it should read little.
	Recognizes(ctx context.Context, files *Tree) bool
	// List finds the samples, and passes those that are bad to Tree.Reject. An error means that none can be listed.
	List(ctx context.Context, files *Tree) (Samples, error)
}

type namedLayout struct {
	name string
	Layout
}

// askedFor are the layouts that options ask for, such as Options.Table. They come before all others.
var askedFor = []namedLayout{
	{"protocol", protocolLayout{}},
	{"table", tableLayout{}},
	{"folders", classFolders{}},
	{"images", looseImages{}},
	{"lists", labelledLists{}},
}

// layouts are known by their files, and are tried in order. A tree that none recognises holds class folders.
var layouts = slices.Concat(containers, []namedLayout{
	{"metadata", metadataFiles{}},
	{"coco", coco{}},
	{"yolo", yolo{}},
	{"voc", voc{}},
	{"icdar", icdar{}},
	{"webdataset", webDataset{}},
	{"masks", maskFolders{}},
	{dicomLayout, dicomSeries{}},
	{"targets", maskFolders{targets: true}},
})

var layoutsMutex sync.Mutex

// Register adds a layout, which is tried before the built-in ones. Options.Layout can name it.
// Like sql.Register, it is for a program's start, and panics if the name is taken.
func Register(name string, layout Layout) {
	layoutsMutex.Lock()
	defer layoutsMutex.Unlock()
	if slices.ContainsFunc(slices.Concat(askedFor, layouts), func(known namedLayout) bool { return known.name == name }) {
		panic(fmt.Sprintf("source: the layout %q is registered twice", name))
	}
	layouts = slices.Concat([]namedLayout{{name, layout}}, layouts)
}

// chooseLayout returns the layout that the options ask for or name, or else the one that the files show.
func chooseLayout(ctx context.Context, t *Tree) (namedLayout, error) {
	layoutsMutex.Lock()
	all := slices.Concat(askedFor, layouts)
	layoutsMutex.Unlock()

	name, tried := t.Options.Layout, all
	if name != "" {
		tried = askedFor
	}
	if i := slices.IndexFunc(tried, func(layout namedLayout) bool { return layout.Recognizes(ctx, t) }); i >= 0 {
		if name != "" && name != tried[i].name {
			return namedLayout{}, problem.Optionf("{Options.Layout=%s} contradicts the other options, which ask for the layout %s", name, tried[i].name)
		}
		return tried[i], nil
	}
	var names []string
	for _, layout := range all {
		if names = append(names, layout.name); layout.name == cmp.Or(name, "folders") {
			return layout, ctx.Err()
		}
	}
	return namedLayout{}, problem.Optionf("there is no layout %q, only %s", name, strings.Join(names, ", "))
}

// notRead refuses a layout that is recognised and cannot be read, since its folders would make false classes.
func notRead(what string) (Samples, error) {
	return Samples{}, problem.Errorf("it holds %s, a layout that is not read yet: give the labels in a table with {Options.Table}, "+
		"take the images alone with {Options.LabelFrom=none}, or pass {Options.Layout=folders} if its folders are classes", what)
}
