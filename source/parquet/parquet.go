// Package parquet lets package source read Parquet files. Import it for that effect:
//
//	import _ "github.com/tfshard/tfshard/source/parquet"
//
// It stands apart so that other programs do not hold the Parquet library.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tfshard/tfshard/source/internal/columnar"
)

func init() { columnar.Open = open }

type file struct {
	*parquet.File
	columns []columnar.Column
	gaps    []int // For each column, the definition level of a null in a list of numbers, or -1.
}

// catch turns a panic of the library, which damage can cause, into an error.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it is damaged: %v", cause)
	}
}

func open(content *io.SectionReader) (_ columnar.File, err error) {
	defer catch(&err)
	if err := checkFooter(content); err != nil {
		return nil, err
	}
	f := &file{}
	if f.File, err = parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true)); err != nil {
		return nil, err
	}
	for _, column := range f.Root().Columns() {
		f.addLeaves(column, column.Name(), false)
	}
	return f, nil
}

func (f *file) addLeaves(column *parquet.Column, name string, isElement bool) {
	if column.Leaf() {
		gap := -1
		if kind := kindOf(column.Type()); isElement && column.Optional() && (kind == columnar.Int || kind == columnar.Float) {
			gap = column.MaxDefinitionLevel() - 1
		}
		f.gaps = append(f.gaps, gap)
		f.columns = append(f.columns, columnar.Column{Name: name, Kind: kindOf(column.Type()), IsList: column.MaxRepetitionLevel() > 0})
		return
	}
	children := column.Columns()
	for _, child := range children {
		if wrapsList := len(children) == 1 && (column.Repeated() || child.Repeated()); wrapsList {
			f.addLeaves(child, name, true)
		} else {
			f.addLeaves(child, name+"."+child.Name(), false)
		}
	}
}

func kindOf(t parquet.Type) columnar.Kind {
	var logical any
	if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	switch logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return columnar.Text
	case *format.DecimalType, *format.NullType:
		return columnar.Other
	}
	switch t.Kind() {
	case parquet.Boolean, parquet.Int32, parquet.Int64:
		return columnar.Int
	case parquet.Float, parquet.Double:
		return columnar.Float
	case parquet.ByteArray:
		return columnar.Binary
	default:
		return columnar.Other
	}
}

func (f *file) Columns() []columnar.Column { return f.columns }

func (f *file) Metadata(key string) string {
	value, _ := f.Lookup(key)
	return value
}

func (f *file) Groups() int { return len(f.RowGroups()) }

func (f *file) chunk(group, column int) *format.ColumnMetaData {
	return &f.File.Metadata().RowGroups[group].Columns[column].MetaData
}

func (f *file) Size(group, column int) int64 { return f.chunk(group, column).TotalUncompressedSize }

func (f *file) Read(group, column int, visit func(row int, value []byte) error) (rows int, err error) {
	if rows, err = f.read(group, column, visit); err != nil {
		return 0, fmt.Errorf("row group %d, column %s: %w", group, f.columns[column].Name, err)
	}
	return rows, nil
}

func (f *file) read(group, column int, visit func(row int, value []byte) error) (_ int, err error) {
	defer catch(&err)
	if err := checkPages(f.File, f.chunk(group, column)); err != nil {
		return 0, err
	}
	chunk := f.RowGroups()[group].ColumnChunks()[column]
	pages := chunk.Pages()
	defer pages.Close()
	r := pageReader{visit: visit, gap: f.gaps[column], limit: int(f.RowGroups()[group].NumRows()), unsigned: isUnsigned(chunk.Type())}
	for err == nil {
		var page parquet.Page
		if page, err = pages.ReadPage(); err == nil {
			err = r.read(page)
			parquet.Release(page)
		}
	}
	if !errors.Is(err, io.EOF) {
		return 0, err
	} else if r.rows != r.limit {
		return 0, fmt.Errorf("it is damaged: it has %d rows of %d", r.rows, r.limit)
	}
	return r.rows, nil
}

func isUnsigned(t parquet.Type) bool {
	if t.LogicalType() == nil {
		return false
	}
	integer, ok := t.LogicalType().Value.(*format.IntType)
	return ok && !integer.IsSigned
}

// pageReader counts the rows of a column's pages, and spells their values.
type pageReader struct {
	visit            func(row int, value []byte) error
	rows, limit, gap int
	unsigned         bool
	values           [256]parquet.Value
	digits           [32]byte
}

func (r *pageReader) read(page parquet.Page) error {
	for values := page.Values(); ; {
		n, err := values.ReadValues(r.values[:])
		for _, value := range r.values[:n] {
			if value.RepetitionLevel() == 0 {
				r.rows++
			}
			if r.rows == 0 || r.rows > r.limit {
				return errors.New("it is damaged: it has values outside its rows")
			} else if value.IsNull() && value.DefinitionLevel() != r.gap {
				continue
			} else if err := r.visit(r.rows-1, r.spell(value)); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) || n == 0 && err == nil {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r *pageReader) spell(value parquet.Value) []byte {
	switch kind, digits := value.Kind(), r.digits[:0]; {
	case value.IsNull():
		return append(digits, columnar.Gap...)
	case kind == parquet.Int32 && r.unsigned:
		return strconv.AppendUint(digits, uint64(value.Uint32()), 10)
	case kind == parquet.Int32:
		return strconv.AppendInt(digits, int64(value.Int32()), 10)
	case kind == parquet.Int64 || kind == parquet.Boolean:
		return strconv.AppendInt(digits, value.Int64(), 10)
	case kind == parquet.Float:
		return strconv.AppendFloat(digits, float64(value.Float()), 'g', -1, 32)
	case kind == parquet.Double:
		return strconv.AppendFloat(digits, value.Double(), 'g', -1, 64)
	}
	return value.ByteArray()
}
