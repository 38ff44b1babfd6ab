package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding"

	"github.com/tfshard/tfshard/internal/jobs/pool"
	"github.com/tfshard/tfshard/problem"
)

// ArchiveEnding matches the end of the name of an archive that can be mounted.
var ArchiveEnding = regexp.MustCompile(`(?i)\.(tar|tar\.gz|tgz|tar\.zst|tzst|npz)$`)

// Mounted is a tree in which archives stand as folders: the members of a/b.tar lie in a/b.
type Mounted struct {
	Tree
	index    index // Of the members of all archives, by their names in this tree.
	archives []mount
	folders  map[string]int // The position of the archive for which each stands.
	opened   Containers
}

// mount is an archive whose own index is empty.
type mount struct {
	*Archive
	file string // Its name in the Tree.
}

func newMounted(files Tree) *Mounted {
	return &Mounted{Tree: files, index: newIndex(), folders: map[string]int{}}
}

// folderFor returns the folder that stands for an archive.
func folderFor(archive string) string { return ArchiveEnding.ReplaceAllString(archive, "") }

// Mount replaces the archives among the contents of a folder with their members. The result takes over the folder's tree.
func Mount(ctx context.Context, folder Place, contents *Contents, names encoding.Encoding, workers int) (*Mounted, error) {
	m := newMounted(folder.Tree)
	var files []string
	contents.Files.DeleteFunc(func(file File) bool {
		isArchive := ArchiveEnding.MatchString(file.Name)
		if isArchive {
			files = append(files, file.Name)
		}
		return isArchive
	})
	for i, name := range files {
		file := folder.Join(name)
		if other, taken := m.folders[folderFor(file.Name)]; taken {
			return m, fmt.Errorf("%s and %s differ only in their endings: keep one", folder.Join(files[other]).Path(), file.Path())
		}
		m.folders[folderFor(file.Name)], m.archives = i, append(m.archives, mount{file: file.Name})
	}
	var adding sync.Mutex
	err := pool.Each(ctx, workers, len(files), func(ctx context.Context, _, i int) error {
		file := folder.Join(files[i])
		content, err := m.opened.Open(ctx, file, LargeReads)
		if err == nil {
			m.archives[i].Archive, err = ListArchive(ctx, section{content}, file.Path(), names)
		}
		if err == nil {
			adding.Lock()
			defer adding.Unlock()
			err = cmp.Or(contents.addBelow(ctx, folderFor(files[i]), m.archives[i]), m.takeMembers(i))
		}
		if err != nil {
			return problem.InFile(file.Path(), err)
		}
		return nil
	})
	if err != nil {
		return m, err
	}
	contents.Sort()
	sortFaults(contents.Faults)
	m.index.sort()
	m.index.prepare()
	return m, m.index.members.Err()
}

// addBelow adds the contents of another tree, as if they lay in a folder.
func (c *Contents) addBelow(ctx context.Context, folder string, files Tree) error {
	inner, err := files.Walk(ctx, "")
	if err != nil {
		return err
	}
	defer inner.Files.Close()
	for _, file := range inner.Files.All() {
		c.Files.Append(File{join(folder, file.Name), file.Size})
	}
	c.Faults, c.Hidden = appendBelow(c.Faults, folder, inner.Faults), c.Hidden+inner.Hidden
	return inner.Files.Err()
}

func appendBelow(to []Fault, folder string, faults []Fault) []Fault {
	for _, fault := range faults {
		to = append(to, Fault{join(folder, fault.Name), fault.Err, fault.MayBeFolder})
	}
	return to
}

// takeMembers moves an archive's index into the shared one, so that many small archives need no more memory than a large one.
func (m *Mounted) takeMembers(i int) error {
	own, folder := m.archives[i].index, folderFor(m.archives[i].file)
	defer own.members.Close()
	for _, found := range own.members.All() {
		moved := *found
		moved.Name, moved.Archive = join(folder, found.Name), i
		m.index.members.Append(moved)
	}
	m.index.faults, m.archives[i].index = appendBelow(m.index.faults, folder, own.faults), newIndex()
	return own.members.Err()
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
		if _, found := m.folders[name[:end]]; found {
			return name[:end], name[end+1:]
		}
	}
	return "", name
}

// holds reports whether an archive has the name, even if that member cannot be read.
func (m *Mounted) holds(name string) bool {
	_, err := m.index.find(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// Path implements Tree.
func (m *Mounted) Path(name string) string {
	if folder, member := m.Cut(name); folder != "" && m.holds(name) {
		return join(m.Tree.Path(m.archives[m.folders[folder]].file), member)
	}
	return m.Tree.Path(name)
}

// Open implements Tree.
func (m *Mounted) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	found, err := m.index.find(name)
	if errors.Is(err, fs.ErrNotExist) {
		return m.Tree.Open(ctx, name)
	} else if err != nil {
		return nil, err
	}
	return m.archives[found.Archive].open(found)
}

// Append implements Tree.
func (m *Mounted) Append(ctx context.Context, dst []byte, name string) ([]byte, error) {
	found, err := m.index.find(name)
	if errors.Is(err, fs.ErrNotExist) {
		return m.Tree.Append(ctx, dst, name)
	} else if err != nil {
		return dst, err
	}
	return m.archives[found.Archive].appendMember(dst, found)
}

// Close implements Tree.
func (m *Mounted) Close() (err error) {
	m.index.members.Close()
	for _, archive := range m.archives {
		if archive.Archive != nil { // Mounting may have failed.
			err = errors.Join(err, archive.Close())
		}
	}
	return errors.Join(err, m.opened.Close(), m.Tree.Close())
}

// MountedPart is some members of each archive, by that archive's name in the tree.
type MountedPart map[string]ArchivePart

// Part returns the named members.
func (m *Mounted) Part(names []string) (MountedPart, error) {
	parts := MountedPart{}
	for _, name := range names {
		if found, err := m.index.find(name); err == nil {
			archive := m.archives[found.Archive]
			parts[archive.file] = ArchivePart{Zip: archive.zip, Members: append(parts[archive.file].Members, found)}
		}
	}
	return parts, m.index.members.Err()
}

// Open mounts just the part's members. The result takes over the tree.
func (p MountedPart) Open(ctx context.Context, files Tree) (*Mounted, error) {
	m := newMounted(files)
	for name, part := range p {
		content, err := m.opened.Open(ctx, Place{files, name}, LargeReads)
		if err != nil {
			return nil, errors.Join(problem.InFile(files.Path(name), err), m.Close())
		}
		for _, found := range part.Members {
			found.Archive = len(m.archives)
			m.index.members.Append(found)
		}
		m.folders[folderFor(name)] = len(m.archives)
		m.archives = append(m.archives, mount{&Archive{index: newIndex(), name: files.Path(name), file: section{content}, zip: part.Zip}, name})
	}
	m.index.sort()
	m.index.prepare()
	return m, nil
}
