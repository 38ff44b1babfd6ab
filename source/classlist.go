package source

import (
	"context"
	"fmt"

	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source/internal/table"
)

// classList is the ids that a file gives. The zero value is no file, and allows every class.
type classList struct {
	numbering
	path string
}

func (c classList) check(class string) error {
	if _, listed := c.ids[class]; !listed && c.path != "" {
		return fmt.Errorf("its class %q is not a line of %s", class, c.path)
	}
	return nil
}

// followClassLists makes a sample bad if it has a class that its list lacks.
func (l *lister) followClassLists(ctx context.Context) (err error) {
	switch {
	case l.ClassList+l.BoxClassList == "":
		return nil
	case l.ClassList != "" && l.labelKind() != schema.Class:
		return problem.Optionf("--classes is for labels that are classes: add --label-kind class")
	case l.BoxClassList != "" && l.BoxClassColumn == "":
		return problem.Optionf("--box-classes needs --box-class-column")
	}
	if l.classList, err = l.readClassList(ctx, l.ClassList); err != nil {
		return err
	}
	if l.boxClassList, err = l.readClassList(ctx, l.BoxClassList); err != nil {
		return err
	}
	return l.keep(func(_ int, item *Item) error {
		if l.BoxClassList != "" {
			for class := range values(*item.details.lastCell()) {
				if err := l.boxClassList.check(class); err != nil {
					return err
				}
			}
		}
		return l.classList.check(item.Label)
	})
}

func (l *lister) readClassList(ctx context.Context, written string) (list classList, err error) {
	if written == "" {
		return list, nil
	}
	place, err := l.locate(ctx, written, l.Fold)
	if err != nil {
		return list, err
	}
	list = classList{newNumbering(nil), place.tree.Path(place.name)}
	text, err := l.readText(ctx, place.tree, place.name)
	if err != nil {
		return list, problem.InFile(list.path, err)
	}
	for number, line := range table.Lines(text) {
		name := label.Normalize(table.Trim(line))
		if list.check(name) == nil {
			return list, problem.InFilef(list.path, "line %d: %q is listed twice", number, name)
		}
		list.extend([]string{name})
	}
	return list, nil
}
