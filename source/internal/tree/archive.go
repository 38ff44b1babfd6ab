package tree

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/store"
)

// Archive is the Tree in a tar or zip file. Nothing is unpacked under a member's
// name, and a link can lead only to another member.
type Archive struct {
	index
	name     string
	file     store.File
	zip      bool
	spooled  bool              // The file is a decompressed copy, which lacks the members over maxSpooled.
	encoding encoding.Encoding // Of names that are not UTF-8.
	links    []link
}

var (
	errNoArchive = errors.New("not a folder, nor a tar, tar.gz, tar.zst or zip archive")
	errRepeated  = errors.New("the archive holds this name more than once, with different contents: give each file its own name")
)

func damaged(err error) error { return fmt.Errorf("the archive is damaged or cut short: %w", err) }

// ListArchive lists the members of an archive, which is known by its content. It takes over the file.
// The name is for messages. Members' names that are not UTF-8 are read in the given encoding, which is [encoding.Nop] if none is known.
func ListArchive(ctx context.Context, file store.File, name string, names encoding.Encoding) (*Archive, error) {
	a := &Archive{index: newIndex(), name: name, file: file, encoding: names}
	if err := a.list(ctx); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	a.sort()
	a.resolveLinks()
	a.dropRepeats()
	a.prepare()
	if err := a.members.Err(); err != nil {
		return nil, errors.Join(err, a.Close())
	}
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
		err := a.spool(ctx, head, io.NewSectionReader(a.file, 0, info.Size()))
		if a.zip = errors.Is(err, errNoArchive) && strings.EqualFold(path.Ext(a.name), ".zip"); a.zip {
			return a.listZip(ctx, info.Size()) // A zip may follow other data, such as a program that unpacks it.
		} else if err != nil {
			return err
		}
	}
	return a.listTar(ctx)
}

// admit cleans a member's name. It records a fault if the name was not decoded, or climbs out of the archive.
func (a *Archive) admit(name string, err error) (string, bool) {
	if name = fromTop(name); climbs(name) {
		err = errors.New("its name leads outside the archive")
	}
	if err != nil {
		a.faults = append(a.faults, Fault{Name: name, Err: err})
	}
	return name, err == nil
}

func fromTop(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }

func climbs(name string) bool { return name == ".." || strings.HasPrefix(name, "../") }

// dropRepeats keeps one member of each name. If their contents differ it keeps none, and records a fault.
func (a *Archive) dropRepeats() {
	var first member
	repeated := map[string]error{} // Nil where the contents agree.
	for i, m := range a.members.All() {
		if i == 0 || m.Name != first.Name {
			first = *m
		} else if repeated[m.Name] == nil {
			if repeated[m.Name] = a.compare(first, *m); repeated[m.Name] != nil {
				a.faults = append(a.faults, Fault{Name: m.Name, Err: repeated[m.Name]})
			}
		}
	}
	if len(repeated) == 0 {
		return
	}
	last := ""
	a.members.DeleteFunc(func(m member) bool {
		again := m.Name == last
		last = m.Name
		return again || repeated[m.Name] != nil
	})
}

// compare returns errRepeated if two members have different contents.
func (a *Archive) compare(x, y member) error {
	var digests [2]string
	for i, m := range []member{x, y} {
		content, err := a.open(m)
		if err != nil {
			return err
		}
		hash := sha256.New()
		_, err = io.Copy(hash, content)
		if err := cmp.Or(err, content.Close()); err != nil {
			return err
		}
		digests[i] = string(hash.Sum(nil))
	}
	if digests[0] != digests[1] {
		return errRepeated
	}
	return nil
}

// checkKept refuses a member whose content was left out.
func (a *Archive) checkKept(m member) error {
	if a.spooled && m.Size > maxSpooled {
		return fmt.Errorf("it has %s, and a member of a compressed tar may have %s: decompress the archive first", human.Count(m.Size, "byte"), human.Number(maxSpooled))
	}
	return nil
}

// Wrapper returns the one folder that holds all that is not hidden, or "".
func (a *Archive) Wrapper() (wrapper string) {
	for _, m := range a.members.All() {
		switch top, _, nested := strings.Cut(m.Name, "/"); {
		case top == wrapper || fileio.IsHidden(top):
		case wrapper != "" || !nested:
			return ""
		default:
			wrapper = top
		}
	}
	for _, fault := range a.faults { // One that lies beside the wrapper would go unreported.
		if top, _, _ := strings.Cut(fault.Name, "/"); top != wrapper && !fileio.IsHidden(top) && !climbs(fault.Name) {
			return ""
		}
	}
	return wrapper
}

// Walk implements Tree.
func (a *Archive) Walk(_ context.Context, folder string) (*Contents, error) {
	prefix := strings.TrimPrefix(folder+"/", "/")
	first, _, _ := a.members.Search(prefix)
	contents, lastHidden := NewContents(), ""
	contents.Files.Grow(a.members.Len() - first)
	for _, m := range a.members.From(first) {
		name, below := strings.CutPrefix(m.Name, prefix)
		if !below {
			break
		}
		if hidden := hiddenPart(name); hidden == "" {
			contents.Files.Append(File{name, m.Size})
		} else if hidden != lastHidden {
			contents.Hidden, lastHidden = contents.Hidden+1, hidden
		}
	}
	for _, fault := range a.faults {
		if name, below := strings.CutPrefix(fault.Name, prefix); climbs(name) || below && hiddenPart(name) == "" {
			contents.Faults = append(contents.Faults, Fault{name, fault.Err, fault.MayBeFolder})
		}
	}
	if folder != "" && contents.Files.Len()+contents.Hidden+len(contents.Faults) == 0 {
		return nil, errors.New("the archive has no such folder")
	}
	return contents, a.members.Err()
}

// hiddenPart returns name up to its first hidden file or folder, or "".
func hiddenPart(name string) string {
	end := 0
	for part := range strings.SplitSeq(name, "/") {
		if end += len(part); fileio.IsHidden(part) {
			return name[:end]
		}
		end++
	}
	return ""
}

// Path implements Tree.
func (a *Archive) Path(name string) string { return join(a.name, name) }

// Open implements Tree.
func (a *Archive) Open(_ context.Context, name string) (io.ReadCloser, error) {
	m, err := a.find(name)
	if err != nil {
		return nil, err
	}
	return a.open(m)
}

func (a *Archive) open(m member) (io.ReadCloser, error) {
	if err := a.checkKept(m); err != nil {
		return nil, err
	} else if a.zip {
		return a.unzip(m), nil
	}
	return readCloser{io.NewSectionReader(a.file, m.Offset, m.Size), io.NopCloser(nil)}, nil
}

// Append implements Tree.
func (a *Archive) Append(_ context.Context, dst []byte, name string) ([]byte, error) {
	m, err := a.find(name)
	if err != nil {
		return dst, err
	}
	return a.appendMember(dst, m)
}

func (a *Archive) appendMember(dst []byte, m member) ([]byte, error) {
	if err := a.checkKept(m); err != nil {
		return dst, err
	} else if a.zip {
		return a.appendUnzipped(dst, m)
	}
	start := len(dst)
	dst = slices.Grow(dst, int(m.Size))[:start+int(m.Size)]
	if n, err := a.file.ReadAt(dst[start:], m.Offset); n < int(m.Size) {
		return dst[:start], fmt.Errorf("the archive changed while it was read: %w", err)
	}
	return dst, nil
}

// Close implements Tree.
func (a *Archive) Close() error {
	a.members.Close()
	return a.file.Close()
}
