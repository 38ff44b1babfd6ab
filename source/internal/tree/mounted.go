package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/problem"
)

// ArchiveEnding matches the end of the name of an archive that can be mounted.
var ArchiveEnding = regexp.MustCompile(`(?i)\.(tar|tar\.gz|tgz|tar\.zst|tzst|npz)$`)

// Mounted is a tree in which archives stand as folders: the members of a/b.tar lie in a/b.
type Mounted struct {
	Tree
	archives map[string]mount // By folder.
	opened   Containers
}

type mount struct {
	*Archive
	file string // Its name in the Tree.
}

// Mount replaces the archives among the contents of a folder with their members. The result takes over the folder's tree.
func Mount(ctx context.Context, folder Place, contents *Contents, names encoding.Encoding, workers int) (*Mounted, error) {
	m := &Mounted{Tree: folder.Tree, archives: map[string]mount{}}
	var files []string
	_ = contents.Files.Rewrite(func(part []File) ([]File, error) {
		return slices.DeleteFunc(part, func(file File) bool {
			isArchive := ArchiveEnding.MatchString(file.Name)
			if isArchive {
				files = append(files, file.Name)
			}
			return isArchive
		}), nil
	})
	archives := make([]*Archive, len(files))
	err := pool.Each(ctx, workers, len(files), func(ctx context.Context, _, i int) error {
		file := folder.Join(files[i])
		content, err := m.opened.Open(ctx, file, LargeReads)
		if err == nil {
			archives[i], err = ListArchive(ctx, section{content}, file.Path(), names)
		}
		if err != nil {
			return problem.InFile(file.Path(), err)
		}
		return nil
	})
	if err != nil {
		return m, err
	}
	for i, archive := range archives {
		name := ArchiveEnding.ReplaceAllString(files[i], "")
		if other, taken := m.archives[join(folder.Name, name)]; taken {
			return m, fmt.Errorf("%s and %s differ only in their endings: keep one", other.name, archive.name)
		}
		m.archives[join(folder.Name, name)] = mount{archive, join(folder.Name, files[i])}
		inner, err := archive.Walk(ctx, "")
		if err != nil {
			return m, err
		}
		for _, file := range inner.Files.All() {
			contents.Files.Append(File{join(name, file.Name), file.Size})
		}
		if inner.Files.Close(); inner.Files.Err() != nil {
			return m, inner.Files.Err()
		}
		for _, fault := range inner.Faults {
			contents.Faults = append(contents.Faults, Fault{join(name, fault.Name), fault.Err, fault.MayBeFolder})
		}
		contents.Hidden += inner.Hidden
	}
	contents.Sort()
	return m, nil
}

// section is the content of a container as a file.
type section struct{ *io.SectionReader }

func (section) Close() error { return nil }

func (s section) Stat() (fs.FileInfo, error) { return sizeOnly{size: s.Size()}, nil }

type sizeOnly struct {
	fs.FileInfo
	size int64
}

func (s sizeOnly) Size() int64 { return s.size }

// Cut parts a name into the folder that stands for its archive, and its name there. The folder is "" for other files.
func (m *Mounted) Cut(name string) (folder, member string) {
	for end := strings.LastIndexByte(name, '/'); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		if _, found := m.archives[name[:end]]; found {
			return name[:end], name[end+1:]
		}
	}
	return "", name
}

func (m *Mounted) resolve(name string) Place {
	if folder, member := m.Cut(name); folder != "" {
		if _, err := m.archives[folder].find(member); !errors.Is(err, fs.ErrNotExist) {
			return Place{m.archives[folder].Archive, member}
		}
	}
	return Place{m.Tree, name}
}

// Path implements Tree.
func (m *Mounted) Path(name string) string { return m.resolve(name).Path() }

// Open implements Tree.
func (m *Mounted) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return m.resolve(name).Open(ctx)
}

// Append implements Tree.
func (m *Mounted) Append(ctx context.Context, dst []byte, name string) ([]byte, error) {
	file := m.resolve(name)
	return file.Tree.Append(ctx, dst, file.Name)
}

// Close implements Tree.
func (m *Mounted) Close() error {
	for _, archive := range m.archives {
		archive.members.Close()
	}
	return errors.Join(m.opened.Close(), m.Tree.Close())
}

// MountedPart is some members of each archive, by that archive's name in the tree.
type MountedPart map[string]ArchivePart

// Part returns the named members.
func (m *Mounted) Part(names []string) MountedPart {
	parts := MountedPart{}
	for _, name := range names {
		if folder, member := m.Cut(name); folder != "" {
			archive := m.archives[folder]
			if found, err := archive.find(member); err == nil {
				parts[archive.file] = ArchivePart{Zip: archive.zip, Members: append(parts[archive.file].Members, found)}
			}
		}
	}
	return parts
}

// Open mounts just the part's members. The result takes over the tree.
func (p MountedPart) Open(ctx context.Context, files Tree) (*Mounted, error) {
	m := &Mounted{Tree: files, archives: map[string]mount{}}
	for name, part := range p {
		content, err := m.opened.Open(ctx, Place{files, name}, LargeReads)
		if err != nil {
			return nil, errors.Join(problem.InFile(files.Path(name), err), m.Close())
		}
		archive := &Archive{name: files.Path(name), file: section{content}, zip: part.Zip, members: newMembers(slices.Clone(part.Members))}
		archive.sort()
		archive.index()
		m.archives[ArchiveEnding.ReplaceAllString(name, "")] = mount{archive, name}
	}
	return m, nil
}
