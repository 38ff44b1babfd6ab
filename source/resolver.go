package source

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// resolver finds the files that one table names. Its paths may start at the
// root, at the table's own folder, or at a folder around the root.
type resolver struct {
	*catalog
	isSample func(name string) bool
	root     string // Absolute, with a slash at its end.
	table    string // The table's folder, in the same form.
}

func (r *resolver) resolve(typed string) (located, error) {
	name := path.Clean(slashed(typed))
	found := r.lookUp(make([]located, 0, 4), name)
	if len(found) == 0 && name != typed {
		found = r.lookUp(found, typed) // A backslash may be a part of the name.
	}
	if r.table != r.root && !path.IsAbs(name) {
		found = r.lookFrom(found, r.table, name)
	}
	for above := r.root; len(found) == 0 && above != "/"; {
		above = above[:strings.LastIndexByte(above[:len(above)-1], '/')+1]
		found = r.lookFrom(found, above, name)
	}
	switch found = slices.Compact(found); len(found) {
	case 0:
		if err := r.faultOf(name); err != nil {
			return located{}, fmt.Errorf("%s: %w", typed, err)
		}
		return located{}, fmt.Errorf("there is no file %s in the source", typed)
	case 1:
		return found[0], nil
	}
	return located{}, fmt.Errorf("%s could be %s or %s", typed, found[0].Name, found[1].Name)
}

func (r *resolver) lookUp(found []located, name string) []located {
	if file, ok := r.find(name); ok {
		return append(found, file)
	}
	return append(found, r.withExtension(name, r.isSample)...)
}

// lookFrom looks up a clean name that starts at a folder. It avoids path.Join where it can, since that would take most of a row's time.
func (r *resolver) lookFrom(found []located, folder, name string) []located {
	start, isAbove := strings.CutPrefix(r.root, folder)
	if !isAbove || name[0] == '.' || name[0] == '/' {
		start, name = r.root, path.Join(folder, name)
	}
	if below, inside := strings.CutPrefix(name, start); inside {
		return r.lookUp(found, below)
	}
	return found
}

func (r *resolver) isPath(typed string) bool {
	_, err := r.resolve(typed)
	return err == nil
}
