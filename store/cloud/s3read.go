package cloud

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/tfshard/tfshard/store/internal/object"
)

// Read sends an object's last signed request again with another range, if it can. Building and signing
// one takes the SDK half as long as decoding a photo. The SDK deals with every failure.
func (b *s3Bucket) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, object.Info, error) {
	if request := b.signed.get(key); request != nil && offset > 0 {
		response, err := b.sendRange(ctx, request, offset, length)
		if err == nil && response.StatusCode == http.StatusPartialContent {
			modified, _ := http.ParseTime(response.Header.Get("Last-Modified")) // It is optional.
			return ranged(response.Body, s3Info(key, nil, &modified, new(response.Header.Get("ETag"))), response.Header.Get("Content-Range"), offset)
		} else if err == nil {
			_ = response.Body.Close()
		}
	}
	var sent *http.Request
	send := func(request *http.Request) (*http.Response, error) {
		sent = request.WithContext(context.Background())
		return b.sendRange(request.Context(), request, offset, length)
	}
	part, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &key}, func(o *s3.Options) { o.HTTPClient = smithyhttp.ClientDoFunc(send) })
	if err != nil {
		return nil, object.Info{}, b.explain(err)
	}
	info := s3Info(key, part.ContentLength, part.LastModified, part.ETag)
	if part.ContentRange == nil && offset == 0 {
		return part.Body, info, nil
	} else if offset > 0 { // Files that are read whole, of which there may be millions, are not kept.
		b.signed.put(key, sent)
	}
	return ranged(part.Body, info, aws.ToString(part.ContentRange), offset)
}

// sendRange adds the Range header to a signed request. S3 requires only Host and the x-amz headers to be signed.
func (b *s3Bucket) sendRange(ctx context.Context, signed *http.Request, offset, length int64) (*http.Response, error) {
	request := signed.WithContext(ctx)
	request.Header = maps.Clone(signed.Header)
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	return b.web.Do(request)
}

// ranged takes the object's size from a Content-Range header.
func ranged(body io.ReadCloser, info object.Info, contentRange string, offset int64) (_ io.ReadCloser, _ object.Info, err error) {
	if info.Bytes, err = object.SizeFromRange(contentRange, offset); err != nil {
		_ = body.Close()
	}
	return body, info, err
}

// signedRequests keeps requests by key, and forgets them all once a minute. S3 accepts a signature for 15 minutes.
type signedRequests struct {
	mutex sync.Mutex
	byKey map[string]*http.Request
	since time.Time
}

func (s *signedRequests) get(key string) *http.Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if time.Since(s.since) > time.Minute {
		s.byKey, s.since = map[string]*http.Request{}, time.Now()
	}
	return s.byKey[key]
}

// put must follow a get.
func (s *signedRequests) put(key string, request *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.byKey[key] = request
}
