//go:build !(amd64 || arm64) || noasm

package cpu

const written = 0

func supported() bool { return false }

func wide() bool { return false }
