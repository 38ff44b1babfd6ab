package codec

import (
	"bytes"
	"encoding/binary"
	"path"
	"slices"
	"strings"
)

// Format is a kind of image file.
type Format uint8

// The formats that are recognised. HEIC, AVIF and JPEG XL are not decoded.
const (
	Unknown Format = iota
	JPEG
	PNG
	GIF
	BMP
	TIFF
	WebP
	DICOM
	HEIC
	AVIF
	JPEGXL
)

var formats = [...]struct {
	name       string
	extensions []string // The usual one first.
}{
	Unknown: {"unknown", []string{".bin"}},
	JPEG:    {"JPEG", []string{".jpg", ".jpeg", ".jpe", ".jfif"}},
	PNG:     {"PNG", []string{".png", ".apng"}},
	GIF:     {"GIF", []string{".gif"}},
	BMP:     {"BMP", []string{".bmp"}},
	TIFF:    {"TIFF", []string{".tif", ".tiff"}},
	WebP:    {"WebP", []string{".webp"}},
	DICOM:   {"DICOM", []string{".dcm", ".dicom"}},
	HEIC:    {"HEIC", []string{".heic", ".heif"}},
	AVIF:    {"AVIF", []string{".avif"}},
	JPEGXL:  {"JPEG XL", []string{".jxl"}},
}

// String returns the format's name, such as "JPEG".
func (f Format) String() string { return formats[f].name }

// Extension returns the format's usual extension, such as ".jpg". That of
// Unknown is ".bin".
func (f Format) Extension() string { return formats[f].extensions[0] }

// HasImageExtension reports whether name ends, in any case, as the files of a
// recognised format do.
func HasImageExtension(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	for _, format := range formats[Unknown+1:] {
		if slices.Contains(format.extensions, extension) {
			return true
		}
	}
	return false
}

// SniffLen is how many bytes [Sniff] needs. DICOM's mark comes latest.
const SniffLen = 132

// Sniff returns the format of the file that starts with head, or Unknown.
func Sniff(head []byte) Format {
	switch {
	case hasAt(head, 0, "\xff\xd8\xff"):
		return JPEG
	case hasAt(head, 0, "\x89PNG"):
		return PNG
	case hasAt(head, 0, "GIF87a"), hasAt(head, 0, "GIF89a"):
		return GIF
	case hasAt(head, 0, "RIFF") && hasAt(head, 8, "WEBP"):
		return WebP
	case hasAt(head, 128, "DICM"): // Before TIFF, since DICOM's preamble may be a TIFF header.
		return DICOM
	case hasAt(head, 0, "II*\x00"), hasAt(head, 0, "MM\x00*"), isBigTIFF(head):
		return TIFF
	case isBMP(head):
		return BMP
	case hasAt(head, 0, "\xff\x0a"), hasAt(head, 0, "\x00\x00\x00\x0cJXL "):
		return JPEGXL
	case hasAt(head, 4, "ftyp"):
		return sniffBrands(head)
	}
	return Unknown
}

func hasAt(data []byte, offset int, mark string) bool {
	return len(data) >= offset+len(mark) && string(data[offset:offset+len(mark)]) == mark
}

func isBigTIFF(head []byte) bool { return hasAt(head, 0, "II+\x00") || hasAt(head, 0, "MM\x00+") }

// isBMP also checks the size of the second header, since text may start "BM".
func isBMP(head []byte) bool {
	return hasAt(head, 0, "BM") && len(head) >= 18 &&
		slices.Contains([]uint32{12, 16, 40, 52, 56, 64, 108, 124}, binary.LittleEndian.Uint32(head[14:]))
}

// sniffBrands tells the images among ISO media files, such as MP4, by the
// brands in their first box.
func sniffBrands(head []byte) Format {
	box := head[:min(uint32(min(len(head), SniffLen)), binary.BigEndian.Uint32(head))]
	has := func(brand string) bool { return bytes.Contains(box, []byte(brand)) }
	switch {
	case has("avif"), has("avis"):
		return AVIF
	case has("heic"), has("heix"), has("mif1"), has("msf1"):
		return HEIC
	}
	return Unknown
}
