package check

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"

	"github.com/tfshard/tfshard/internal/codec"
	"github.com/tfshard/tfshard/internal/records/frame"
)

const failedDownload = ", perhaps the error page of a failed download"

// marks are the magic bytes of other kinds of file.
var marks = []struct {
	offset     int
	mark, what string
}{
	{0, "version https://git-lfs", "a Git LFS pointer; fetch the real file with git lfs pull"},
	{0, "/annex/objects/", "a git-annex pointer; fetch the real file with git annex get"},
	{257, "ustar", "a tar archive; unpack it first"},
	{0, "PK\x03\x04", "a zip archive; unpack it first"},
	{0, "PK\x05\x06", "an empty zip archive"},
	{0, "7z\xbc\xaf\x27\x1c", "a 7z archive; unpack it first"},
	{0, "\x28\xb5\x2f\xfd", "compressed with zstd, which TensorFlow does not read; decompress it first"},
	{0, "\xfd7zXZ\x00", "compressed with xz, which TensorFlow does not read; decompress it first"},
	{4, "1AY&SY", "compressed with bzip2, which TensorFlow does not read; decompress it first"},
	{4, "sNaPpY", "a framed snappy stream, which is not TensorFlow's form of snappy; decompress it first"},
	{0, "PAR1", "a Parquet file"},
	{0, "\x93NUMPY", "a NumPy array"},
	{0, "\x89HDF\r\n", "an HDF5 file"},
}

// identify returns an error that says what a file is, if it is something other than damaged records.
func identify(file *io.SectionReader) error {
	what := describe(io.NewSectionReader(file, 0, file.Size()))
	if inner, err := gzip.NewReader(io.NewSectionReader(file, 0, file.Size())); err == nil {
		if what = describe(inner); what != "" {
			what = "gzip around " + what
		}
	} else if what == "" && file.Size() >= frame.Overhead && allZeros(file) {
		what = "all zeros, as a crash or an unfinished copy leaves a file"
	}
	if what == "" {
		return nil
	}
	return otherFile(what)
}

// otherFile is a frame.ErrNotRecords that knows what the file is.
type otherFile string

func (f otherFile) Error() string { return "not a TFRecord file: it is " + string(f) }
func (f otherFile) Unwrap() error { return frame.ErrNotRecords }

func describe(file io.Reader) string {
	head, err := io.ReadAll(io.LimitReader(file, 512))
	if err != nil {
		return "" // The caller reports the reader's own error.
	}
	for _, known := range marks {
		if len(head) > known.offset && bytes.HasPrefix(head[known.offset:], []byte(known.mark)) {
			return known.what
		}
	}
	// JPEG XL's mark is so short that a record's length can look like it.
	if format := codec.Sniff(head); format != codec.Unknown && format != codec.JPEGXL {
		return fmt.Sprintf("an image (%s); make shards of images with tfshard pack", format)
	}
	head = bytes.TrimPrefix(head, []byte("\ufeff"))
	switch kind, _, _ := strings.Cut(http.DetectContentType(head), ";"); {
	case kind == "text/html":
		return "an HTML page" + failedDownload
	case kind == "text/xml":
		return "an XML document" + failedDownload
	case kind == "text/plain" && len(head) >= 8 && utf8.Valid(bytes.TrimRight(head, string(utf8.RuneError))):
		line, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
		return fmt.Sprintf("text that starts %.60q", line)
	}
	return ""
}

func allZeros(file io.Reader) bool {
	for buffer := make([]byte, 4<<10); ; {
		n, err := file.Read(buffer)
		if bytes.Count(buffer[:n], []byte{0}) != n || err != nil {
			return n == 0 && errors.Is(err, io.EOF)
		}
	}
}
