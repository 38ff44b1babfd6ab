//go:build !unix

package handles

// fileLimit is a choice: Windows allows a process millions of handles.
func fileLimit() int { return 1 << 15 }
