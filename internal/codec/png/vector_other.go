//go:build !(amd64 || arm64) || noasm

package png

type bandSolver struct{}

func (*bandSolver) undo(_, _ []byte, _ int) (plainRows, bool) { return plainRows{}, false }

func subtractVectors(_, _, _, _, _ []byte) (n, cost int) { return 0, 0 }

func bandRows() int { return 32 }
