package codec

import (
	"encoding/binary"
	"errors"
	"image"
)

// Decoders that are built on libavif neither turn an image upright nor report damaged pixel data.

// avifOrientation returns EXIF's number for the rotation and mirroring of an AVIF file.
func avifOrientation(file []byte) int {
	quarterTurns, mirror := 0, 0
	if angle := avifProperty(file, "irot"); len(angle) > 0 {
		quarterTurns = int(angle[0] & 3) // Anticlockwise.
	}
	if axis := avifProperty(file, "imir"); len(axis) > 0 {
		mirror = 1 + int(axis[0]&1) // Top with bottom, or left with right.
	}
	return [4][3]int{{1, 4, 2}, {8, 5, 7}, {3, 2, 4}, {6, 7, 5}}[quarterTurns][mirror]
}

// checkAVIF finds damaged pixel data, for which gen2brain/avif returns a transparent image and no error.
func checkAVIF(file []byte, img image.Image) error {
	bounds := img.Bounds()
	if avifProperty(file, "auxC") == nil { // The file has no alpha, so the last pixel tells.
		bounds.Min = bounds.Max.Sub(image.Pt(1, 1))
	}
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			if _, _, _, alpha := img.At(x, y).RGBA(); alpha != 0 {
				return nil
			}
		}
	}
	return errors.New("the pixel data does not decode, or is wholly transparent")
}

// avifProperty returns the content of the first image property that has a name, or nil.
func avifProperty(file []byte, name string) []byte {
	const versionAndFlags = 4
	meta := findBox(file, "meta")
	return findBox(findBox(findBox(meta[min(versionAndFlags, len(meta)):], "iprp"), "ipco"), name)
}

// findBox returns the content of the first box that has a name. Each box starts with its size and its name.
func findBox(boxes []byte, name string) []byte {
	for len(boxes) >= 8 {
		size := binary.BigEndian.Uint32(boxes)
		if size < 8 || uint64(size) > uint64(len(boxes)) {
			break
		} else if hasAt(boxes, 4, name) {
			return boxes[8:size]
		}
		boxes = boxes[size:]
	}
	return nil
}
