package source

import (
	"context"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/download"
	"github.com/tfshard/tfshard/source/internal/tree"
	"github.com/tfshard/tfshard/store"
)

// Part is some of a Listing's items, with all that loading them needs and no
// more. It can be sent to another process with encoding/gob.
type Part struct {
	Listing   Listing // Its exported fields, and of the Items only the part's.
	Details   []sentDetails
	BoxPixels bool
	// The ids of the classes that these items have: as labels, and in each of the Features.
	Classes      map[string]int64
	ValueClasses []map[string]int64

	// The files are in the archive, or those of the protocol, or else below the folder.
	Archive                *tree.ArchivePart
	Protocol, Folder, Root string
}

type sentDetails struct {
	Item      int
	Files     []string
	IsVolume  bool
	Boxes     []float32
	BoxSlices []int64
	Cells     []string
}

// Part returns the given items, in their order. It refuses a source that only this process can read.
func (l *Listing) Part(items []*Item) (*Part, error) {
	p := &Part{Listing: *l, BoxPixels: l.boxPixels, Classes: map[string]int64{}}
	p.Listing.Items, p.Listing.Problems = make([]Item, len(items)), nil
	for range l.valueClasses {
		p.ValueClasses = append(p.ValueClasses, map[string]int64{})
	}
	for i, item := range items {
		p.Listing.Items[i] = *item
		l.classes.copyID(p.Classes, item.Label)
		if d := item.details; d != nil {
			p.Details = append(p.Details, sentDetails{i, d.files, d.isVolume, d.boxes, d.boxSlices, d.cells})
		}
		for n, classes := range l.valueClasses {
			for name := range values(item.details.cells[n]) {
				classes.copyID(p.ValueClasses[n], name)
			}
		}
	}
	return p, p.locate(l.files)
}

func (n numbering) copyID(into map[string]int64, name string) {
	if id, known := n.ids[name]; known {
		into[name] = id
	}
}

func (p *Part) locate(files Files) (err error) {
	below, _ := files.(rooted)
	switch p.Root = below.root; from := below.Tree.(type) {
	case tree.Folder:
		p.Folder = from.Top
	case protocolFiles:
		p.Protocol = from.path
	case *tree.Archive:
		if download.IsURL(from.Path("")) {
			return problem.Optionf("each worker would have to download %s: put it where they can all read it", from.Path(""))
		}
		p.Archive, err = from.Part(p.fileNames())
	default:
		err = problem.Optionf("a Source of your own cannot be sent to another process")
	}
	return err
}

func (p *Part) fileNames() (names []string) {
	for _, item := range p.Listing.Items {
		files := []string{item.Key}
		if item.details != nil && len(item.details.files) > 0 {
			files = item.details.files
		}
		for _, name := range files {
			names = append(names, tree.Join(p.Root, name))
		}
	}
	return names
}

// Open returns a Listing that can load the part's items, but knows nothing of the whole. The caller closes it.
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
	l := p.Listing
	l.files, l.boxPixels, l.classes, l.valueClasses = rooted{from, p.Root}, p.BoxPixels, numbering{ids: p.Classes}, nil
	for _, ids := range p.ValueClasses {
		l.valueClasses = append(l.valueClasses, numbering{ids: ids})
	}
	for _, d := range p.Details {
		l.Items[d.Item].details = &details{d.Files, d.IsVolume, d.Boxes, d.BoxSlices, d.Cells}
	}
	return &l, nil
}
