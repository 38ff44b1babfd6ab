package tiff

import (
	"bytes"
	"compress/lzw"
	"errors"
	"image"
	"io"
	"math"
	"math/bits"

	"github.com/klauspost/compress/zstd"

	"github.com/tfshard/tfshard/internal/codec/inflate"
	"github.com/tfshard/tfshard/internal/codec/jpeg"
	"github.com/tfshard/tfshard/internal/codec/packbits"
	"github.com/tfshard/tfshard/internal/codec/unread"
	"github.com/tfshard/tfshard/internal/codec/webp"
	"github.com/tfshard/tfshard/internal/kernel/pixel"
)

// The values of tagCompression that are read.
const (
	uncompressed = 1
	faxRuns      = 2
	group3Fax    = 3
	group4Fax    = 4
	lzwCoded     = 5
	jpegCoded    = 7
	deflated     = 8
	faxRunWords  = 32771
	packed       = 32773
	oldDeflated  = 32946
	zstdCoded    = 50000
	webpCoded    = 50001
)

const unbounded = math.MaxFloat32

var compressions = map[int]struct {
	name     string
	ratio    float64 // The most bytes that one byte expands to, or 0 if the compression is not read.
	predicts bool    // tagPredictor applies, as in libtiff.
}{
	uncompressed: {ratio: 1},
	faxRuns:      {ratio: unbounded},
	faxRunWords:  {ratio: unbounded},
	group3Fax:    {ratio: unbounded},
	group4Fax:    {ratio: unbounded},
	packed:       {ratio: packbits.MaxRatio},
	lzwCoded:     {ratio: 4096 * 8 / 12, predicts: true},
	deflated:     {ratio: inflate.MaxRatio, predicts: true},
	oldDeflated:  {ratio: inflate.MaxRatio, predicts: true},
	zstdCoded:    {ratio: 1 << 15, predicts: true},
	jpegCoded:    {name: "JPEG", ratio: 3 * jpeg.MaxPixelsPerByte},
	webpCoded:    {name: "WebP", ratio: unbounded},

	6: {name: "old-style JPEG"}, 32766: {name: "NeXT"}, 32809: {name: "ThunderScan"}, 32909: {name: "PixarLog"},
	33003: {name: "JPEG 2000"}, 33005: {name: "JPEG 2000"}, 34712: {name: "JPEG 2000"}, 34661: {name: "JBIG"},
	34676: {name: "SGILog"}, 34677: {name: "SGILog"}, 34887: {name: "LERC"}, 34925: {name: "LZMA"}, 34933: {name: "PNG"},
	50002: {name: "JPEG XL"}, 52546: {name: "JPEG XL"},
}

func (p *Page) isFax() bool {
	return faxRuns <= p.compression && p.compression <= group4Fax || p.compression == faxRunWords
}

// canStopEarly reports whether the first rows of a chunk can be had alone. Deflate and Zstandard end with a checksum.
func (p *Page) canStopEarly() bool {
	return p.compression == lzwCoded || p.compression == packed || p.compression == jpegCoded || p.isFax()
}

// An expander undoes the compression of chunks. Its larger decoders are made on first use.
type expander struct {
	fax     faxDecoder
	lzw     *lzwTable
	inflate *inflate.Stream
	zstd    *zstd.Decoder
	jpeg    *jpeg.Decoder
	webp    *webp.Decoder

	input, output []byte
}

func made[T any](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}

var errShortChunk = errors.New("a strip or tile ends before its last row")

// expand returns the bytes of chunk i, which has the given rows and size, and perhaps more bytes.
func (e *expander) expand(p *Page, i, rows, size int) (chunk []byte, err error) {
	chunk = p.file[p.offsets.at(i):]
	if p.lengths.count() > 0 { // Old writers leave them out.
		chunk = chunk[:p.lengths.at(i)]
	}
	if p.offsets.at(i) == 0 {
		return nil, unread.Feature("a sparse file, which leaves out some strips or tiles")
	}
	if p.reversed && p.compression != jpegCoded {
		e.input = pixel.Resize(e.input, len(chunk))
		for j, b := range chunk {
			e.input[j] = bits.Reverse8(b)
		}
		chunk = e.input
	}
	if !mayHold(p, chunk, rows, size) {
		return nil, errShortChunk
	}
	if p.compression != uncompressed {
		room := size
		if p.compression == zstdCoded { // It expands only as a whole, and the last strip may be padded to full height.
			room = min(ceilDiv(size, rows)*p.chunk.Y, zstdBound(chunk))
		}
		e.output = pixel.Resize(e.output, lzwPrefix+room+max(lzwSlack, inflate.Slack))
		chunk, err = e.decompress(p, chunk, rows, e.output[:size])
	}
	if err == nil && len(chunk) < size || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errShortChunk
	}
	return chunk, err
}

// mayHold reports whether a chunk could expand to the given rows and size.
func mayHold(p *Page, chunk []byte, rows, size int) bool {
	switch p.compression {
	case zstdCoded:
		return size <= zstdBound(chunk)
	case webpCoded:
		if len(chunk) < 12 {
			return false
		}
		f, err := webp.Parse(chunk)
		return err == nil && f.Size == image.Pt(p.chunk.X, rows)
	}
	return float64(size) <= float64(len(chunk))*compressions[p.compression].ratio
}

// zstdBound returns the most bytes that a frame expands to, by counting its blocks (RFC 8878, section 3.1.1.2).
func zstdBound(frame []byte) (bound int) {
	const repeated, largestBlock = 1, 128 << 10
	var h zstd.Header
	if h.Decode(frame) != nil {
		return 0
	}
	for at, last := h.HeaderSize, false; !last && at+3 <= len(frame); bound += largestBlock {
		head := int(frame[at]) | int(frame[at+1])<<8 | int(frame[at+2])<<16
		size := head >> 3
		if head>>1&3 == repeated {
			size = 1
		}
		at, last = at+3+size, head&1 != 0
	}
	return bound
}

// decompress returns as many bytes as dst has, or all that there are. The capacity of dst is free to use.
func (e *expander) decompress(p *Page, src []byte, rows int, dst []byte) ([]byte, error) {
	switch p.compression {
	case packed:
		return dst[:packbits.Expand(dst, src)], nil
	case lzwCoded:
		if len(src) >= 2 && src[0] == 0 && src[1]&1 != 0 { // Before TIFF 6, the low bit of a code came first.
			return readAll(dst, lzw.NewReader(bytes.NewReader(src), lzw.LSB, 8))
		}
		buffer := dst[:lzwPrefix+len(dst)+lzwSlack]
		return buffer[lzwPrefix:], made(&e.lzw).expand(buffer, src)
	case deflated, oldDeflated:
		made(&e.inflate).Reset(src)
		n, err := e.inflate.Fill(dst[:len(dst)+1+inflate.Slack], 0)
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return dst[:n], err
	case zstdCoded:
		return e.readZstd(dst, src)
	case jpegCoded:
		return dst, e.readJPEG(p, dst, src, image.Pt(p.chunk.X, rows))
	case webpCoded:
		return dst, e.readWebP(p, dst, src, image.Pt(p.chunk.X, rows))
	}
	return dst, e.fax.expand(p, dst, src)
}

func readAll(dst []byte, r io.Reader) ([]byte, error) {
	n, err := io.ReadFull(r, dst)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return dst[:n], err
}

func (e *expander) readZstd(dst, src []byte) (_ []byte, err error) {
	if e.zstd == nil {
		// With this limit, no size that a frame claims is allocated.
		if e.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
			return nil, err
		}
	}
	return e.zstd.DecodeAll(src, dst[:0])
}

func (e *expander) readJPEG(p *Page, dst, src []byte, size image.Point) error {
	channels := p.chunkChannels()
	e.input = jpeg.AppendEmbedded(e.input[:0], p.field(tagJPEGTables).values, src, p.number(tagPhotometric, 0) != lumaChroma)
	h, err := jpeg.ReadHeader(e.input)
	if err != nil {
		return err
	}
	if h.Gray != (channels == 1) || h.Width < size.X || h.Height < size.Y {
		return errors.New("the JPEG of a strip or tile has the wrong size or channels")
	}
	return made(&e.jpeg).Decode(&jpeg.Job{Data: e.input, Crop: image.Rectangle{Max: size}, Gray: h.Gray, Pix: dst, Stride: size.X * channels})
}

func (e *expander) readWebP(p *Page, dst, src []byte, size image.Point) error {
	img, err := made(&e.webp).Decode(src, image.Rectangle{Max: size})
	for y := 0; err == nil && y < size.Y; y++ {
		for x, row := 0, img.Row(y); x < size.X; x, dst = x+1, dst[p.Channels:] {
			dst[p.Channels-1] = 255
			copy(dst[:p.Channels], row[x*img.Channels:][:img.Channels])
		}
	}
	return err
}
