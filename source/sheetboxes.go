package source

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source/internal/columnar"
)

// boxParts are the fields for the usual members of a set's objects.
var boxParts = map[string]string{"id": sample.BoxIDs, "bbox_id": sample.BoxIDs, "area": sample.BoxAreas}

// addBoxes adds a field for objects: a column of boxes, one of their classes, and others that have a value for each box.
func (p *sheetPlan) addBoxes(ctx context.Context) error {
	o := &p.tree.Options
	boxes, err := p.need(cmp.Or(o.Boxes...), "{Options.Boxes}")
	if p.boxes = boxes; boxes == nil {
		p.boxes = p.take(anyColumn, "objects.bbox", "objects.bboxes", "objects.boxes")
	}
	if p.boxes == nil {
		return err
	}
	if p.boxes.Kind == columnar.Text {
		p.boxes = p.retype(p.boxes, Column{p.boxes.Name, floatsType})
	}
	if p.reader.Cells.BoxPixels = o.BoxPixels || p.exceedsOne(p.boxes); !p.reader.Cells.BoxPixels && o.BoxFormat == "" {
		return problem.Errorf("its boxes are fractions of the image, which tools order in different ways: say how with {Options.BoxFormat}")
	}
	field := sample.Field{Name: sample.Boxes, Kind: "objects"}
	group := p.boxes.Name[:strings.LastIndexByte(p.boxes.Name, '.')+1]
	if o.BoxFormat == "" && p.holdsCorners(ctx, p.byName[group+"area"]) {
		return problem.Errorf("the numbers in %s fit two corners, and not a corner and a size: pass {Options.BoxFormat=xyxy}, or else {Options.BoxFormat=xywh}", p.boxes.Name)
	}
	classes, err := p.need(o.BoxClassColumn, "{Options.BoxClassColumn}")
	if classes == nil {
		classes = p.take(anyColumn, group+"category", group+"categories", group+"category_id", group+"label", group+"labels", group+"class", group+"classes")
	}
	if classes != nil {
		field.Classes = classes.classes
		p.store(classes, sample.Boxes)
	}
	for c := range p.left {
		if name, isPart := strings.CutPrefix(c.Name, group); isPart && group != "" {
			if c.taken = true; !p.followsBoxes(c) { // It may hold coordinates, which would not move with the image.
				p.unused = append(p.unused, c.Name)
				continue
			}
			column := c.field(cmp.Or(boxParts[name], "box_"+name))
			if column.Count = 1; column.Name == sample.BoxAreas {
				column.Kind = floatsType
			}
			field.Columns = append(field.Columns, column)
			p.store(c, column.Name)
		}
	}
	p.spec = append(p.spec, field)
	return err
}

func (p *sheetPlan) followsBoxes(c *sheetColumn) bool {
	for row := range p.items.Len() {
		if 4*strings.Count(c.cell(row), valueEnd) != strings.Count(p.boxes.cell(row), valueEnd) {
			return false
		}
	}
	return true
}

func (p *sheetPlan) exceedsOne(c *sheetColumn) bool {
	for row := range p.items.Len() {
		for text := range values(c.cell(row)) {
			if number, _ := strconv.ParseFloat(text, 64); number > 1.5 {
				return true
			}
		}
	}
	return false
}

// holdsCorners reports whether every box could be two corners, and the areas or the pictures show that they are.
func (p *sheetPlan) holdsCorners(ctx context.Context, areas *sheetColumn) bool {
	numbers := func(c *sheetColumn, row int) (found []float64) {
		for text := range values(c.cell(row)) {
			number, _ := strconv.ParseFloat(text, 64)
			found = append(found, number)
		}
		return found
	}
	boxed, excess := 0, 0 // The rows with boxes, and by how many the areas of corners outnumber the others.
	for row := range p.items.Len() {
		boxes, stated := numbers(p.boxes, row), numbers(areas, row)
		for i := range len(boxes) / 4 {
			b := boxes[4*i:]
			if b[2] < b[0] || b[3] < b[1] {
				return false
			}
			if i < len(stated) && math.Abs(stated[i]-(b[2]-b[0])*(b[3]-b[1])) < 1 && math.Abs(stated[i]-b[2]*b[3]) >= 1 {
				excess++
			} else if i < len(stated) {
				excess--
			}
		}
		if len(boxes) >= 4 {
			boxed++
		}
	}
	return excess > 0 || p.picturesShowCorners(ctx, boxed)
}

// picturesShowCorners looks at a few of the rows with boxes, for a picture that they fit as corners only.
func (p *sheetPlan) picturesShowCorners(ctx context.Context, boxed int) bool {
	const probes = 64
	var picture sample.Image
	fits := func(cell, format string) bool {
		numbers, err := parseBoxes(cell, format, true)
		return err == nil && scaleBoxes(appendBoxes(nil, numbers), &picture) == nil
	}
	seen := -1
	for row := range p.items.Len() {
		cell := p.boxes.cell(row)
		if strings.Count(cell, valueEnd) < 4 {
			continue
		} else if seen++; seen%(1+boxed/probes) > 0 {
			continue
		}
		_, err := p.reader.peek(ctx, p.tree, p.items, row, &picture)
		if p.tree.tolerate(err); err == nil && fits(cell, "xyxy") && !fits(cell, "xywh") {
			return true
		}
	}
	return false
}
