package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"

	"golang.org/x/image/webp"
)

// webpFile holds the chunks of a still image or of an animation's first frame.
// Each includes its 8-byte header.
type webpFile struct {
	canvas       image.Point // Zero if the file does not state it.
	offset       image.Point // Of the frame on the canvas.
	alpha, frame []byte
	exif         []byte // Without a header.
}

func parseWebP(data []byte) (webpFile, error) {
	var f webpFile
	end := 8 + uint64(binary.LittleEndian.Uint32(data[4:]))
	if end > uint64(len(data)) || end < 12 {
		return f, io.ErrUnexpectedEOF
	}
	for rest := data[12:end]; len(rest) >= 8; {
		size := 8 + uint64(binary.LittleEndian.Uint32(rest[4:]))
		if size > uint64(len(rest)) {
			return f, io.ErrUnexpectedEOF
		}
		chunk, body := rest[:size], rest[8:size]
		switch name := string(chunk[:4]); {
		case name == "VP8X" && len(body) >= 10:
			f.canvas = image.Pt(uint24(body[4:])+1, uint24(body[7:])+1)
		case name == "EXIF":
			f.exif = body
		case f.frame != nil:
		case name == "ANMF" && len(body) >= 16:
			f.offset = image.Pt(2*uint24(body), 2*uint24(body[3:]))
			size = 8 + 16 // The frame's own chunks follow.
		case name == "ALPH":
			f.alpha = chunk
		case name == "VP8 ", name == "VP8L":
			f.frame = chunk
		}
		rest = rest[min(size+size&1, uint64(len(rest))):]
	}
	if f.frame == nil {
		return f, errors.New("there is no image in the file")
	}
	return f, nil
}

func uint24(b []byte) int { return int(b[0]) | int(b[1])<<8 | int(b[2])<<16 }

// webpOf returns a file of the given chunks. The library reads no animations,
// so it is given the first frame as a file of its own.
func webpOf(chunks ...[]byte) io.Reader {
	parts, size := []io.Reader{nil}, 4
	for _, chunk := range chunks {
		parts = append(parts, bytes.NewReader(chunk), bytes.NewReader(make([]byte, len(chunk)&1)))
		size += len(chunk) + len(chunk)&1
	}
	parts[0] = bytes.NewReader(append(binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(size)), "WEBP"...))
	return io.MultiReader(parts...)
}

// layout returns the size of the canvas and the frame's place on it.
func (f webpFile) layout() (canvas image.Point, frame image.Rectangle, err error) {
	config, err := webp.DecodeConfig(webpOf(f.frame))
	if err != nil {
		return canvas, frame, err
	}
	frame = image.Rect(0, 0, config.Width, config.Height).Add(f.offset)
	if canvas = f.canvas; canvas == (image.Point{}) {
		canvas = frame.Max
	}
	if !frame.In(image.Rectangle{Max: canvas}) {
		err = errors.New("the frame lies outside the canvas")
	}
	return canvas, frame, err
}

func webpHeader(data []byte) (Header, error) {
	f, err := parseWebP(data)
	if err != nil {
		return Header{}, err
	}
	canvas, _, err := f.layout()
	return Header{Width: canvas.X, Height: canvas.Y, Orientation: exifOrientation(f.exif)}, err
}

// decodeWebP decodes the first frame, which may cover only a part of the canvas.
func decodeWebP(data []byte) (image.Image, error) {
	f, err := parseWebP(data)
	if err != nil {
		return nil, err
	}
	_, place, err := f.layout()
	if err != nil {
		return nil, err
	}
	file := webpOf(f.frame)
	if f.alpha != nil && hasAt(f.frame, 0, "VP8 ") {
		const hasAlpha = 0x10
		w, h := place.Dx()-1, place.Dy()-1
		extended := append([]byte("VP8X\x0a\x00\x00\x00"), hasAlpha, 0, 0, 0, byte(w), byte(w>>8), 0, byte(h), byte(h>>8), 0)
		file = webpOf(extended, f.alpha, f.frame)
	}
	img, err := webp.Decode(file)
	if err != nil {
		return nil, err
	}
	var frame *image.NRGBA
	switch img := img.(type) {
	case *image.YCbCr:
		frame = videoToRGBA(&image.NYCbCrA{YCbCr: *img})
	case *image.NYCbCrA:
		frame = videoToRGBA(img)
	default:
		frame = img.(*image.NRGBA)
	}
	frame.Rect = place
	return frame, nil
}

// videoToRGBA converts the colours of lossy WebP as libwebp does. They are
// BT.601 with black at 16, where [image.YCbCr] assumes JPEG's full range.
func videoToRGBA(src *image.NYCbCrA) *image.NRGBA {
	dst := image.NewNRGBA(src.Rect)
	width, level := src.Rect.Dx(), func(v int32) uint8 { return uint8(min(max(v>>6, 0), 255)) }
	blues, reds := make([]int32, width+1), make([]int32, width+1)
	for y := range src.Rect.Dy() {
		upsample(blues, src.Cb, &src.YCbCr, y)
		upsample(reds, src.Cr, &src.YCbCr, y)
		row := dst.Pix[y*dst.Stride:]
		for x, luma := range src.Y[y*src.YStride:][:width] {
			gray, cb, cr := int32(luma)*19077>>8, blues[x], reds[x]
			p := row[4*x : 4*x+4]
			p[0] = level(gray + cr*26149>>8 - 14234)
			p[1] = level(gray - cb*6419>>8 - cr*13320>>8 + 8708)
			p[2] = level(gray + cb*33050>>8 - 17685)
			if p[3] = 255; src.A != nil {
				p[3] = src.A[y*src.AStride+x]
			}
		}
	}
	return dst
}

// upsample sets dst to row y of a chroma plane at full size. Each way, the
// nearer sample weighs three times as much as the farther.
func upsample(dst []int32, plane []uint8, img *image.YCbCr, y int) {
	last := img.Rect.Size().Sub(image.Pt(1, 1)).Div(2)
	near, far := plane[y/2*img.CStride:], plane[min(max(y/2+2*(y&1)-1, 0), last.Y)*img.CStride:]
	blend := func(i int) int32 { return 3*int32(near[i]) + int32(far[i]) }
	left, middle := blend(0), blend(0)
	for i := range last.X + 1 {
		right := blend(min(i+1, last.X))
		dst[2*i], dst[2*i+1] = (3*middle+left+8)>>4, (3*middle+right+8)>>4
		left, middle = middle, right
	}
}
