// Package samples holds a few images that this project drew, for its examples.
package samples

import (
	"embed"
	"os"
)

//go:embed digits
var files embed.FS

// Unpack makes a temporary folder for the caller to remove. Its folder "digits"
// has 24 lines of digits, each named after what it shows, like 4071_03.png.
func Unpack() (string, error) {
	folder, err := os.MkdirTemp("", "tfshard")
	if err != nil {
		return "", err
	}
	return folder, os.CopyFS(folder, files)
}
