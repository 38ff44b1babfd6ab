package jpeg

import "bytes"

// AppendEmbedded appends a whole file that is made from the JPEG data inside a TIFF or DICOM file. Tables, if there are
// any, are the segments that the container keeps apart. Set rgb if the container says that three components are not
// YCbCr; the data's own markers may still say otherwise.
func AppendEmbedded(dst, tables, data []byte, rgb bool) []byte {
	const start, end, adobeRGB = "\xff\xd8", "\xff\xd9", "\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x00"
	if dst = append(dst, start...); rgb {
		dst = append(dst, adobeRGB...)
	}
	tables = bytes.TrimPrefix(tables[:max(bytes.LastIndex(tables, []byte(end)), 0)], []byte(start))
	return append(append(dst, tables...), bytes.TrimPrefix(data, []byte(start))...)
}

// MaxPixelsPerByte bounds the image that a file can hold: a bit for a block of 64 pixels, doubled for the sparsest sampling.
const MaxPixelsPerByte = 8 * 64 * 2
