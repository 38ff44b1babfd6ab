package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tfshard/tfshard/internal/codec/dicom"
)

// Every error about a file's content matches one of these with [errors.Is].
var (
	ErrMalformed   = errors.New("malformed image")
	ErrUnsupported = errors.ErrUnsupported
	ErrTooLarge    = errors.New("image too large")
)

// refusal gives an error one of the kinds above without adding to its message.
type refusal struct {
	kind    error
	message string
}

func (r *refusal) Error() string { return r.message }
func (r *refusal) Unwrap() error { return r.kind }

func refuse(kind error, format string, args ...any) error {
	return &refusal{kind, fmt.Sprintf(format, args...)}
}

// explain rewrites the error of a format's decoder as a message for users, of one of the kinds above.
func explain(format Format, err error) error {
	if err == nil {
		return nil
	}
	if _, done := errors.AsType[*refusal](err); done {
		return err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return refuse(ErrMalformed, "damaged %v: the file is cut short", format)
	}
	if errors.Is(err, dicom.ErrNoImage) {
		return refuse(ErrMalformed, "not an image: %v", err)
	}
	cause := strings.TrimPrefix(err.Error(), strings.ToLower(format.String())+": ")
	cause = strings.Replace(cause, "jpeg: ", "in its JPEG data, ", 1)
	if errors.Is(err, errors.ErrUnsupported) {
		return unsupported(format, cause)
	}
	return refuse(ErrMalformed, "damaged %v: %s", format, cause)
}

func unsupported(format Format, feature string) error {
	remedy := "PNG or baseline JPEG"
	if format == DICOM {
		remedy = "an uncompressed transfer syntax"
	}
	return refuse(ErrUnsupported, "unsupported %v: %s; convert the file to %s", format, feature, remedy)
}

// notAnImage says what a file of no known format seems to be.
func notAnImage(data []byte) error {
	what := "its content is not JPEG, PNG, GIF, BMP, TIFF, WebP, DICOM or PNM"
	switch head := bytes.ToLower(data[:min(len(data), 512)]); {
	case len(data) == 0:
		what = "the file is empty"
	case bytes.HasPrefix(data, []byte("version https://git-lfs")):
		what = "the file is a Git LFS pointer; fetch its content with `git lfs pull`"
	case bytes.Contains(head, []byte("<html")), bytes.Contains(head, []byte("<!doctype html")):
		what = "the file is an HTML page, as a failed download leaves"
	case bytes.HasPrefix(head, []byte("<?xml")), bytes.HasPrefix(head, []byte("{")):
		what = "the file holds XML or JSON"
	}
	return refuse(ErrMalformed, "not an image: %s", what)
}

// survive turns a panic in a library's decoder into an error. Call it with defer.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the decoder failed: %v", cause)
	}
}
