package cloud

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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

func TestASignatureServesManyRangesUntilItIsOldOrRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const content = "0123456789"
		var last, refused string
		signatures := map[string]bool{}
		b := &s3Bucket{name: "bucket", web: answering(func(r *http.Request) (*http.Response, error) {
			answer := httptest.NewRecorder()
			if last = r.Header.Get("Authorization"); last == refused {
				answer.WriteHeader(http.StatusForbidden)
			} else {
				http.ServeContent(answer, r, "", time.Time{}, strings.NewReader(content))
			}
			signatures[last] = true
			assert.NotContains(t, last, "range")
			return answer.Result(), nil
		})}
		b.client = s3.New(s3.Options{Region: "r", Credentials: credentials.NewStaticCredentialsProvider("id", "secret", "")})
		readRanges := func() int {
			for offset := range int64(3) {
				body, info, err := b.Read(t.Context(), "key", 1+offset, 2)
				require.NoError(t, err)
				got, _ := io.ReadAll(body)
				assert.Equal(t, content[1+offset:][:2], string(got))
				assert.EqualValues(t, len(content), info.Bytes)
			}
			return len(signatures)
		}
		assert.Equal(t, 1, readRanges())
		refused = last
		assert.Equal(t, 2, readRanges())
		time.Sleep(2 * time.Minute)
		assert.Equal(t, 3, readRanges())
	})
}
