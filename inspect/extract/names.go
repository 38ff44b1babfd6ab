package extract

import (
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tfshard/tfshard/internal/files/fileio"
)

// The limits of file systems, in bytes. A path's leaves room for the folder above it.
const maxName, maxPath = 255, 700

// names hands out paths that stay below a folder, no two for the same file.
type names struct {
	ignoreCase bool
	taken      map[string]int    // How often each path was asked for.
	folders    map[string]string // The folder that stands for each one that was asked for.
}

func newNames(ignoreCase bool, reserved ...string) *names {
	n := &names{ignoreCase, map[string]int{}, map[string]string{}}
	for _, name := range reserved {
		n.free("", name)
	}
	return n
}

// claim returns the path that is nearest to a key, and the folders above it that are new, outermost first.
func (n *names) claim(key string) (name string, newFolders []string) {
	parts := strings.FieldsFunc(key, func(char rune) bool { return char == '/' })
	if len(parts) == 0 || len(key) > maxPath {
		parts = []string{key[max(len(key)-maxName, 0):]}
	}
	for _, part := range parts[:len(parts)-1] {
		wanted := path.Join(name, safe(part))
		if n.folders[wanted] == "" {
			n.folders[wanted] = n.free(name, safe(part))
			newFolders = append(newFolders, n.folders[wanted])
		}
		name = n.folders[wanted]
	}
	return n.free(name, safe(parts[len(parts)-1])), newFolders
}

// free takes a name in a folder, with ~2, ~3 and so on ahead of its extension if need be.
func (n *names) free(folder, name string) string {
	// Some file systems are case-sensitive, and still treat the NFC and NFD forms of a name as one.
	fold := func(name string) string {
		if name = norm.NFC.String(path.Join(folder, name)); n.ignoreCase {
			return strings.ToLower(strings.ToUpper(name))
		}
		return name
	}
	next := shorten(name, "")
	for first := fold(next); n.taken[fold(next)] > 0; {
		n.taken[first]++
		next = shorten(name, fmt.Sprint("~", n.taken[first]))
	}
	n.taken[fold(next)] = 1
	return path.Join(folder, next)
}

// shorten puts a mark ahead of a name's extension, and cuts what makes it too long.
func shorten(name, mark string) string {
	const maxExtension = 8
	extension := path.Ext(name)
	if len(extension) > maxExtension {
		extension = ""
	}
	stem := name[:min(len(name)-len(extension), maxName-len(mark)-len(extension))]
	return strings.ToValidUTF8(stem, "") + mark + extension
}

// safe turns a part of a key into a file name that is not hidden and cannot leave its folder.
func safe(part string) string {
	forbidden := `/\`
	if runtime.GOOS == "windows" {
		part, forbidden = strings.TrimRight(part, ". "), `/\:*?"<>|`
	}
	part = strings.Map(func(char rune) rune {
		if unicode.In(char, unicode.Cc, unicode.Bidi_Control) || strings.ContainsRune(forbidden, char) {
			return '_'
		}
		return char
	}, strings.TrimSpace(part))
	// Packing passes over hidden files and a system's own, and trims a table's paths.
	if !filepath.IsLocal(part) || fileio.IsHidden(part) || strings.EqualFold(part, "desktop.ini") {
		return "_" + part
	}
	return part
}
