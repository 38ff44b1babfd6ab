package tree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/store"
)

// Archive is the Tree in a tar or zip file. Nothing is unpacked under a member's
// name, and a link can lead only to another member.
type Archive struct {
	name    string
	file    store.File
	zip     bool
	members []member // Sorted by name.
	links   []link
	faults  []Fault
}

// member is a run of the archive's bytes.
type member struct {
	name         string
	offset, size int64
	packedSize   int64 // This and what follows are for zip files.
	crc          uint32
	deflated     bool
}

// link gives a member another name. Its target is named from the top.
type link struct{ name, target string }

// ErrNoArchive means that a file is of another kind.
var ErrNoArchive = errors.New("not a folder, nor a tar, tar.gz, tar.zst or zip archive")

// OpenArchive lists the members of an archive, which is known by its content.
// It takes over the file. The name is for messages.
func OpenArchive(ctx context.Context, file store.File, name string) (*Archive, error) {
	a := &Archive{name: name, file: file}
	if err := a.list(ctx); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	a.sort()
	a.resolveLinks()
	return a, nil
}

func (a *Archive) list(ctx context.Context) error {
	info, err := a.file.Stat()
	if err != nil {
		return err
	}
	head := make([]byte, blockSize)
	if _, err := a.file.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if a.zip = !isTar(head) && bytes.HasPrefix(head, []byte("PK")); a.zip {
		return a.listZip(ctx, info.Size())
	}
	if !isTar(head) {
		if err := a.spool(ctx, head, io.NewSectionReader(a.file, 0, info.Size())); err != nil {
			return err
		}
	}
	return a.listTar(ctx)
}

// admit cleans a member's name, and refuses one that climbs out.
func (a *Archive) admit(name string) (string, bool) {
	name = path.Clean(strings.TrimLeft(name, "/"))
	if climbs(name) {
		a.faults = append(a.faults, Fault{Name: name, Err: errors.New("its name leads outside the archive")})
	}
	return name, !climbs(name)
}

func climbs(name string) bool { return name == ".." || strings.HasPrefix(name, "../") }

func (a *Archive) addSymlink(name, target string) {
	if !path.IsAbs(target) {
		target = path.Join(path.Dir(name), target)
	}
	a.links = append(a.links, link{name, target})
}

// sort keeps the last member of each name, as unpacking would.
func (a *Archive) sort() {
	slices.SortFunc(a.members, func(x, y member) int { return cmp.Or(cmp.Compare(x.name, y.name), cmp.Compare(y.offset, x.offset)) })
	a.members = slices.CompactFunc(a.members, func(x, y member) bool { return x.name == y.name })
}

func (a *Archive) search(name string) (int, bool) {
	return slices.BinarySearchFunc(a.members, name, func(m member, name string) int { return cmp.Compare(m.name, name) })
}

func (a *Archive) resolveLinks() {
	const maxHops = 16
	targets := map[string]string{}
	for _, link := range a.links {
		targets[link.name] = link.target
	}
	var linked []member
	for _, link := range a.links {
		target := link.target
		for hop := 0; hop < maxHops && targets[target] != ""; hop++ {
			target = targets[target]
		}
		if i, found := a.search(target); found {
			linked = append(linked, a.members[i])
			linked[len(linked)-1].name = link.name
		} else {
			err := fmt.Errorf("it links to %s, which is no file in the archive", link.target)
			a.faults = append(a.faults, Fault{link.name, err, path.Ext(link.name) == ""})
		}
	}
	if a.members, a.links = append(a.members, linked...), nil; len(linked) > 0 {
		a.sort()
	}
}

// Wrapper returns the one folder that holds all that is not hidden, or "".
func (a *Archive) Wrapper() (wrapper string) {
	for _, m := range a.members {
		switch top, _, nested := strings.Cut(m.name, "/"); {
		case top == wrapper || isHidden(top):
		case wrapper != "" || !nested:
			return ""
		default:
			wrapper = top
		}
	}
	return wrapper
}

// Walk implements Tree.
func (a *Archive) Walk(_ context.Context, folder string) (*Contents, error) {
	prefix := strings.TrimPrefix(folder+"/", "/")
	first, _ := a.search(prefix)
	contents, lastHidden := &Contents{Files: make([]File, 0, len(a.members)-first)}, ""
	for _, m := range a.members[first:] {
		name, below := strings.CutPrefix(m.name, prefix)
		if !below {
			break
		}
		if hidden := hiddenPart(name); hidden == "" {
			contents.Files = append(contents.Files, File{name, m.size})
		} else if hidden != lastHidden {
			contents.Hidden, lastHidden = contents.Hidden+1, hidden
		}
	}
	for _, fault := range a.faults {
		if name, below := strings.CutPrefix(fault.Name, prefix); climbs(name) || below && hiddenPart(name) == "" {
			contents.Faults = append(contents.Faults, Fault{name, fault.Err, fault.MayBeFolder})
		}
	}
	if folder != "" && len(contents.Files)+contents.Hidden+len(contents.Faults) == 0 {
		return nil, errors.New("the archive has no such folder")
	}
	return contents, nil
}

// hiddenPart returns name up to its first hidden file or folder, or "".
func hiddenPart(name string) string {
	end := 0
	for part := range strings.SplitSeq(name, "/") {
		if end += len(part); isHidden(part) {
			return name[:end]
		}
		end++
	}
	return ""
}

// Path implements Tree.
func (a *Archive) Path(name string) string { return Join(a.name, name) }

// Open implements Tree.
func (a *Archive) Open(_ context.Context, name string) (io.ReadCloser, error) {
	i, found := a.search(name)
	if !found {
		return nil, fs.ErrNotExist
	} else if a.zip {
		return a.unzip(a.members[i]), nil
	}
	return io.NopCloser(io.NewSectionReader(a.file, a.members[i].offset, a.members[i].size)), nil
}

// Append implements Tree.
func (a *Archive) Append(_ context.Context, dst []byte, name string) ([]byte, error) {
	i, found := a.search(name)
	if !found {
		return dst, fs.ErrNotExist
	}
	m := a.members[i]
	if a.zip { // Its size is only a claim, so memory grows as the content comes.
		reader, content := a.unzip(m), bytes.NewBuffer(dst)
		defer reader.Close()
		_, err := content.ReadFrom(reader)
		return content.Bytes(), err
	}
	start := len(dst)
	dst = slices.Grow(dst, int(m.size))[:start+int(m.size)]
	if n, err := a.file.ReadAt(dst[start:], m.offset); n < int(m.size) {
		return dst[:start], fmt.Errorf("the archive changed while it was read: %w", err)
	}
	return dst, nil
}

// Close implements Tree.
func (a *Archive) Close() error { return a.file.Close() }
