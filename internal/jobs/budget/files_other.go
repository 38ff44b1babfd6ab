//go:build !unix

package budget

// Files returns how many files the process may have open. Windows allows millions, so this is our own ceiling.
func Files() int { return 1 << 15 }
