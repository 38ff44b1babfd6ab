package tree

import (
	"context"
	"slices"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// ArchivePart is some of an archive's members, for another process to read without listing it.
type ArchivePart struct {
	Path    string
	Stamp   store.Stamp
	Zip     bool
	Members []member
}

// Part returns the named members.
func (a *Archive) Part(names []string) (*ArchivePart, error) {
	if a.spooled {
		return nil, problem.Optionf("%s is compressed as one stream, which each worker would have to read whole: decompress it to a tar first", a.name)
	}
	info, err := a.file.Stat()
	if err != nil {
		return nil, err
	}
	part := &ArchivePart{Path: a.name, Stamp: store.StampOf(info), Zip: a.zip}
	for _, name := range names {
		if _, m, found := a.members.Search(name); found {
			part.Members = append(part.Members, m)
		}
	}
	return part, a.members.Err()
}

// Open returns an archive of just the part's members.
func (p *ArchivePart) Open(ctx context.Context, files store.Store) (*Archive, error) {
	file, err := store.Reopen(ctx, files, p.Path, p.Stamp)
	if err != nil {
		return nil, problem.InFile(p.Path, err)
	}
	if _, err := file.ReadAt(make([]byte, 1), 0); err != nil { // A bucket reports a changed file at the first read.
		_ = file.Close()
		return nil, problem.InFile(p.Path, err)
	}
	a := &Archive{name: p.Path, file: file, zip: p.Zip, index: newIndex(slices.Clone(p.Members)...)}
	a.sort()
	a.prepare()
	return a, nil
}
