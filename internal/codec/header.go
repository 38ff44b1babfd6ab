package codec

import (
	"errors"
	"image"

	"github.com/tfshard/tfshard/internal/codec/png"
	"github.com/tfshard/tfshard/internal/codec/webp"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// Header is what a file says of its image, before any pixel is decoded.
type Header struct {
	Format        Format
	Width, Height int  // Of the upright image.
	Orientation   int  // EXIF's number, from 1 (stored upright) to 8.
	Frames        int  // The slices of a DICOM volume. Any other file has 1.
	Gray          bool // The file holds no colour.
	Deep          bool // [Job.Deep] gives samples of more than 8 bits.
	Measured      bool // The samples are values, which only a window makes shades of.
	Shrinkable    bool // [Job.Shrink] may be above 1.

	// Window is a Measured file's own, with a Width of 0 if it has none. Its Invert
	// is set either way, and holds for any window applied to a Deep decode.
	Window pixel.Window

	channels  int  // Of a TIFF file, which may have any number.
	onlyBands bool // They are not those of a picture, so the file needs [Job.Bands].
	inScans   bool // It is a progressive JPEG file, all of whose coefficients are held until the last scan.
}

// Memory estimates the bytes that it takes to decode one frame, and to hold two copies of a part of it.
func (h *Header) Memory(part image.Point) int64 {
	stored, decoded := max(h.channels, 4), max(h.channels, 3) // Bytes a pixel.
	if h.Gray {
		stored, decoded = 1, 1
	}
	if h.Deep {
		stored, decoded = 2*stored, 4*decoded
	}
	if h.inScans {
		stored = 2 * decoded
	} else if h.Format == JPEG {
		stored = 0
	}
	const most = 1 << 40 // A header may claim any size, and sums of these must not overflow.
	return int64(min(float64(h.Width)*float64(h.Height)*float64(stored)+2*float64(part.X)*float64(part.Y)*float64(decoded), most))
}

// ReadHeader reads the header of an image file. It does not allocate for JPEG and PNG.
func ReadHeader(data []byte) (Header, error) {
	format := Sniff(data)
	if format == Unknown {
		return Header{}, notAnImage(data)
	}
	h, err := readStoredHeader(format, data)
	if err == nil && (h.Width <= 0 || h.Height <= 0) {
		err = errors.New("the image has no pixels")
	}
	if err != nil {
		return Header{Format: format}, explain(format, err)
	}
	h.Format, h.Orientation, h.Frames = format, max(h.Orientation, 1), max(h.Frames, 1)
	if turns[h.Orientation].transpose {
		h.Width, h.Height = h.Height, h.Width
	}
	return h, nil
}

// readStoredHeader gives the size as it is stored, and may leave Orientation 0.
func readStoredHeader(format Format, data []byte) (_ Header, err error) {
	defer survive(&err)
	switch format {
	case JPEG:
		return jpegHeader(data)
	case PNG:
		return pngHeader(data)
	case GIF:
		return gifHeader(data)
	case BMP:
		return bmpHeader(data)
	case TIFF:
		return tiffHeader(data)
	case WebP:
		return webpHeader(data)
	case DICOM:
		return dicomHeader(data)
	case PNM:
		return pnmHeader(data)
	}
	return registeredHeader(format, data)
}

func pngHeader(data []byte) (Header, error) {
	h, err := png.ReadHeader(data)
	return Header{Width: h.Width, Height: h.Height, Orientation: orientation(h.Exif, h.XMP), Gray: h.Gray(), Deep: h.Depth == 16}, err
}

func webpHeader(data []byte) (Header, error) {
	f, err := webp.Parse(data)
	return Header{Width: f.Size.X, Height: f.Size.Y, Orientation: orientation(f.Exif, f.XMP)}, err
}

// Shrunk returns the size of the upright image when it is decoded with
// [Job.Shrink], and where its grid lies: shrunk pixel p covers the square of
// upright pixels that starts at origin + p·shrink. The origin is negative along
// a mirrored axis whose last stored square is partial.
func (h Header) Shrunk(shrink int) (size, origin image.Point) {
	shrink = max(shrink, 1)
	size = image.Pt((h.Width+shrink-1)/shrink, (h.Height+shrink-1)/shrink)
	if turns[h.Orientation].mirrorX {
		origin.X = h.Width - size.X*shrink
	}
	if turns[h.Orientation].mirrorY {
		origin.Y = h.Height - size.Y*shrink
	}
	return size, origin
}
