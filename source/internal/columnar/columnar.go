// Package columnar is what package source needs of a Parquet reader. Package source/parquet
// provides one, so that only the programs which import it hold the Parquet library.
package columnar

import "io"

// Open reads the footer of a file. It is nil until source/parquet is imported.
var Open func(*io.SectionReader) (File, error)

// File is a table whose rows come in groups. It is safe for concurrent use.
type File interface {
	Columns() []Column
	// Metadata returns the value of a key in the footer, or "".
	Metadata(key string) string
	Groups() int
	// Size returns about how many bytes one column has in one group.
	Size(group, column int) int64
	// Read visits the values of one column in one group, and returns the number of rows.
	// A null is a Gap or is passed over. Numbers are spelled out. A value is valid only during its visit.
	Read(group, column int, visit func(row int, value []byte) error) (rows int, err error)
}

// Gap stands for a null in a list of numbers, so that those after it keep their places.
const Gap = "NaN"

// Column is a leaf of the schema.
type Column struct {
	Name   string // Its path with dots, without the levels that only wrap a list.
	Kind   Kind
	IsList bool
}

// Kind is a type of value. Of Int, Float and Text, each can hold those before it.
type Kind int

// The kinds of value.
const (
	Other Kind = iota
	Int
	Float
	Text
	Binary
)
