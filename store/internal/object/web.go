package object

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/network"
)

var errReadOnly = errors.New("a web server can only be read: write to a folder, to s3:// or to gs://")

type unlistable struct{}

func (unlistable) Error() string {
	return "a web server does not list its files: name a data set's tfshard.json, one shard, or name@N"
}

func (unlistable) Is(target error) bool { return target == errors.ErrUnsupported }

// web is the Bucket of all web servers. A key is a whole URL.
type web struct {
	options network.Options
	client  *http.Client
}

// Stat asks for one byte, since a signed URL is good for GET alone.
func (w web) Stat(ctx context.Context, key string) (Info, error) {
	if u, _ := address.Parse(key); u.Path == "" || strings.HasSuffix(u.Path, "/") {
		return Info{Key: u.Host + u.Path + "/"}, nil
	}
	response, info, err := w.get(ctx, key, 0, 1)
	if err == nil {
		_, _ = io.CopyN(io.Discard, response.Body, 2) // So that the connection is kept.
		err = response.Body.Close()
	}
	return info, err
}

func (w web) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, Info, error) {
	response, info, err := w.get(ctx, key, offset, length)
	if err != nil {
		return nil, info, err
	} else if info.IsDir() {
		_ = response.Body.Close()
		return nil, info, errors.New("it is a folder")
	}
	return response.Body, info, nil
}

func (w web) get(ctx context.Context, key string, offset, length int64) (response *http.Response, info Info, _ error) {
	request, err := network.NewGet(ctx, key)
	if err != nil {
		return nil, info, err
	}
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	err = w.options.Retry(ctx, network.MayPass, func() (_ bool, err error) {
		if response, err = w.client.Do(request); err != nil {
			return false, err
		} else if info, err = describe(request, response, offset); err != nil {
			_ = response.Body.Close()
		}
		return false, err
	})
	return response, info, err
}

// describe reads a file's size and version from the answer to a request for a range.
func describe(request *http.Request, response *http.Response, offset int64) (info Info, err error) {
	header := response.Header
	info.Key, info.Version = request.URL.Path, cmp.Or(header.Get("ETag"), header.Get("Last-Modified"))
	info.Modified, _ = http.ParseTime(header.Get("Last-Modified")) // It is optional.
	switch status := response.StatusCode; {
	case status/100 == 2 && strings.HasSuffix(response.Request.URL.Path, "/"):
		info.Key += "/" // Servers redirect to a folder's index page.
	case status == http.StatusRequestedRangeNotSatisfiable && offset == 0:
	case status == http.StatusForbidden:
		return info, hidden{&network.Refusal{Status: status}}
	case status/100 != 2:
		return info, &network.Refusal{Status: status}
	case status == http.StatusPartialContent:
		info.Bytes, err = SizeFromRange(header.Get("Content-Range"), offset)
	case offset == 0 && response.ContentLength >= 0:
		info.Bytes = response.ContentLength
	default:
		return info, errors.New("the server does not send parts of a file: download the shards, or use a server that takes Range requests")
	}
	return info, err
}

// SizeFromRange returns the file's size from a Content-Range header, which must start at offset.
func SizeFromRange(header string, offset int64) (size int64, _ error) {
	var first, last int64
	if _, err := fmt.Sscanf(header, "bytes %d-%d/%d", &first, &last, &size); err != nil || first != offset || last < first || last >= size {
		return 0, fmt.Errorf("the server sent the range %q, and one from byte %d was asked for", header, offset)
	}
	return size, nil
}

func (web) List(context.Context, string, int) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) { yield(Info{}, unlistable{}) }
}

func (web) Write(context.Context, string, io.Reader, Condition) error { return errReadOnly }

func (web) Copy(context.Context, string, Info) error { return errReadOnly }

func (web) Delete(context.Context, string) error { return errReadOnly }
