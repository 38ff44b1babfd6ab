//go:build !unix

package budget

// Files is a choice: Windows allows a process millions of handles.
func Files() int { return 1 << 15 }
