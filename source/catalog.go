package source

import (
	"path"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/source/internal/tree"
)

// catalog finds files by the names that people type for them.
type catalog struct {
	*tree.Contents
	indexing   sync.Once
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

// find returns a file, however the accents in its name are composed. It is safe for concurrent use.
func (c *catalog) find(name string) (located, bool) {
	c.indexing.Do(c.index)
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
