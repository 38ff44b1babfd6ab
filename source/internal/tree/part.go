package tree

import (
	"context"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// ArchivePart is some of an archive's members, for another process to read without listing it.
type ArchivePart struct {
	Path    string
	Stamp   store.Stamp
	Zip     bool
	Members []sentMember
}

type sentMember struct {
	Name                     string
	Offset, Size, PackedSize int64
	CRC                      uint32
	Deflated                 bool
}

// Part returns the named members.
func (a *Archive) Part(names []string) (*ArchivePart, error) {
	if _, spooled := a.file.(spoolFile); spooled {
		return nil, problem.Optionf("%s is compressed as one stream, which each worker would have to read whole: decompress it to a tar first", a.name)
	}
	info, err := a.file.Stat()
	if err != nil {
		return nil, err
	}
	part := &ArchivePart{Path: a.name, Stamp: store.StampOf(info), Zip: a.zip}
	for _, name := range names {
		if i, found := a.search(name); found {
			m := a.members[i]
			part.Members = append(part.Members, sentMember{m.name, m.offset, m.size, m.packedSize, m.crc, m.deflated})
		}
	}
	return part, nil
}

// Open returns an archive of just the part's members.
func (p *ArchivePart) Open(ctx context.Context, files store.Store) (*Archive, error) {
	file, err := store.Reopen(ctx, files, p.Path, p.Stamp)
	if err != nil {
		return nil, problem.InFile(p.Path, err)
	}
	if _, err := file.ReadAt(make([]byte, 1), 0); err != nil { // A bucket tells of a change only now.
		_ = file.Close()
		return nil, problem.InFile(p.Path, err)
	}
	a := &Archive{name: p.Path, file: file, zip: p.Zip}
	for _, m := range p.Members {
		a.members = append(a.members, member{m.Name, m.Offset, m.Size, m.PackedSize, m.CRC, m.Deflated})
	}
	a.sort()
	return a, nil
}
