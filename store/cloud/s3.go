package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob/s3blob"

	"github.com/tfshard/tfshard/internal/network"
	"github.com/tfshard/tfshard/store/internal/object"
)

type s3Service struct {
	client *s3.Client
	limits network.Options
}

func openS3(ctx context.Context, name, endpoint string, limits network.Options) (_ object.Bucket, err error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("the AWS settings cannot be used: %v", err) //nolint:errorlint // See unusable.
	}
	b := new(bucket)
	if found, err := hasAWSCredentials(ctx, settings); err != nil {
		return nil, cmp.Or(ctx.Err(), unusable("AWS", err))
	} else if !found {
		settings.Credentials, b.anonymous = aws.AnonymousCredentials{}, noAWSCredentials
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		if endpoint != "" {
			o.BaseEndpoint = &endpoint
		}
		o.Region, o.UsePathStyle = cmp.Or(o.Region, "us-east-1"), o.BaseEndpoint != nil
		if base, ok := o.HTTPClient.(*awshttp.BuildableClient); ok { // It holds any AWS_CA_BUNDLE.
			o.HTTPClient = newTransport(limits, func(o network.Options) send { return base.WithTransportOptions(o.Tune).Do })
		}
		o.Retryer = retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts, o.RateLimiter = limits.Attempts, ratelimit.None
			o.Backoff = retry.BackoffDelayerFunc(func(failures int, _ error) (time.Duration, error) { return limits.PauseAfter(failures), nil })
		})
	})
	if client.Options().BaseEndpoint == nil {
		client = inRegionOf(ctx, client, name)
	}
	b.service = s3Service{client, limits}
	b.blobs, err = s3blob.OpenBucket(ctx, client, name, nil)
	return b, err
}

// inRegionOf returns a client for a bucket's own region, which S3 names even when it refuses.
func inRegionOf(ctx context.Context, client *s3.Client, name string) *s3.Client {
	_, err := client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &name}, func(o *s3.Options) { o.RetryMaxAttempts = 3 })
	answer, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || answer.Response.Response == nil {
		return client
	}
	return s3.New(client.Options(), func(o *s3.Options) { o.Region = cmp.Or(answer.Response.Header.Get("X-Amz-Bucket-Region"), o.Region) })
}

// version is the ETag, which some servers list without its quotes.
func (s3Service) version(as as) (string, error) {
	var read s3.GetObjectOutput
	var head s3.HeadObjectOutput
	var listed types.Object
	_ = as(&read) || as(&head) || as(&listed)
	return `"` + strings.Trim(aws.ToString(cmp.Or(read.ETag, head.ETag, listed.ETag)), `"`) + `"`, nil
}

func (s s3Service) prepareWrite(as as, only object.Condition) error {
	var input *transfermanager.UploadObjectInput
	var uploader *transfermanager.Client
	if !as(&input) || !as(&uploader) {
		return errors.New("this version of gocloud.dev uploads in an unknown way")
	}
	if only.Version != "" {
		input.IfMatch = &only.Version
	}
	*uploader = *transfermanager.New(s.client, func(o *transfermanager.Options) {
		o.PartSizeBytes, o.MultipartUploadThreshold, o.Concurrency = partSize, partSize, 4
		o.RequestChecksumCalculation = s.client.Options().RequestChecksumCalculation
		o.FailTimeout = s.limits.Patience // Without it, the request to abort would be cancelled along with the upload.
	})
	return nil
}

func (s3Service) refusal(err error) *network.Refusal {
	answer, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || answer.Response.Response == nil || answer.HTTPStatusCode() < 300 {
		return nil
	}
	refusal := &network.Refusal{Status: answer.HTTPStatusCode()}
	if words, ok := errors.AsType[smithy.APIError](err); ok {
		refusal.Detail = words.ErrorCode()
	}
	return refusal
}

// prepareCopy spells a space as %20, since not every server takes blob's + for one.
func (s3Service) prepareCopy(as as) error {
	if input := new(*s3.CopyObjectInput); as(input) {
		(*input).CopySource = new(strings.ReplaceAll(*(*input).CopySource, "+", "%20"))
	}
	return nil
}

func (s3Service) maxCopy() int64 { return 5 << 30 }
