package codec

import (
	"cmp"
	"path"
	"strings"
)

// Format is a kind of image file. Those after PNM decode only if a program registers
// a decoder with Go's image package, and are otherwise refused by name.
type Format uint8

// The formats that code refers to.
const (
	Unknown Format = iota
	JPEG
	PNG
	GIF
	BMP
	TIFF
	WebP
	DICOM
	PNM
	Registered // Any that only its registered decoder recognises.
	JPEGXL
	AVIF
)

// A signature reports whether a file that starts with head has some format.
type signature func(head []byte) bool

// formats is indexed by Format. The first signature that matches decides.
var formats = []struct {
	name       string
	extensions string // The usual one first.
	matches    signature
}{
	Unknown:    {"unknown", "", startsWith()},
	JPEG:       {"JPEG", ".jpg .jpeg .jpe .jfif", startsWith("\xff\xd8\xff")},
	PNG:        {"PNG", ".png .apng", startsWith("\x89PNG")},
	GIF:        {"GIF", ".gif", startsWith("GIF87a", "GIF89a")},
	BMP:        {"BMP", ".bmp", isBMP},
	TIFF:       {"TIFF", ".tif .tiff", isTIFF},
	WebP:       {"WebP", ".webp", isWebP},
	DICOM:      {"DICOM", ".dcm .dicom", isDICOM},
	PNM:        {"PNM", ".pnm .pbm .pgm .ppm", matchesText(`P[1-6]` + pnmGap + `(\d+` + pnmGap + `\d+[\s#]|#[^\r\n]*$)`)},
	Registered: {"registered-format", "", startsWith()},
	JPEGXL:     {"JPEG XL", ".jxl", startsWith("\xff\x0a", "\x00\x00\x00\x0cJXL ")},
	AVIF:       {"AVIF", ".avif .avifs", hasBrand("avif", "avis")},

	{"HEIC", ".heic .heif .hif", hasBrand("heic", "heix", "mif1", "msf1")},
	{"JPEG 2000", ".jp2 .j2k .j2c .jpc .jpf .jpx .jph .jpm", startsWith("\x00\x00\x00\x0cjP  ", "\xff\x4f\xff\x51")},
	{"JPEG XR", ".jxr .wdp .hdp", startsWith("II\xbc\x01")},
	{"JPEG-LS", ".jls", startsWith()},
	{"PAM", ".pam", matchesText(`P7\s+(#.*\s+)*(WIDTH|HEIGHT) `)},
	{"PFM", ".pfm", matchesText(`P[Ff]\s+\d+\s+\d+\s`)},
	{"Photoshop", ".psd .psb", startsWith("8BPS\x00\x01", "8BPS\x00\x02")},
	{"GIMP", ".xcf", startsWith("gimp xcf file\x00", "gimp xcf v0")},
	{"OpenEXR", ".exr", startsWith("\x76\x2f\x31\x01")},
	{"Radiance HDR", ".hdr .rgbe", startsWith("#?RADIANCE", "#?RGBE")},
	{"QOI", ".qoi", startsWith("qoif\x00\x00")},
	{"BMP with no file header", ".dib", matchesText(`[\x28\x6c\x7c]\x00{3}(?s:.{1,2})\x00\x00(?s:.{1,4})\x01\x00[\x01\x04\x08\x10\x18\x20]\x00`)},
	{"DirectDraw", ".dds", startsWith("DDS \x7c\x00\x00\x00")},
	{"SGI", ".sgi", startsWith("\x01\xda\x00\x01\x00", "\x01\xda\x01\x01\x00", "\x01\xda\x00\x02\x00", "\x01\xda\x01\x02\x00")},
	{"Sun raster", ".ras", startsWith("\x59\xa6\x6a\x95")},
	{"X bitmap", ".xbm .xpm", matchesText(`/\* XPM \*/|#define \w+_width \d+\s+#define \w+_height `)},
	{"Blizzard texture", ".blp", matchesText(`BLP[12][\x00\x01]\x00{3}`)},
	{"IFUNC IM", ".im", matchesText(`Image type: .+ image\r\n`)},
	{"Microsoft Paint 1 or 2", ".msp", isMSP},
	{"Palm bitmap", ".palm", startsWith()},
	{"ICO", ".ico .cur", isIcon},
	{"Apple icon", ".icns", startsWith("icns\x00")},
	{"PCX", ".pcx .dcx", isPCX},
	{"TGA", ".tga", isTGA},
	{"SVG", ".svg .svgz", matchesText(`(?s)\x{feff}?(\s|<\?.*?\?>|<!--.*?-->)*<(!DOCTYPE )?svg[\s>]`)},
	{"vector drawing", ".eps .wmf .emf", matchesText(`%!PS-Adobe-\S+ EPSF`)},
	{"camera raw", ".dng .cr2 .cr3 .crw .nef .nrw .arw .sr2 .srf .orf .raf .rw2 .rwl .pef .srw .x3f .3fr .iiq .mrw", isCameraRaw},
	{"FITS", ".fits", startsWith("SIMPLE  =     ")},
	{"NIfTI", ".nii .nii.gz", isNIfTI},
	{"NRRD", ".nrrd .nhdr", startsWith("NRRD000")},
	{"MetaImage", ".mha .mhd", startsWith("ObjectType = Image")},
	{"MGH", ".mgh .mgz", startsWith()},
	{"microscope image", ".czi .nd2 .lif .mrxs .mrc", startsWith("ZISRAWFILE\x00", "\xda\xce\xbe\x0a")},
}

// String returns the format's name, such as "JPEG".
func (f Format) String() string { return formats[f].name }

// Extension returns the format's usual extension, such as ".jpg". That of
// Unknown and Registered is ".bin".
func (f Format) Extension() string {
	usual, _, _ := strings.Cut(formats[f].extensions, " ")
	return cmp.Or(usual, ".bin")
}

// Refusal returns the error that names a recognised format with no decoder here, and nil for any other.
func (f Format) Refusal() error {
	if f <= Registered {
		return nil
	}
	return unsupported(f, "there is no decoder for this format")
}

var byExtension = func() map[string]Format {
	found := map[string]Format{}
	for i, format := range formats {
		for extension := range strings.FieldsSeq(format.extensions) {
			found[extension] = Format(i)
		}
	}
	return found
}()

// ByName returns the format that a file's extension stands for, in any letter case, or Unknown.
func ByName(name string) Format {
	extension := strings.ToLower(path.Ext(name))
	if extension == ".gz" {
		extension = strings.ToLower(path.Ext(name[:len(name)-len(extension)])) + extension
	}
	return byExtension[extension]
}

// HasImageExtension reports whether name is that of a picture, decodable or not.
func HasImageExtension(name string) bool { return ByName(name) != Unknown }

// SniffLen is how many bytes [Sniff] looks at.
const SniffLen = 512

// Sniff returns the format of the file that starts with head, or Unknown.
func Sniff(head []byte) Format {
	head = head[:min(len(head), SniffLen)]
	for i := range formats {
		if formats[i].matches(head) {
			return Format(i)
		}
	}
	if isRegistered(head) {
		return Registered
	}
	return Unknown
}
