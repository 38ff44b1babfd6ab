package source

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/problem"
)

// row is what one line of a table or a split list says.
type row struct {
	Item
	line    int
	subject int     // The position of the file or the item that it names, or absent.
	slice   float64 // Its place in a volume.
}

var rowForm = spill.Form[row]{Key: func(r *row) *string { return &r.Key }, Rest: func(c *spill.Coder, r *row) {
	codeItem(c, &r.Item)
	c.Position(&r.line)
	c.Position(&r.subject)
	c.Float64(&r.slice)
}, Weight: func(r *row) int { return weighItem(&r.Item) }}

// rowSorter brings the rows about one sample together, on disk if the table is long.
type rowSorter struct {
	file   *tableFile
	rows   *spill.List[row]
	faults []rowFault
}

type rowFault struct {
	line int
	*problem.Error
}

func newRowSorter(t *Tree, file *tableFile) *rowSorter {
	return &rowSorter{file: file, rows: temporary(t, spill.NewList(rowForm, nil))}
}

// bySubject yields the rows that name each file or item, in the order of their lines.
func (s *rowSorter) bySubject() iter.Seq[[]row] {
	s.rows.Sort(func(a, b row) int { return cmp.Or(a.subject-b.subject, a.line-b.line) })
	return s.rows.Runs(func(a, b *row) bool { return a.subject == b.subject })
}

// byKey yields the rows of each key, in the order of their lines.
func (s *rowSorter) byKey() iter.Seq[[]row] {
	s.rows.Sort(func(a, b row) int { return cmp.Or(strings.Compare(a.Key, b.Key), a.line-b.line) })
	return s.rows.Runs(func(a, b *row) bool { return a.Key == b.Key })
}

// fault notes that a line is bad.
func (s *rowSorter) fault(line int, key string, cause error) {
	s.faults = append(s.faults, rowFault{line, s.file.problem(line, key, cause)})
}

// finish frees the rows, and reports the bad ones in the order of their lines.
func (s *rowSorter) finish(to *Listing) {
	s.rows.Close()
	slices.SortStableFunc(s.faults, func(a, b rowFault) int { return a.line - b.line })
	for _, fault := range s.faults {
		to.report(fault.Error)
	}
}
