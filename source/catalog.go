package source

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/source/internal/tree"
)

// catalog finds files by the names that people type for them.
type catalog struct {
	*tree.Contents
	composed map[string]int // The files whose names are not in NFC, by that form.
	next     int            // After the last that was found, since many tables are sorted.
}

func slashed(typed string) string { return strings.ReplaceAll(typed, `\`, "/") }

// find returns the position of a file, however the accents in its name are composed.
func (c *catalog) find(name string) (i int, found bool) {
	if i = c.next; i >= len(c.Files) || c.Files[i].Name != name {
		if i, found = c.Search(name); !found {
			return c.findComposed(norm.NFC.String(name))
		}
	}
	c.next = i + 1
	return i, true
}

func (c *catalog) findComposed(name string) (int, bool) {
	if c.composed == nil {
		c.composed = map[string]int{}
		for i, file := range c.Files {
			if !norm.NFC.IsNormalString(file.Name) {
				c.composed[norm.NFC.String(file.Name)] = i
			}
		}
	}
	if i, found := c.composed[name]; found {
		return i, true
	}
	return c.Search(name)
}

// withExtension returns the files that add one to a name, for tables that give only ids.
func (c *catalog) withExtension(stem string, wanted func(name string) bool) (found []int) {
	for i, _ := c.Search(stem + "."); i < len(c.Files) && strings.HasPrefix(c.Files[i].Name, stem+"."); i++ {
		if name := c.Files[i].Name; len(stem)+len(path.Ext(name)) == len(name) && wanted(name) {
			found = append(found, i)
		}
	}
	return found
}

// resolver finds the files that one table names. Its paths may start at the
// root, at the table's own folder, or at a folder around the root.
type resolver struct {
	*catalog
	isSample func(name string) bool
	root     string // Absolute, with a slash at its end.
	table    string // The table's folder, in the same form.
}

func (r *resolver) resolve(typed string) (int, error) {
	name := path.Clean(slashed(typed))
	found := r.lookUp(name)
	if len(found) == 0 && name != typed {
		found = r.lookUp(typed) // A backslash may be a part of the name.
	}
	if r.table != r.root && !path.IsAbs(name) {
		if near, inside := strings.CutPrefix(path.Join(r.table, name), r.root); inside {
			found = append(found, r.lookUp(near)...)
		}
	}
	for above := r.root; len(found) == 0 && above != "/"; {
		above = path.Dir(strings.TrimSuffix(above, "/"))
		if below, inside := strings.CutPrefix(path.Join(above, name), r.root); inside {
			found = r.lookUp(below)
		}
	}
	switch found = slices.Compact(found); len(found) {
	case 0:
		return 0, fmt.Errorf("there is no file %s in the source", typed)
	case 1:
		return found[0], nil
	}
	return 0, fmt.Errorf("%s could be %s or %s", typed, r.Files[found[0]].Name, r.Files[found[1]].Name)
}

func (r *resolver) lookUp(name string) []int {
	if i, found := r.find(name); found {
		return []int{i}
	}
	return r.withExtension(name, r.isSample)
}

func (r *resolver) isPath(typed string) bool {
	_, err := r.resolve(typed)
	return err == nil
}
