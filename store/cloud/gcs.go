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
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/tfshard/tfshard/internal/network"
	"github.com/tfshard/tfshard/store/internal/object"
)

type gcsService struct{}

func openGCS(ctx context.Context, name, endpoint string, limits network.Options) (object.Bucket, error) {
	ctx = context.WithoutCancel(ctx) // Tokens are renewed under it for as long as the bucket is used.
	b, web := &bucket{service: gcsService{}}, &http.Client{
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

func (gcsService) refusal(err error) *network.Refusal {
	if errors.Is(err, storage.ErrBucketNotExist) {
		return &network.Refusal{Status: http.StatusNotFound, Detail: "no such bucket"}
	} else if errors.Is(err, storage.ErrObjectNotExist) {
		return &network.Refusal{Status: http.StatusNotFound}
	} else if answer, ok := errors.AsType[*googleapi.Error](err); ok {
		return &network.Refusal{Status: answer.Code, Detail: answer.Message}
	}
	return nil
}

func (gcsService) prepareCopy(as) error { return nil }

// maxCopy has no bound, since the SDK repeats a rewrite until it is done.
func (gcsService) maxCopy() int64 { return math.MaxInt64 }
