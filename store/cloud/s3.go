package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net"
	"net/url"
	"os"
	"regexp"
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
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/tfshard/tfshard/internal/files/network"
	"github.com/tfshard/tfshard/store/internal/object"
)

// s3Bucket is an object.Bucket.
type s3Bucket struct {
	client    *s3.Client
	uploader  *transfermanager.Client
	web       s3.HTTPClient // The client's.
	signed    signedRequests
	name      string
	anonymous string // Why no credentials are sent, or "".
}

func openS3(ctx context.Context, name string, given Options, limits network.Options) (object.Bucket, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("the AWS settings cannot be used: %v", err) //nolint:errorlint // See unusable.
	}
	b := &s3Bucket{name: name}
	if found, err := hasAWSCredentials(ctx, settings); err != nil {
		return nil, cmp.Or(ctx.Err(), unusable("AWS", err))
	} else if !found {
		settings.Credentials, b.anonymous = aws.AnonymousCredentials{}, noAWSCredentials
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		if given.S3Endpoint != "" {
			o.BaseEndpoint = &given.S3Endpoint
		}
		if given.RequesterPays || os.Getenv("AWS_REQUEST_PAYER") == "requester" {
			o.APIOptions = append(o.APIOptions, smithyhttp.SetHeaderValue("X-Amz-Request-Payer", "requester"))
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
	} else {
		client = inStyleOf(ctx, client, name)
	}
	b.client, b.web = client, client.Options().HTTPClient
	b.uploader = transfermanager.New(client, func(o *transfermanager.Options) {
		o.PartSizeBytes, o.MultipartUploadThreshold, o.Concurrency = partSize, partSize, 4
		o.RequestChecksumCalculation = client.Options().RequestChecksumCalculation
		o.FailTimeout = limits.Patience // Without it, the request to abort would be cancelled along with the upload.
	})
	return b, nil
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

// refusesPaths matches the codes by which Alibaba, Tencent and others ask for the bucket's name in the host.
var refusesPaths = regexp.MustCompile(`SecondLevelDomain|PathStyle|VirtualHost`)

// inStyleOf returns a client that names the bucket in the path, which needs no DNS entry, unless the server refuses that.
func inStyleOf(ctx context.Context, client *s3.Client, name string) *s3.Client {
	server, err := url.Parse(*client.Options().BaseEndpoint)
	if err != nil || net.ParseIP(server.Hostname()) != nil {
		return client
	}
	_, err = client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &name, MaxKeys: new(int32(1))}, func(o *s3.Options) { o.RetryMaxAttempts = 3 })
	if words, ok := errors.AsType[smithy.APIError](err); !ok || !refusesPaths.MatchString(words.ErrorCode()) {
		return client
	}
	return s3.New(client.Options(), func(o *s3.Options) { o.UsePathStyle = false })
}

// explain turns the server's answer into a refusal.
func (b *s3Bucket) explain(err error) error {
	answer, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || answer.Response.Response == nil || answer.HTTPStatusCode() < 300 {
		return err
	} else if words, ok := errors.AsType[smithy.APIError](err); ok {
		return refused(answer.HTTPStatusCode(), words.ErrorCode(), b.anonymous)
	}
	return refused(answer.HTTPStatusCode(), "", b.anonymous)
}

// s3Info takes the ETag for the version. Some servers list it without its quotes.
func s3Info(key string, size *int64, modified *time.Time, tag *string) object.Info {
	return object.Info{Key: key, Bytes: aws.ToInt64(size), Modified: aws.ToTime(modified), Version: `"` + strings.Trim(aws.ToString(tag), `"`) + `"`}
}

func (b *s3Bucket) Stat(ctx context.Context, key string) (object.Info, error) {
	head, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: &key})
	if err != nil {
		return object.Info{}, b.explain(err)
	}
	return s3Info(key, head.ContentLength, head.LastModified, head.ETag), nil
}

func (b *s3Bucket) List(ctx context.Context, prefix string, pageSize int) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		query := &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix, Delimiter: new("/"), MaxKeys: new(int32(pageSize))}
		for pages := s3.NewListObjectsV2Paginator(b.client, query); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield(object.Info{}, b.explain(err))
				return
			}
			for _, folder := range page.CommonPrefixes {
				page.Contents = append(page.Contents, types.Object{Key: folder.Prefix})
			}
			for _, entry := range page.Contents {
				if !yield(s3Info(aws.ToString(entry.Key), entry.Size, entry.LastModified, entry.ETag), nil) {
					return
				}
			}
		}
	}
}

func (b *s3Bucket) Write(ctx context.Context, key string, content io.Reader, only object.Condition) error {
	input := &transfermanager.UploadObjectInput{Bucket: &b.name, Key: &key, Body: content, ContentType: new("application/octet-stream")}
	if only.Missing {
		input.IfNoneMatch = new("*")
	} else if only.Version != "" {
		input.IfMatch = &only.Version
	}
	_, err := b.uploader.UploadObject(ctx, input)
	return b.explain(err)
}

func (b *s3Bucket) Copy(ctx context.Context, to string, from object.Info) error {
	const maxCopy = 5 << 30
	if from.Bytes > maxCopy {
		return errors.ErrUnsupported
	}
	source := strings.ReplaceAll(url.QueryEscape(b.name+"/"+from.Key), "+", "%20") // Not every server takes + for a space.
	_, err := b.client.CopyObject(ctx, &s3.CopyObjectInput{Bucket: &b.name, Key: &to, CopySource: &source})
	return b.explain(err)
}

func (b *s3Bucket) Delete(ctx context.Context, key string) error {
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: &key})
	return b.explain(err)
}

// Purge implements object.Purger. The plain removal comes first, so that no older version ever shows.
func (b *s3Bucket) Purge(ctx context.Context, key string) error {
	head, headErr := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: &key})
	if err := b.Delete(ctx, key); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if headErr == nil && head.VersionId != nil && *head.VersionId != "null" {
		// It needs s3:DeleteObjectVersion. Without that, the version stays.
		_, _ = b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: &key, VersionId: head.VersionId})
	}
	return nil
}
