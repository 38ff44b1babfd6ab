package cloud

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"

	"github.com/tfshard/tfshard/internal/files/network"
	"github.com/tfshard/tfshard/store/internal/object"
)

// gcsBucket is an object.Bucket. An object's version is its generation.
type gcsBucket struct {
	handle    *storage.BucketHandle
	anonymous string // Why no credentials are sent, or "".
}

func openGCS(ctx context.Context, name string, given Options, limits network.Options) (object.Bucket, error) {
	endpoint := given.GCSEndpoint
	ctx = context.WithoutCancel(ctx) // Tokens are renewed under it for as long as the bucket is used.
	b, web := new(gcsBucket), &http.Client{
		Transport: newTransport(limits, func(o network.Options) send { return o.NewClient().Transport.RoundTrip }),
		// The token would follow a redirect to any host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if emulated := endpoint == "" && os.Getenv("STORAGE_EMULATOR_HOST") != ""; emulated || strings.HasPrefix(endpoint, "http://") {
		b.anonymous = "no credentials are sent to an emulator or over http://"
	} else if tokens, err := googleTokens(ctx); err != nil {
		return nil, unusable("Google", err)
	} else if tokens == nil {
		b.anonymous = noGoogleCredentials
	} else {
		web.Transport = &oauth2.Transport{Source: tokens, Base: web.Transport}
	}
	options := []option.ClientOption{option.WithHTTPClient(web), option.WithoutAuthentication(), storage.WithJSONReads()}
	if endpoint != "" {
		options = append(options, option.WithEndpoint(strings.TrimSuffix(endpoint, "/")+"/storage/v1/"))
	}
	client, err := storage.NewClient(ctx, options...)
	if err != nil {
		return nil, err
	}
	// By default the SDK never stops retrying, and never retries a write. Ours are safe to repeat.
	client.SetRetry(storage.WithPolicy(storage.RetryAlways), storage.WithMaxAttempts(limits.Attempts),
		storage.WithBackoff(gax.Backoff{Initial: limits.Pause, Max: 64 * limits.Pause, Multiplier: 2}),
		storage.WithErrorFunc(func(err error) bool {
			return !isRefusedToken(err) && (storage.ShouldRetry(err) || network.MayPass(err))
		}))
	b.handle = client.Bucket(name).UserProject(cmp.Or(given.BillingProject, os.Getenv("GS_USER_PROJECT")))
	return b, nil
}

// explain turns the server's answer into a refusal.
func (b *gcsBucket) explain(err error) error {
	switch answer, answered := errors.AsType[*googleapi.Error](err); {
	case isRefusedToken(err):
		return unusable("Google", network.Cause(err))
	case errors.Is(err, storage.ErrBucketNotExist):
		return refused(http.StatusNotFound, "no such bucket", "")
	case errors.Is(err, storage.ErrObjectNotExist):
		return refused(http.StatusNotFound, "", "")
	case answered && strings.Contains(strings.ToLower(answer.Message), "requester pays"):
		return refused(answer.Code, "the requester pays for this bucket: set GS_USER_PROJECT to the project to bill", "")
	case answered:
		return refused(answer.Code, answer.Message, b.anonymous)
	default:
		return err
	}
}

func gcsInfo(key string, size int64, modified time.Time, generation int64) object.Info {
	return object.Info{Key: key, Bytes: size, Modified: modified, Version: strconv.FormatInt(generation, 10)}
}

func (b *gcsBucket) Stat(ctx context.Context, key string) (object.Info, error) {
	found, err := b.handle.Object(key).Attrs(ctx)
	if err != nil {
		return object.Info{}, b.explain(err)
	}
	return gcsInfo(key, found.Size, found.Updated, found.Generation), nil
}

func (b *gcsBucket) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, object.Info, error) {
	body, err := b.handle.Object(key).NewRangeReader(ctx, offset, length)
	if err != nil {
		return nil, object.Info{}, b.explain(err)
	} else if body.Attrs.Decompressed {
		_ = body.Close()
		return nil, object.Info{}, errors.New("it is stored with Content-Encoding: gzip, which cannot be read in ranges: upload it as it is")
	}
	return body, gcsInfo(key, body.Attrs.Size, body.Attrs.LastModified, body.Attrs.Generation), nil
}

func (b *gcsBucket) List(ctx context.Context, prefix string, pageSize int) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		entries := b.handle.Objects(ctx, &storage.Query{Prefix: prefix, Delimiter: "/"})
		entries.PageInfo().MaxSize = pageSize
		entry, err := entries.Next()
		for ; err == nil; entry, err = entries.Next() {
			if !yield(gcsInfo(cmp.Or(entry.Prefix, entry.Name), entry.Size, entry.Updated, entry.Generation), nil) {
				return
			}
		}
		if !errors.Is(err, iterator.Done) {
			yield(object.Info{}, b.explain(err))
		}
	}
}

func (b *gcsBucket) Write(ctx context.Context, key string, content io.Reader, only object.Condition) error {
	target := b.handle.Object(key)
	if only != (object.Condition{}) {
		generation, _ := strconv.ParseInt(only.Version, 10, 64) // It is ours, or "" with Missing.
		target = target.If(storage.Conditions{DoesNotExist: only.Missing, GenerationMatch: generation})
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // This abandons an upload that is not closed.
	upload := target.NewWriter(ctx)
	upload.ContentType, upload.ChunkSize = "application/octet-stream", googleapi.MinUploadChunkSize
	// Only a large object gets the buffer of a whole part.
	head, err := io.ReadAll(io.LimitReader(content, googleapi.MinUploadChunkSize))
	if err != nil {
		return err
	} else if len(head) == googleapi.MinUploadChunkSize {
		upload.ChunkSize = partSize
	}
	if _, err = io.Copy(upload, io.MultiReader(bytes.NewReader(head), content)); err == nil {
		err = upload.Close()
	}
	return b.explain(err)
}

func (b *gcsBucket) Copy(ctx context.Context, to string, from object.Info) error {
	_, err := b.handle.Object(to).CopierFrom(b.handle.Object(from.Key)).Run(ctx)
	return b.explain(err)
}

// Move implements object.Mover. Soft delete does not keep the source of a move.
func (b *gcsBucket) Move(ctx context.Context, to string, from object.Info) error {
	_, err := b.handle.Object(from.Key).Move(ctx, storage.MoveObjectDestination{Object: to})
	return b.explain(err)
}

func (b *gcsBucket) Delete(ctx context.Context, key string) error {
	return b.explain(b.handle.Object(key).Delete(ctx))
}
