package cloud

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
)

func TestABucketsRegionIsFound(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
		w.WriteHeader(http.StatusMovedPermanently)
	}))
	defer server.Close()
	client := s3.New(s3.Options{Region: "us-east-1", BaseEndpoint: &server.URL, UsePathStyle: true})
	assert.Equal(t, "eu-west-3", inRegionOf(t.Context(), client, "bucket").Options().Region)
}

// answering is an HTTP client that makes no connection.
type answering func(*http.Request) (*http.Response, error)

func (a answering) Do(r *http.Request) (*http.Response, error) { return a(r) }

func TestTheBucketMovesToTheHostIfTheServerRefusesPaths(t *testing.T) {
	for code, inPath := range map[string]bool{"SecondLevelDomainForbidden": false, "PathStyleDomainForbidden": false, "AccessDenied": true} {
		client := s3.New(s3.Options{Region: "r", BaseEndpoint: new("https://store.invalid"), UsePathStyle: true, HTTPClient: answering(func(*http.Request) (*http.Response, error) {
			answer := httptest.NewRecorder()
			http.Error(answer, "<Error><Code>"+code+"</Code></Error>", http.StatusForbidden)
			return answer.Result(), nil
		})})
		assert.Equal(t, inPath, inStyleOf(t.Context(), client, "bucket").Options().UsePathStyle, code)
	}
}
