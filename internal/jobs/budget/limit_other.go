//go:build !linux

package budget

func findLimit() int64 { return usualLimit }
