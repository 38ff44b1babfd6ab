package source

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source/internal/download"
	"github.com/tfshard/tfshard/source/internal/tree"
	"github.com/tfshard/tfshard/store"
)

// Part is some of a Listing's items, with all that loading them needs. It can be sent to another process with encoding/gob.
type Part struct {
	Listing  Listing // Its exported fields, and of the Items only the part's.
	Attached map[int]*attachment
	Spec     sample.Spec
	Reader   Reader
	// Labels may have very many classes, so the Spec leaves them out. These are their number, and those that the items have.
	ClassCount int
	ClassIDs   map[string]int64

	// The files are in the archive, or those of the protocol, or else below the folder.
	Archive                *tree.ArchivePart
	Protocol, Folder, Root string
	Mounted                tree.MountedPart // Set if they are in archives there.
}

// Part returns the given items, in their order. It refuses a source that only this process can read.
func (l *Listing) Part(items []*Item) (_ *Part, err error) {
	p := &Part{Listing: *l, Attached: map[int]*attachment{}, Spec: l.Spec(), Reader: l.reader, Root: l.root.Name}
	if labels := classField(p.Spec); labels != nil {
		p.ClassCount, p.ClassIDs, labels.Classes = len(labels.Classes), map[string]int64{}, nil
	}
	p.Listing.Items, p.Listing.Problems, p.Listing.Warnings, p.Listing.Ignored, p.Listing.Unlisted = make([]Item, len(items)), nil, nil, 0, 0
	var names []string
	for i, item := range items {
		if p.Listing.Items[i] = *item; item.attached != nil {
			p.Attached[i] = item.attached
		}
		if id, known := l.ids[sample.Label][item.Label]; known && p.ClassIDs != nil {
			p.ClassIDs[item.Label] = id
		}
		for _, name := range append([]string{item.Key}, item.Files()...) {
			names = append(names, l.root.Join(name).Name)
		}
	}
	files := l.root.Tree
	if mounted, ok := files.(*tree.Mounted); ok {
		if p.Mounted, err = mounted.Part(names); err != nil {
			return nil, err
		}
		files, names = mounted.Tree, slices.AppendSeq(names, maps.Keys(p.Mounted))
	}
	switch from := files.(type) {
	case tree.Folder:
		p.Folder = from.Top
	case protocolFiles:
		p.Protocol = from.path
	case *tree.Archive:
		if download.IsURL(from.Path("")) {
			return nil, problem.Optionf("each worker would have to download %s: put it where they can all read it", from.Path(""))
		}
		p.Archive, err = from.Part(slices.Compact(slices.Sorted(slices.Values(names))))
	default:
		err = problem.Optionf("an fs.FS or a Source of your own cannot be sent to another process")
	}
	return p, err
}

// Open returns a Listing of the part's items. The caller closes it.
func (p *Part) Open(ctx context.Context, files store.Store) (_ *Listing, err error) {
	folder := tree.Folder{Store: store.OrDefault(files), Top: p.Folder}
	var from tree.Tree = folder
	if p.Protocol != "" {
		from = protocolFiles{folder, p.Protocol}
	} else if p.Archive != nil {
		if from, err = p.Archive.Open(ctx, folder.Store); err != nil {
			return nil, err
		}
	}
	if p.Archive == nil { // A source that is out of reach must not pass for bad samples, which may be skipped.
		if _, err := folder.Store.Stat(ctx, from.Path("")); err != nil {
			return nil, problem.InFile(from.Path(""), err)
		}
	}
	if len(p.Mounted) > 0 {
		if from, err = p.Mounted.Open(ctx, from); err != nil {
			return nil, err
		}
	}
	l := p.Listing
	l.containers = new(tree.Containers)
	l.root = tree.Place{Tree: from, Name: p.Root}
	l.spec, l.reader, l.ids = p.Spec.Clone(), p.Reader, map[string]map[string]int64{}
	for f := range l.spec.All() {
		l.ids[f.Name] = idsOf(f.Classes, f.Classes)
	}
	if labels := classField(l.spec); labels != nil {
		labels.Classes, l.ids[sample.Label] = make([]string, p.ClassCount), p.ClassIDs
		for name, id := range p.ClassIDs {
			labels.Classes[id] = name
		}
	}
	for i, attached := range p.Attached {
		l.Items[i].attached = attached
	}
	return &l, nil
}

// ReadsOnlyItsStore reports whether the samples come from nothing but the Part and the store that it is opened with.
// That is not known of a Reader of your own.
func (p *Part) ReadsOnlyItsStore() bool {
	return p.Reader == nil || reflect.Indirect(reflect.ValueOf(p.Reader)).Type().PkgPath() == reflect.TypeFor[Part]().PkgPath()
}
