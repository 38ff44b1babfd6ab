package source

import (
	"context"
	"fmt"

	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source/internal/table"
)

// readClassList takes the ids from Options.ClassList, and makes a sample of any other class bad.
func (l *lister) readClassList(ctx context.Context) error {
	if l.ClassList == "" {
		return nil
	} else if l.labelKind() != schema.Class {
		return problem.Optionf("--classes is for labels that are classes: add --label-kind class")
	}
	place, err := l.locate(ctx, l.ClassList, l.Fold)
	if err != nil {
		return err
	}
	path := place.tree.Path(place.name)
	text, err := l.readText(ctx, place.tree, place.name)
	if err != nil {
		return problem.InFile(path, err)
	}
	l.listedClasses = newNumbering(nil)
	for number, line := range table.Lines(text) {
		name := label.Normalize(table.Trim(line))
		if _, repeated := l.listedClasses.ids[name]; repeated {
			return problem.InFilef(path, "line %d: %q is listed twice", number, name)
		}
		l.listedClasses.extend([]string{name})
	}
	return l.keep(func(_ int, item *Item) error {
		if _, listed := l.listedClasses.ids[item.Label]; !listed {
			return fmt.Errorf("its class %q is not a line of %s", item.Label, path)
		}
		return nil
	})
}
