package cloud

import (
	"context"
	"errors"
	"math"
	"net/http"
	"os"
	"strconv"
	"strings"

	"cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"gocloud.dev/blob/gcsblob"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/tfshard/tfshard/store/internal/object"
)

type gcsService struct{}

func openGCS(ctx context.Context, name, endpoint string, limits object.Options) (object.Bucket, error) {
	ctx = context.WithoutCancel(ctx) // Tokens are renewed under it for as long as the bucket is used.
	b, web := &bucket{service: gcsService{}}, limits.NewClient()
	web.Transport = object.WholeAnswers(web.Transport.RoundTrip)
	if emulated := endpoint == "" && os.Getenv("STORAGE_EMULATOR_HOST") != ""; emulated || strings.HasPrefix(endpoint, "http://") {
		b.anonymous = "no credentials are sent to an emulator or over http://"
	} else if tokens, err := google.DefaultTokenSource(ctx, storage.ScopeReadWrite); err != nil { // A public bucket needs none.
		b.anonymous = "no Google credentials were found: run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS"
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
		storage.WithErrorFunc(func(err error) bool { return storage.ShouldRetry(err) || object.MayPass(err) }))
	b.blobs, err = gcsblob.OpenBucket(ctx, nil, name, &gcsblob.Options{Client: client})
	return b, err
}

// version is the generation.
func (gcsService) version(as as) (string, error) {
	var reader *storage.Reader
	var attributes storage.ObjectAttrs
	if !as(&reader) {
		as(&attributes)
	} else if attributes.Generation = reader.Attrs.Generation; reader.Attrs.Decompressed {
		return "", errors.New("it is stored with Content-Encoding: gzip, which cannot be read in ranges: upload it as it is")
	}
	return strconv.FormatInt(attributes.Generation, 10), nil
}

func (gcsService) prepareWrite(as as, only object.Condition) error {
	if only.Version == "" {
		return nil
	}
	var handle **storage.ObjectHandle
	if !as(&handle) {
		return errors.New("this version of gocloud.dev uploads in an unknown way")
	}
	generation, err := strconv.ParseInt(only.Version, 10, 64)
	*handle = (*handle).If(storage.Conditions{GenerationMatch: generation})
	return err
}

func (gcsService) refusal(err error) *object.Refusal {
	if errors.Is(err, storage.ErrBucketNotExist) {
		return &object.Refusal{Status: http.StatusNotFound, Detail: "no such bucket"}
	} else if errors.Is(err, storage.ErrObjectNotExist) {
		return &object.Refusal{Status: http.StatusNotFound}
	} else if answer, ok := errors.AsType[*googleapi.Error](err); ok {
		return &object.Refusal{Status: answer.Code, Detail: answer.Message}
	}
	return nil
}

func (gcsService) prepareCopy(as) error { return nil }

// maxCopy has no bound, since the SDK repeats a rewrite until it is done.
func (gcsService) maxCopy() int64 { return math.MaxInt64 }
