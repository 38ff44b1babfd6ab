package source

import (
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source/internal/columnar"
	"github.com/tfshard/tfshard/source/internal/table"
)

// This file tells what a sheet's columns hold from their values, where neither the data set nor an option says.

// missingMarks are what pandas, R and spreadsheets write in place of a number.
var missingMarks = []string{"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none"}

func (p *sheetPlan) isAskedFor(c *sheetColumn) bool {
	return p.askedFor[table.PlainName(c.Name)]
}

// mayHoldWords reports whether a column's name or an option lets it mix words with numbers, or leaves it unused.
func (p *sheetPlan) mayHoldWords(c *sheetColumn) bool {
	o := &p.tree.Options
	if isAmong(c.Name, classColumns) || table.SameName(c.Name, o.LabelColumn) {
		return o.LabelKind != schema.NoLabel || o.priorLabels == schema.Text || o.ClassList != "" || p.tree.labels.from != "" || p.isAskedFor(c)
	}
	return len(o.Columns) > 0 || isAmong(c.Name, append([]string{o.KeyColumn, o.GroupColumn, o.SplitColumn}, textColumns...))
}

// settleNumbers keeps a column of numbers from becoming text for a few cells. A missing mark is no value, and a stray word is a fault.
func (p *sheetPlan) settleNumbers(c *sheetColumn) {
	if c.Kind != columnar.Text || c.numbers == 0 || c.IsList || p.mayHoldWords(c) {
		return
	}
	kind, strays := columnar.Int, 0
	for row := range c.cells.Len() {
		value := table.Trim(c.value(row))
		if isAmong(value, missingMarks) {
			continue
		} else if !isNumber(value) {
			strays++
		} else if kind = max(kind, kindOfNumber(value)); kind == columnar.Text || strings.HasPrefix(value, "0") && !plainNumber.MatchString(value) {
			return // It holds codes, such as 007.
		}
	}
	if 3*strays > c.numbers {
		return
	}
	advice := "{Options.Columns}"
	if isAmong(c.Name, append([]string{p.tree.Options.LabelColumn}, classColumns...)) {
		advice = "{Options.LabelKind}"
	}
	for row := range c.cells.Len() {
		cell := ""
		switch value := table.Trim(c.value(row)); {
		case isAmong(value, missingMarks):
		case isNumber(value):
			cell = value + valueEnd
		default:
			p.faults[row] = problem.Errorf("its %s is %q, in a column of numbers: mend it, or give the column's type with "+advice, c.Name, c.value(row))
		}
		c.cells.Set(row, cell)
	}
	c.Kind = kind
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

// isWhole reports whether a column of floats holds only whole numbers.
func (p *sheetPlan) isWhole(c *sheetColumn) bool {
	for row := range p.items.Len() {
		if number, _ := strconv.ParseFloat(c.value(row), 64); number != float64(int64(number)) {
			return false
		}
	}
	return true
}

// holdsClasses tells classes from texts: they are numbers, or words that repeat.
func (p *sheetPlan) holdsClasses(c *sheetColumn) bool {
	switch o := &p.tree.Options; {
	case isAmong(c.Name, textColumns):
		return false
	case o.priorLabels != schema.NoLabel && c.classes == nil:
		return o.priorLabels == schema.Class
	case c.Kind != columnar.Text || o.ClassList != "":
		return true
	}
	const maxClasses = 30_000 // Over ImageNet-21k's, and under the words that MJSynth repeats.
	distinct, count := map[string]bool{}, 0
	for row := 0; row < p.items.Len() && len(distinct) <= maxClasses; row++ {
		if value := label.Normalize(table.Trim(c.value(row))); value != "" {
			distinct[value], count = true, count+1
		}
	}
	return 4*len(distinct) <= 3*count && len(distinct) <= maxClasses
}
