package object

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/tfshard/tfshard/internal/address"
)

var errReadOnly = errors.New("a web server can only be read: write to a folder, to s3:// or to gs://")

type unlistable struct{}

func (unlistable) Error() string {
	return "a web server does not list its files: name a data set's tfshard.json, one shard, or name@N"
}

func (unlistable) Is(target error) bool { return target == errors.ErrUnsupported }

// hidden is a 403, which a bucket behind a web address also gives for a missing file and for one beside a signed one.
type hidden struct{ *Refusal }

func (hidden) Is(target error) bool { return target == fs.ErrNotExist || target == fs.ErrPermission }

// web is the Bucket of all web servers. A key is a whole URL.
type web struct {
	options Options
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

func (w web) get(ctx context.Context, key string, offset, length int64) (*http.Response, Info, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, key, nil)
	if err != nil {
		return nil, Info{}, err
	}
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	request.Header.Set("Accept-Encoding", "identity")
	for failures := 1; ; failures++ {
		response, err := w.client.Do(request)
		if err == nil {
			var info Info
			if info, err = describe(request, response, offset); err == nil {
				return response, info, nil
			}
			_ = response.Body.Close()
		}
		if !MayPass(err) || failures >= w.options.Attempts {
			return nil, Info{}, err
		}
		if err := sleep(ctx, w.options.Backoff(failures)); err != nil {
			return nil, Info{}, err
		}
	}
}

// MayPass reports whether a request that failed is worth another try.
func MayPass(err error) bool {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Status == http.StatusRequestTimeout || refusal.Status == http.StatusTooManyRequests ||
			refusal.Status >= 500 && refusal.Status != http.StatusNotImplemented
	}
	lookup, _ := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, network := errors.AsType[*url.Error](err)
	return network && !untrusted && (lookup == nil || !lookup.IsNotFound) && !errors.Is(err, context.Canceled)
}

// describe learns the file from the answer to a request for a range.
func describe(request *http.Request, response *http.Response, offset int64) (info Info, _ error) {
	header := response.Header
	info.Key, info.Version = request.URL.Path, cmp.Or(header.Get("ETag"), header.Get("Last-Modified"))
	info.Modified, _ = http.ParseTime(header.Get("Last-Modified")) // It is optional.
	var first, last int64
	switch status, extent := response.StatusCode, header.Get("Content-Range"); {
	case status/100 == 2 && strings.HasSuffix(response.Request.URL.Path, "/"):
		info.Key += "/" // Servers redirect to a folder's index page.
	case status == http.StatusRequestedRangeNotSatisfiable && offset == 0:
	case status == http.StatusForbidden:
		return info, hidden{&Refusal{Status: status}}
	case status/100 != 2:
		return info, &Refusal{Status: status}
	case status == http.StatusPartialContent:
		if _, err := fmt.Sscanf(extent, "bytes %d-%d/%d", &first, &last, &info.Bytes); err != nil || first != offset || last < first || last >= info.Bytes {
			return info, fmt.Errorf("the server sent the range %q, and one from byte %d was asked for", extent, offset)
		}
	case offset == 0 && response.ContentLength >= 0:
		info.Bytes = response.ContentLength
	default:
		return info, errors.New("the server does not send parts of a file: download the shards, or use a server that takes Range requests")
	}
	return info, nil
}

func (web) List(context.Context, Query) ([]Info, []byte, error) { return nil, nil, unlistable{} }

func (web) Write(context.Context, string, io.Reader, Condition) error { return errReadOnly }

func (web) Copy(context.Context, string, Info) error { return errReadOnly }

func (web) Delete(context.Context, string) error { return errReadOnly }
