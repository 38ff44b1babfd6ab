//go:build !(amd64 || arm64) || noasm

package inflate

func (*Stream) decodeCommonSymbols(_ []byte, n, _ int) int { return n }

func sumVectors([]byte) (n int, plain, weighted uint32) { return 0, 0, 0 }
