package tree

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tfshard/tfshard/internal/records/spill"
)

// member is a run of an archive's bytes. Its fields are exported for encoding/gob.
type member struct {
	Name         string
	Offset, Size int64
	Archive      int   // Which of several mounted archives has it.
	PackedSize   int64 // This and what follows are for zip files.
	CRC          uint32
	Deflated     bool
}

var memberForm = spill.Form[member]{Key: func(m *member) *string { return &m.Name }, Rest: func(c *spill.Coder, m *member) {
	c.Int(&m.Offset)
	c.Int(&m.Size)
	c.Position(&m.Archive)
	c.Int(&m.PackedSize)
	c.Uint32(&m.CRC)
	c.Bool(&m.Deflated)
}}

// index finds the members of one archive, or of all that are mounted, by their names.
type index struct {
	members *spill.List[member]
	faults  []Fault
	guesses []int32 // By the hash of a name, the position of a member that may have it.
}

func newIndex(members ...member) index { return index{members: spill.NewList(memberForm, members)} }

// sort orders the members by name. If a/b.tar and a/b/c.tar both give one name, the inner archive's comes first.
func (x *index) sort() {
	x.members.Sort(func(a, b member) int { return cmp.Or(strings.Compare(a.Name, b.Name), b.Archive-a.Archive) })
}

// prepare readies the index for find, once its members are sorted. If they are in memory, it copies their names into one block,
// so that each pass reads memory in order, and makes guesses, which skip most binary searches in less memory than a map.
func (x *index) prepare() {
	sortFaults(x.faults)
	if x.members.OnDisk() {
		return
	}
	size, members := 0, x.members.Slice()
	for _, m := range members {
		size += len(m.Name)
	}
	var names strings.Builder
	names.Grow(size)
	x.guesses = make([]int32, 4*len(members)+1)
	for i, m := range members {
		start := names.Len()
		names.WriteString(m.Name)
		if members[i].Name = names.String()[start:]; i == 0 || m.Name != members[i-1].Name {
			*x.guess(m.Name) = int32(i)
		}
	}
}

func (x *index) guess(name string) *int32 {
	return &x.guesses[xxh3.HashString(name)%uint64(len(x.guesses))]
}

// find returns the member of that name, or the reason why there is none.
func (x *index) find(name string) (member, error) {
	if len(x.guesses) > 1 {
		if m := x.members.At(int(*x.guess(name))); m.Name == name {
			return m, nil
		}
	}
	if _, m, found := x.members.Search(name); found {
		return m, nil
	} else if err := x.members.Err(); err != nil {
		return m, tempError{err}
	}
	if i, found := slices.BinarySearchFunc(x.faults, name, func(f Fault, name string) int { return cmp.Compare(f.Name, name) }); found {
		return member{}, x.faults[i].Err
	}
	return member{}, fs.ErrNotExist
}

func sortFaults(faults []Fault) {
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(a.Name, b.Name) })
}
