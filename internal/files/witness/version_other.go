//go:build !linux

package witness

import "io/fs"

func localVersion(fs.FileInfo) string { return "" }
