// Package jpeg decodes JPEG files, doing only the work that a crop needs.
//
// At full size the pixels equal those of libjpeg-turbo, and so of Pillow. Each
// stage has a file:
//
//	segments ─► unstuff ─┬► entries ─► rows ─────────┬► idct ─► upsample ─► color
//	                     ├► index ─► rows or sparse ─┤
//	                     └► progressive ─► store ────┘
//
// Huffman codes are the bottleneck, since each must be read before the next can
// be found. Entry points remove that: each says where an MCU starts, and with
// which DC coefficients, so the rows of a crop are read alone and several at a
// time. A caller may keep an image's entry points. Without them, the index
// first finds where blocks start: it skips several codes a step, at several
// places in the scan at once, and is all that checking a file takes.
//
// A file is cut short unless it holds every bit of every coefficient and an
// end-of-image marker. Stray bytes before a marker, and anything after the end,
// are ignored. Damage below a crop of a sequential file goes unseen.
package jpeg

import (
	"fmt"
	"image"
)

// A Header describes a file as it is stored, before any EXIF orientation.
type Header struct {
	Width, Height     int
	Gray, Progressive bool
	Exif              []byte // The TIFF structure inside APP1, aliasing the data, or nil.
	XMP               []byte // The packet inside another APP1, likewise.
}

// ReadHeader reads as far as the first scan. It does not allocate.
func ReadHeader(data []byte) (Header, error) {
	var f file
	if err := f.open(data); err != nil {
		return Header{}, err
	}
	return Header{f.size.X, f.size.Y, f.count == 1, f.progressive, f.exif, f.xmp}, nil
}

// A Job asks for a part of one image.
type Job struct {
	Data []byte

	// Shrink is 1, 2, 4 or 8: the image is decoded at its size over Shrink,
	// rounded up. Zero means 1.
	Shrink int
	// Crop is in pixels of the shrunk image. The result equals that part of a
	// whole decode. Zero means all.
	Crop image.Rectangle
	// Gray asks for one channel instead of R, G and B. It needs [Header.Gray].
	Gray bool

	// Pix receives the crop, in rows Stride bytes apart. If it is nil, the job
	// only proves that the whole image decodes.
	Pix    []byte
	Stride int

	// Entries are the image's entry points, if the caller has them. They save
	// time and change nothing else. Any that are not this image's are ignored.
	Entries []byte
	// Record, if set, receives the image's entry points in place of its content, where
	// Entries are lacking. It is left empty for a small, damaged or progressive file.
	Record *[]byte
}

// A Decoder decodes images on one goroutine. The zero value is ready. It keeps
// its memory between calls, and stops allocating once it has met its largest
// image. Its tables take two thirds of a megabyte, and it must not be copied after use.
type Decoder struct {
	file     file
	codes    codeSet
	stream   stream
	index    index
	entries  entryTable
	rows     rowReader
	sparse   sparseReader
	store    store
	renderer renderer
}

// Decode does a job. Its error matches [io.ErrUnexpectedEOF] for a file cut
// short, and [errors.ErrUnsupported] for a valid form that is not read.
func (d *Decoder) Decode(job *Job) error {
	defer func() { d.file, d.stream.source = file{}, nil }() // Let go of the caller's memory.
	if job.Record != nil {
		*job.Record = (*job.Record)[:0]
	}
	f := &d.file
	if err := f.open(job.Data); err != nil {
		return err
	}
	if err := f.checkClaimedSize(); err != nil {
		return err
	}
	w, err := newWindow(&f.frame, job)
	if err != nil {
		return err
	}
	var source blockSource
	if f.progressive || f.scan.count < f.count {
		source, err = &d.store, d.store.readScans(f, &d.codes, &d.stream, &w)
	} else if source, err = d.enterOnlyScan(job, &w); err == nil && w.mcus.Max.Y == f.mcus.Y {
		err = d.finishOnlyScan()
	}
	if err == nil && job.Pix != nil {
		d.renderer.render(job, &f.frame, &w, source)
	}
	return err
}

// checkOutput reports a job whose memory does not suit its crop.
func (j *Job) checkOutput(size image.Point) error {
	row := size.X * j.channels()
	if j.Stride < row || len(j.Pix) < row || (len(j.Pix)-row)/j.Stride < size.Y-1 {
		return fmt.Errorf("jpeg: %d bytes in rows of %d cannot hold %dx%d pixels", len(j.Pix), j.Stride, size.X, size.Y)
	}
	return nil
}

func (j *Job) channels() int {
	if j.Gray {
		return 1
	}
	return 3
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
