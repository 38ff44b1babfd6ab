//go:build !linux

package outfile

import "os"

func startWriteback(*os.File, int64, int64) {}

const canSyncAll = false

func syncAll(string) error { return nil }
