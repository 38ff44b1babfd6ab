package source

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/source/internal/table"
)

// Where labels come from.
const (
	fromFolder  = "folder"
	fromNowhere = "none"
	fromName    = "name"
	fromFile    = "file"
	fromRows    = "rows" // Of a table, a split list or a protocol.
)

// labeller knows where labels come from, and how they are stored.
type labeller struct {
	from       string           // Empty until an option or the layout sets it.
	wanted     schema.LabelKind // As in Options.
	pattern    *pattern         // For fromName.
	ending     string           // For fromFile.
	allowEmpty bool
}

func newLabeller(o *Options, isProtocol bool) (l labeller, err error) {
	l = labeller{from: o.LabelFrom, wanted: o.LabelKind, allowEmpty: o.AllowEmptyLabels}
	holdsSeveral := func(c Column) bool { return c.isList() && table.SameName(c.Name, o.labelColumn()) }
	switch {
	case o.LabelPattern != "":
		l.from = fromName
		l.pattern, err = compile("label pattern", o.LabelPattern)
	case o.LabelFile != "":
		l.from, l.ending = fromFile, "."+strings.TrimLeft(o.LabelFile, "*.")
	case l.from != "":
	case o.BoxClassColumn != "" && o.LabelColumn == "", slices.ContainsFunc(o.Columns, holdsSeveral):
		l.from = fromNowhere
	case o.Table != "" || isProtocol:
		l.from = fromRows
	}
	return l, err
}

func (l *labeller) kind() schema.LabelKind {
	switch {
	case l.from == fromNowhere:
		return schema.NoLabel
	case l.from == fromFolder || strings.EqualFold(l.ending, classEnding):
		return cmp.Or(l.wanted, schema.Class)
	default:
		return cmp.Or(l.wanted, schema.Text)
	}
}

func (l *labeller) isLabelFile(name string) bool {
	return l.ending != "" && hasEnding(name, l.ending)
}

var errLabelNotUTF8 = errors.New("its label is not UTF-8: rename it")

// clean checks a label as it was typed, and returns it as it is stored.
func (l *labeller) clean(typed string) (string, error) {
	switch isClass := l.kind() == schema.Class; {
	case !utf8.ValidString(typed):
		return "", errLabelNotUTF8
	case isClass && table.Trim(typed) == "":
		return "", errEmptyClass
	case isClass:
		typed = table.Trim(typed)
	case table.Trim(typed) == "" && !l.allowEmpty:
		return "", problem.Errorf("its label is empty: pass {Options.AllowEmptyLabels} if that is meant")
	}
	return label.Normalize(typed), nil
}

// fromPath gives an item the label in its name or its folder, if labels come from there.
func (l *labeller) fromPath(top splitFolders, item *Item) (err error) {
	var typed string
	switch l.from {
	case fromName:
		typed, err = l.pattern.find(path.Base(item.Key))
	case fromFolder:
		var found bool
		if typed, found = top.classFolder(item); !found {
			err = problem.Errorf("it is in no class folder: " + labelAdvice)
		}
	default:
		return nil
	}
	if err == nil {
		item.Label, err = l.clean(typed)
	}
	return err
}
