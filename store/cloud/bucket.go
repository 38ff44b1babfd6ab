package cloud

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"gocloud.dev/blob"

	"github.com/tfshard/tfshard/internal/network"
	"github.com/tfshard/tfshard/store/internal/object"
)

// partSize is the unit of a large upload: at least S3's 5 MiB, and a multiple of Cloud Storage's 256 KiB.
const partSize = 8 << 20

// as reaches an SDK's own value behind one of blob's.
type as = func(any) bool

// service is what blob leaves to each SDK.
type service interface {
	// version reads it from an object's attributes, from its entry in a listing or from its reader.
	version(as as) (string, error)
	prepareWrite(as as, only object.Condition) error
	prepareCopy(as as) error
	// refusal returns the server's answer in err, or nil.
	refusal(err error) *network.Refusal
	// maxCopy is the size of the largest object that the server copies.
	maxCopy() int64
}

// bucket is the object.Bucket of a blob.Bucket.
type bucket struct {
	blobs *blob.Bucket
	service
	// anonymous says why no credentials are sent. It is empty if some are.
	anonymous string
}

// explain goes by the status, since blob reports Cloud Storage's 403 as a missing object.
func (b *bucket) explain(err error) error {
	if err == nil {
		return nil
	}
	refusal := b.refusal(err)
	switch {
	case isRefusedToken(err):
		return unusable("Google", network.Cause(err))
	case refusal == nil:
		return cmp.Or(errors.Unwrap(err), err) // Without blob's repetition of the key.
	case errors.Is(refusal, fs.ErrPermission) && b.anonymous != "":
		return fmt.Errorf("%w, and %s", refusal, b.anonymous)
	default:
		return refusal
	}
}

func (b *bucket) Stat(ctx context.Context, key string) (object.Info, error) {
	attributes, err := b.blobs.Attributes(ctx, key)
	if err != nil {
		return object.Info{}, b.explain(err)
	}
	version, err := b.version(attributes.As)
	return object.Info{Key: key, Bytes: attributes.Size, Modified: attributes.ModTime, Version: version}, err
}

func (b *bucket) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, object.Info, error) {
	body, err := b.blobs.NewRangeReader(ctx, key, offset, length, nil)
	if err != nil {
		return nil, object.Info{}, b.explain(err)
	}
	version, err := b.version(body.As)
	if err != nil {
		_ = body.Close()
	}
	return body, object.Info{Key: key, Bytes: body.Size(), Modified: body.ModTime(), Version: version}, err
}

func (b *bucket) List(ctx context.Context, query object.Query) (page []object.Info, next []byte, err error) {
	options := blob.ListOptions{Prefix: query.Prefix, Delimiter: "/"}
	if query.Token == nil {
		query.Token = blob.FirstPageToken
	}
	entries, next, err := b.blobs.ListPage(ctx, query.Token, query.Size, &options)
	for _, entry := range entries {
		version, _ := b.version(entry.As) // A folder has none.
		page = append(page, object.Info{Key: entry.Key, Bytes: entry.Size, Modified: entry.ModTime, Version: version})
	}
	return page, next, b.explain(err)
}

func (b *bucket) Write(ctx context.Context, key string, content io.Reader, only object.Condition) error {
	options := &blob.WriterOptions{
		ContentType: "application/octet-stream", BufferSize: partSize, IfNotExist: only.Missing,
		BeforeWrite: func(as as) error { return b.prepareWrite(as, only) },
	}
	// A small object is spared the buffer of a whole part.
	const small = 256 << 10
	head, err := io.ReadAll(io.LimitReader(content, small))
	if err != nil {
		return err
	} else if len(head) < small {
		options.BufferSize = small
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return b.explain(b.blobs.Upload(ctx, key, allOrNothing{io.MultiReader(bytes.NewReader(head), content), cancel}, options))
}

// allOrNothing cancels an upload whose content fails, since blob would store the part that it has.
type allOrNothing struct {
	content io.Reader
	cancel  context.CancelFunc
}

func (a allOrNothing) Read(p []byte) (int, error) {
	n, err := a.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		a.cancel()
	}
	return n, err
}

func (b *bucket) Copy(ctx context.Context, to string, from object.Info) error {
	if from.Bytes > b.maxCopy() {
		return errors.ErrUnsupported
	}
	return b.explain(b.blobs.Copy(ctx, to, from.Key, &blob.CopyOptions{BeforeCopy: b.prepareCopy}))
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	return b.explain(b.blobs.Delete(ctx, key))
}
