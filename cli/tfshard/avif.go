//go:build nodynamic || cgo

package main

// Without the tag nodynamic, this decoder needs the system's C library. So a build
// with neither that tag nor cgo leaves it out, and stays a static binary.
// When you update it, check avif-notices.txt against what its lib/Makefile.decode links.
import _ "github.com/gen2brain/avif"
