package testenv

import (
	"runtime/debug"
	"slices"
	"testing"
)

// Heavy skips a test under -short, and under the race detector, which takes ten times the time and memory.
func Heavy(t testing.TB) {
	t.Helper()
	build, known := debug.ReadBuildInfo()
	if testing.Short() || known && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("too heavy for -short and -race")
	}
}

// Huge skips a test that takes gigabytes or minutes, unless TFSHARD_HUGE is set.
func Huge(t testing.TB) {
	t.Helper()
	folder(t, "TFSHARD_HUGE")
}
