// Package samples holds a few images that this project drew, for its examples.
package samples

import (
	"embed"
	"os"
)

//go:embed captchas digits lines scans
var files embed.FS

// Unpack makes a temporary folder for the caller to remove. It has these folders:
//
//	digits    24 lines of digits, each named after what it shows, like 4071_03.png
//	captchas  4 speckled captchas on a transparent ground, named likewise
//	lines     4 lines of text, each with its label in a .txt file
//	scans     3 made-up chest CT scans as DICOM slices, listed with their boxes in slices.csv
func Unpack() (string, error) {
	folder, err := os.MkdirTemp("", "tfshard")
	if err != nil {
		return "", err
	}
	return folder, os.CopyFS(folder, files)
}
