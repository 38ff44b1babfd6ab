//go:build !linux

package fileio

import "github.com/tfshard/tfshard/store"

// Cached reports whether the system is known to hold a byte of a file in memory.
func Cached(store.File, int64) bool { return false }
