package store

import "path/filepath"

// Join makes a path from a folder and the names below it, which may hold slashes.
func Join(folder string, names ...string) string {
	return filepath.Join(append([]string{folder}, names...)...)
}

// Dir returns the folder that holds path.
func Dir(path string) string { return filepath.Dir(path) }

// Base returns the last name in path.
func Base(path string) string { return filepath.Base(path) }
