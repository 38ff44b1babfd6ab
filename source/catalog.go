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
	positions  map[string]int32 // By name if the files are in memory, and by its NFC form unless that is another file's.
	faults     map[string]error
	extensions map[string]bool // In lower case.
}

func slashed(typed string) string { return strings.ReplaceAll(typed, `\`, "/") }

// located is a file, with its position among all.
type located struct {
	tree.File
	at int
}

// find returns a file, however the accents in its name are composed.
func (c *catalog) find(name string) (located, bool) {
	if c.positions == nil {
		c.index()
	}
	file, found := c.findExactly(name)
	if !found && !norm.NFC.IsNormalString(name) {
		return c.findExactly(norm.NFC.String(name))
	}
	return file, found
}

func (c *catalog) index() {
	if c.positions = map[string]int32{}; !c.Files.OnDisk() {
		c.positions = make(map[string]int32, c.Files.Len())
	}
	for i, file := range c.Files.All() {
		if composed := norm.NFC.String(file.Name); composed != file.Name {
			if _, taken := c.Search(composed); !taken {
				c.positions[composed] = int32(i)
			}
		}
		if !c.Files.OnDisk() {
			c.positions[file.Name] = int32(i)
		}
	}
}

func (c *catalog) findExactly(name string) (located, bool) {
	if i, found := c.positions[name]; found {
		return located{c.Files.At(int(i)), int(i)}, true
	} else if !c.Files.OnDisk() {
		return located{}, false
	}
	i, file, found := c.Files.Search(name)
	return located{file, i}, found
}

// faultOf returns why an entry cannot be read, or nil.
func (c *catalog) faultOf(name string) error {
	if c.faults == nil {
		c.faults = map[string]error{}
		for _, fault := range c.Faults {
			c.faults[fault.Name] = fault.Err
		}
	}
	return c.faults[name]
}

// hasExtension reports whether any file has an extension, which is given in lower case.
func (c *catalog) hasExtension(extension string) bool {
	if c.extensions == nil {
		c.extensions = map[string]bool{}
		for _, file := range c.Files.All() {
			c.extensions[strings.ToLower(path.Ext(file.Name))] = true
		}
	}
	return c.extensions[extension]
}

func (c *catalog) hasFolder(name string) bool {
	i, _ := c.Search(name + "/")
	return i < c.Files.Len() && strings.HasPrefix(c.Files.At(i).Name, name+"/")
}

// withExtension returns the wanted files whose names are the stem and one extension, for tables that give only ids.
func (c *catalog) withExtension(stem string, wanted func(name string) bool) (found []located) {
	for i, _ := c.Search(stem + "."); i < c.Files.Len(); i++ {
		if file := c.Files.At(i); !strings.HasPrefix(file.Name, stem+".") {
			break
		} else if len(stem)+len(path.Ext(file.Name)) == len(file.Name) && wanted(file.Name) {
			found = append(found, located{file, i})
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
