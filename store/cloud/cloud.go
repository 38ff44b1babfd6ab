// Package cloud lets s3://, gs:// and https:// URLs stand wherever tfshard takes a path:
//
//	import _ "github.com/tfshard/tfshard/store/cloud"
//
// Credentials, regions and endpoints come from where the services' own tools
// keep them. Nothing is looked up until a URL is used.
package cloud

import (
	"context"
	"fmt"
	"time"

	"github.com/tfshard/tfshard/internal/files/network"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/store/internal/object"
)

func init() { Register(Options{}) }

// partSize is the unit of a large upload: at least S3's 5 MiB, and a multiple of Cloud Storage's 256 KiB.
const partSize = 8 << 20

// Options adjust the store. The zero value is a good default.
type Options struct {
	// S3Endpoint is the URL of a server that speaks S3's protocol. The default is
	// what AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL or the profile says, or else Amazon's.
	S3Endpoint string
	// GCSEndpoint is the URL of a server that speaks Cloud Storage's. The default is the emulator that
	// STORAGE_EMULATOR_HOST names, or else Google's. Neither an emulator nor an http:// server is sent credentials.
	GCSEndpoint string
	// RequesterPays agrees to pay for the use of S3 buckets that ask for that. So does AWS_REQUEST_PAYER=requester.
	RequesterPays bool
	// BillingProject pays for the use of Cloud Storage buckets that ask for that. The default is GS_USER_PROJECT.
	BillingProject string
	// Attempts bounds the tries in a row that make no progress. The default is 8.
	Attempts int
	// Pause is the longest wait before the first retry, and doubles. The default is 200 ms.
	Pause time.Duration
	// Patience is how long a connection may be silent. The default is 30 s. A copy within a bucket gets 120 times as long.
	Patience time.Duration
	// Lease is how long a killed writer's lock keeps others waiting. All the
	// writers of a folder must agree on it. The default is 30 s.
	Lease time.Duration
}

// Register gives the default store other options for URLs.
func Register(options Options) {
	files := newStore(options)
	for _, scheme := range []string{"s3", "gs", "https", "http"} {
		store.Register(scheme, files)
	}
}

func newStore(options Options) store.Store {
	limits := network.Options{Attempts: options.Attempts, Pause: options.Pause, Patience: options.Patience}.WithDefaults()
	return object.New(object.Options{Options: limits, Lease: options.Lease}, func(ctx context.Context, scheme, name string) (object.Bucket, error) {
		switch scheme {
		case "s3":
			return openS3(ctx, name, options, limits)
		case "gs":
			return openGCS(ctx, name, options, limits)
		default:
			return nil, fmt.Errorf("there is no store for %s://", scheme)
		}
	})
}
