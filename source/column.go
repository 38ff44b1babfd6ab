package source

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source/internal/table"
)

// Column asks for a column of a table, or a field of a protocol, as a field of the same name.
type Column struct {
	Name string
	// Type is text, int, float or class, or for a list ints, floats or classes. Classes are stored as ids.
	// An empty cell gives empty text, an empty list, or else no value.
	Type string
}

const (
	textType    = "text"
	intType     = "int"
	floatType   = "float"
	classType   = "class"
	floatsType  = "floats"
	classesType = "classes"
)

var elementTypes = map[string]string{
	textType: textType, intType: intType, floatType: floatType, classType: classType, "ints": intType, floatsType: floatType, classesType: classType,
}

func (c Column) elementType() string { return elementTypes[c.Type] }

func (c Column) isList() bool { return c.Type != c.elementType() }

func (c Column) field() sample.Field {
	switch c.Type {
	case intType, floatType:
		return sample.Field{Name: c.Name, Kind: c.Type + "s", Count: 1, Optional: true}
	default:
		return sample.Field{Name: c.Name, Kind: c.Type, Optional: c.Type == classType}
	}
}

func parseColumns(list []string) (columns []Column, err error) {
	for _, text := range list {
		column := Column{text, textType}
		if i := strings.LastIndexByte(text, ':'); i >= 0 {
			column = Column{strings.TrimSpace(text[:i]), strings.ToLower(strings.TrimSpace(text[i+1:]))}
		}
		columns = append(columns, column)
	}
	_, err = featuresOf(columns)
	return columns, err
}

// severalLabels is the feature of a column "label" that holds several, since a sample's own label is one.
const severalLabels = "labels"

// isReserved reports whether a column's feature may not have a name.
func isReserved(name string) bool {
	return slices.Contains([]string{"", "image", sample.Label, "key", sample.Boxes, "box_slices", "box_classes", bytesField, sample.Group}, name)
}

// featuresOf checks columns, and names their features.
func featuresOf(columns []Column) (features []Column, err error) {
	taken := map[string]bool{}
	for _, column := range columns {
		if column.Name == sample.Label && column.isList() {
			column.Name = severalLabels
		}
		if column.Name == "" || column.elementType() == "" {
			return nil, problem.Optionf("write a column as NAME:TYPE, with the type text, int, float, class, ints, floats or classes")
		} else if taken[column.Name] || isReserved(column.Name) {
			return nil, problem.Optionf("the feature %q is taken: name its column in another letter case, which then names the feature", column.Name)
		}
		features, taken[column.Name] = append(features, column), true
	}
	return features, nil
}

// valueEnd follows each value of a parsed cell. No text that is read holds it.
const valueEnd = "\x00"

func values(cell string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for value := ""; cell != ""; {
			if value, cell, _ = strings.Cut(cell, valueEnd); !yield(value) {
				return
			}
		}
	}
}

// cellParser checks the cells of one column.
type cellParser struct {
	Column
	separator    string
	decimalComma bool
}

// needsCells reports whether newCellParser will look through the column's cells.
func (c Column) needsCells(separator string, semicolons bool) bool {
	return semicolons && c.elementType() == floatType || c.Type == classesType && separator == ""
}

// newCellParser looks through the column's cells if it needs to learn their separator or decimal mark.
func newCellParser(column Column, separator string, semicolons bool, cells iter.Seq[string]) cellParser {
	p := cellParser{column, separator, semicolons && column.elementType() == floatType && table.DecimalComma(cells)}
	if column.Type == classesType && p.separator == "" {
		p.separator = table.Separator(cells)
	}
	return p
}

// parse returns a cell's values, with valueEnd after each.
func (p cellParser) parse(cell string) (string, error) {
	parts, err := p.split(cell)
	for i := 0; i < len(parts) && err == nil; i++ {
		parts[i], err = p.parseValue(parts[i])
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", p.Name, err)
	}
	return strings.Join(append(parts, ""), valueEnd), nil
}

func (p cellParser) split(cell string) ([]string, error) {
	switch trimmed := table.Trim(cell); {
	case p.Type == textType:
		return []string{cell}, nil
	case trimmed == "":
		return nil, nil
	case p.Type == classType:
		return []string{trimmed}, nil
	case p.Type == classesType:
		return table.Names(cell, p.separator)
	}
	numbers := table.Numbers(cell, p.decimalComma)
	if len(numbers) != 1 && !p.isList() {
		return nil, fmt.Errorf("%q is not one number: write it as 1234.5", cell)
	}
	return numbers, nil
}

func (p cellParser) parseValue(value string) (string, error) {
	switch p.elementType() {
	case intType:
		value = strings.TrimSuffix(value, ".0") // As pandas writes a column with gaps.
		if _, err := strconv.ParseInt(value, 10, 64); err != nil {
			return "", fmt.Errorf("%q is not a whole number of 64 bits", value)
		}
	case floatType:
		if _, err := strconv.ParseFloat(value, 32); err != nil {
			return "", fmt.Errorf("%q is not a number, or is too large", value)
		}
	}
	if strings.Contains(value, valueEnd) {
		return "", fmt.Errorf("%q holds a NUL character", value)
	}
	return label.Normalize(value), nil
}
