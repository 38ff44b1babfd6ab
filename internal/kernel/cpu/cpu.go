// Package cpu chooses between the vector kernels and their plain Go forms. It
// alone knows which kernels each architecture has.
package cpu

// A Family is a group of kernels, of which an architecture has all or none.
type Family uint

// The families.
const (
	JPEG         Family = 1 << iota // Decoding.
	JPEGEncoding                    // Package jpegenc.
	PNG                             // Filters, inflate and its checksum.
	WebP                            // Lossy and lossless.
	TIFF                            // LZW and the predictor.
	Pixel                           // Package pixel.
	Geometry                        // Resize, warp, shuffle and transpose.
	Bend                            // Perspective and elastic warps.
	Frame                           // Padding.
	Scale                           // Samples to float32.
	Streaming                       // Stores that bypass the cache.
	Tone                            // Brightness, contrast, colour, thresholds and windows.
	Blur                            // Gaussian and median.
	Augment                         // Tables, extremes, smoothing and 16-bit floats.
)

// Vector reports whether the processor can run this build's vector kernels. It is
// false under the noasm build tag. Tests clear it to compare both forms of a kernel.
var Vector = supported()

// Wide reports whether the vector kernels that have a form for AVX-512 use that. Tests clear it to run the AVX2 forms.
var Wide = wide()

// Has reports whether a family's vector kernels are in use.
func Has(f Family) bool { return written&f != 0 && Vector }
