package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source/internal/columnar"
	"github.com/tfshard/tfshard/source/internal/table"
)

// The usual names of the label's column, in the order in which they are tried.
var (
	classColumns = []string{"label", "labels", "cls", "class", "fine_label", "category"}
	textColumns  = []string{"text", "txt", "caption", "transcription", "sentence"}
)

// sheetPlan turns the columns of a sheet into the parts of samples.
type sheetPlan struct {
	*sheet
	tree   *Tree
	items  *spill.List[Item] // Each has a record.
	reader *recordReader
	spec   sample.Spec

	label, key, split, group, boxes *sheetColumn
	stored                          []*sheetColumn  // One for each of the reader's cells.
	labelled                        map[string]bool // The splits in which any item has a label.
	askedFor                        map[string]bool // The plain names of Options.Columns.
}

// samples describes items that each have a row and a record. The reader's first picture is their image.
func (s *sheet) samples(ctx context.Context, t *Tree, items *spill.List[Item], reader *recordReader) (Samples, error) {
	p := sheetPlan{sheet: s, tree: t, items: items, reader: reader, askedFor: map[string]bool{}}
	for _, column := range t.Options.Columns {
		p.askedFor[table.PlainName(column.Name)] = true
	}
	for c := range s.left {
		p.settleNumbers(c)
	}
	s.spellClasses()
	if err := p.chooseColumns(); err != nil {
		return Samples{}, err
	}
	p.spec = baseSpec(t)
	if labels := classField(p.spec); labels != nil && p.label != nil {
		labels.Classes = p.label.classes
	}
	if err := cmp.Or(reader.addPictureFields(ctx, t, items, &p.spec), p.addBoxes(ctx), p.addFields()); err != nil {
		return Samples{}, err
	}
	for c := range s.left {
		s.unused = append(s.unused, c.Name)
	}
	t.listing.UnusedColumns = s.unused
	return Samples{Spec: p.spec, items: items, Reader: reader, ClassesOf: reader.Cells.classesOf}, s.fillItems(t, items, p.fill)
}

// chooseColumns finds those of the key, the split, the group and the label.
func (p *sheetPlan) chooseColumns() (err error) {
	o, labels := &p.tree.Options, &p.tree.labels
	single := func(name, option string) *sheetColumn {
		c, missing := p.need(name, option)
		if err = cmp.Or(err, missing); c != nil && c.IsList {
			err = problem.Errorf("the column %s holds lists (see "+option+")", name)
		}
		return c
	}
	p.key, p.group = single(o.KeyColumn, "{Options.KeyColumn}"), single(o.GroupColumn, "{Options.GroupColumn}")
	p.split, p.label = single(o.SplitColumn, "{Options.SplitColumn}"), single(o.LabelColumn, "{Options.LabelColumn}")
	if p.split == nil && !anyHasSplit(p.items) {
		p.split = p.take(p.namesSplits, "split", "set", "subset")
	}
	if labels.from != "" {
		return err
	} else if p.label == nil {
		p.label = p.usualLabel()
	}
	if labels.from = fromRows; p.label == nil {
		labels.from = fromNowhere
	} else if p.holdsClasses(p.label) {
		labels.wanted = cmp.Or(labels.wanted, schema.Class)
	}
	p.labelled = map[string]bool{}
	for row, item := range p.items.All() {
		if p.label.cell(row) != "" {
			p.labelled[p.splitOf(row, item)] = true
		}
	}
	return err
}

func anyHasSplit(items *spill.List[Item]) bool {
	for _, item := range items.All() {
		if item.Split != "" {
			return true
		}
	}
	return false
}

func (p *sheetPlan) splitOf(row int, item *Item) string {
	return cmp.Or(strings.ToLower(table.Trim(p.split.value(row))), item.Split)
}

func (p *sheetPlan) namesSplits(c *sheetColumn) bool {
	seen := map[string]bool{}
	for row := range p.items.Len() {
		if name := table.Trim(c.value(row)); !seen[name] {
			if _, seen[name] = splits.InName(name); !seen[name] {
				return false
			}
		}
	}
	return true
}

func (p *sheetPlan) usualLabel() *sheetColumn {
	names := slices.Clone(classColumns)
	for c := range p.left {
		if c.classes != nil {
			names = append(names, c.Name)
		}
	}
	return p.take(func(c *sheetColumn) bool {
		return !c.IsList && !p.isAskedFor(c) && (c.Kind != columnar.Float || p.isWhole(c))
	}, append(names, textColumns...)...)
}

func (p *sheetPlan) store(c *sheetColumn, field string) {
	p.stored, p.reader.Cells.Fields = append(p.stored, c), append(p.reader.Cells.Fields, field)
}

// field returns one that can hold the column.
func (c *sheetColumn) field(name string) sample.Field {
	types := map[columnar.Kind][2]string{columnar.Int: {intType, "ints"}, columnar.Float: {floatType, floatsType}, columnar.Text: {textType, "texts"}}[c.Kind]
	if c.classes != nil {
		types = [2]string{classType, classesType}
	}
	if c.IsList {
		types[0] = types[1]
	}
	field := Column{name, types[0]}.field()
	field.Classes = c.classes
	return field
}

// addFields adds a field for each of Options.Columns or, without any, for each column that is left.
func (p *sheetPlan) addFields() error {
	o := &p.tree.Options
	features, _ := featuresOf(o.Columns) // Options.check has tried them.
	for n, asked := range o.Columns {
		c, err := p.need(asked.Name, "{Options.Columns}")
		if err != nil {
			return err
		}
		field := features[n].field()
		if asked.elementType() == classType {
			field.Classes = c.classes
		}
		p.spec = append(p.spec, field)
		p.store(p.retype(c, asked), field.Name)
	}
	if len(o.Columns) > 0 {
		return nil
	}
	names := setOf(p.reader.Cells.Fields)
	for _, field := range p.spec {
		names[field.Name] = true
	}
	for c := range p.left {
		name := c.Name
		if c.IsList && c.Kind == columnar.Text && isAmong(name, []string{"caption", "sentences"}) {
			name = sample.Captions
		} else if name == sample.Label && c.Kind != columnar.Text {
			name = severalLabels
		}
		for names[name] || isReserved(name) {
			name = "source_" + name
		}
		p.spec, names[name], c.taken = append(p.spec, c.field(name)), true, true
		p.store(c, name)
	}
	return nil
}

// retype returns a column's cells as the type that an option asks for.
func (p *sheetPlan) retype(c *sheetColumn, as Column) *sheetColumn {
	typed := func(yield func(string) bool) {
		for row := range p.items.Len() {
			if !yield(strings.ReplaceAll(c.value(row), valueEnd, "|")) {
				return
			}
		}
	}
	parser, retyped := newCellParser(as, p.tree.Options.Separator, false, typed), &sheetColumn{Column: c.Column, cells: spill.NewCells(p.buffer)}
	if c.IsList {
		parser.separator = "|"
	}
	for cell := range typed {
		parsed, err := parser.parse(cell)
		if err != nil {
			p.faults[retyped.cells.Len()] = err
		}
		retyped.cells.Add(retyped.cells.Len(), parsed)
	}
	return retyped
}

// fill gives an item all that its row says.
func (p *sheetPlan) fill(row int, item *Item) (err error) {
	clean := func(c *sheetColumn) string { return label.Normalize(table.Trim(c.value(row))) }
	for _, c := range []*sheetColumn{p.key, p.split, p.group} {
		if c != nil && clean(c) == "" {
			return fmt.Errorf("its %s is empty", c.Name)
		}
	}
	item.Key, item.Split, item.Group = cmp.Or(clean(p.key), item.Key), p.splitOf(row, item), clean(p.group)
	data := dataOf(item)
	data.Cells = slices.Grow(data.Cells, len(p.stored))
	for _, c := range p.stored {
		data.Cells = append(data.Cells, label.Normalize(c.cell(row)))
	}
	if p.boxes != nil {
		if data.Boxes, err = parseBoxes(p.boxes.cell(row), p.tree.Options.BoxFormat, p.reader.Cells.BoxPixels); err != nil {
			return err
		}
	}
	if p.label == nil {
		return nil
	}
	typed, labels := p.label.value(row), classField(p.spec)
	if labels != nil && (typed == noClass && p.label.classes == nil || typed == "" && (p.label.classes != nil || !p.labelled[item.Split])) {
		labels.Optional = true
		return nil
	}
	item.Label, err = p.tree.labels.clean(typed)
	return err
}
