package address

import (
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

// IsURL reports whether a path starts with a scheme, such as s3://.
func IsURL(path string) bool {
	_, ok := Parse(path)
	return ok
}

// Join makes a path from a folder and the names below it, which may hold slashes.
func Join(folder string, names ...string) string {
	u, ok := Parse(folder)
	if !ok {
		return filepath.Join(append([]string{folder}, names...)...)
	}
	if u.Path = path.Join("/", u.Path, path.Join(names...)); u.Path == "/" {
		u.Path = ""
	}
	return u.String()
}

// Dir returns the folder that holds path. The top of a bucket holds itself.
func Dir(name string) string {
	u, ok := Parse(name)
	if !ok {
		return filepath.Dir(name)
	}
	u.Path = path.Dir("/" + u.Path)
	return Join(u.String())
}

// Base returns the last name in path.
func Base(name string) string {
	if u, ok := Parse(name); ok {
		return path.Base(u.Host + u.Path)
	}
	return filepath.Base(name)
}

// Within reports whether a path is a folder or lies below it, going by their spelling.
func Within(name, folder string) bool {
	return strings.HasPrefix(filepath.ToSlash(Join(name))+"/", strings.TrimSuffix(filepath.ToSlash(Join(folder)), "/")+"/")
}

// Record names a record that has no key, by its file and its number there.
func Record(path string, number int64) string {
	return Base(path) + ":" + strconv.FormatInt(number, 10)
}
