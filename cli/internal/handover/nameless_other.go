//go:build unix && !linux

package handover

import "os"

// namelessFile returns a temporary file that is already removed.
func namelessFile() (*os.File, error) {
	file, err := os.CreateTemp("", "tfshard")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
