// Package cloudtest gives tests the servers that .ci/with-stores starts, and a proxy that fails.
// That script also points the SDKs at them, so the default store and child processes reach them too:
//
//	.ci/with-stores go test ./store/cloud
package cloudtest

import (
	"crypto/rand"
	"os"
	"testing"
)

// Service is a kind of server.
type Service struct{ Scheme, variable string }

// The services.
var (
	S3  = Service{"s3", "TFSHARD_TEST_S3"}
	GCS = Service{"gs", "TFSHARD_TEST_GCS"}
)

// Endpoint returns the server's URL, and skips the test if there is none.
func (s Service) Endpoint(t testing.TB) string {
	t.Helper()
	endpoint := os.Getenv(s.variable)
	if endpoint == "" {
		t.Skipf("%s is not set: run the test through .ci/with-stores", s.variable)
	}
	return endpoint
}

// Folder returns the URL of a new, empty folder on the server, and skips the test if there is none.
func (s Service) Folder(t testing.TB) string {
	t.Helper()
	s.Endpoint(t)
	return s.Scheme + "://tfshard/" + rand.Text()
}
