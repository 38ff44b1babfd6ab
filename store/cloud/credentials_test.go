package cloud_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/store/cloud"
)

// One server stands for both services and for Google's tokens. It refuses all, and notes who asked.
func TestCredentialsComeFromTheEnvironment(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is needed to trust the server")
	}
	var authorization atomic.Value
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"access_token": "secret-token", "expires_in": 3600}`)
			return
		}
		authorization.Store(r.Header.Get("Authorization"))
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	folder := t.TempDir()
	file := func(name string, content []byte) string {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
		return filepath.Join(folder, name)
	}
	empty := file("empty", nil)
	for name, value := range map[string]string{
		"SSL_CERT_FILE": file("ca", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		"GOOGLE_APPLICATION_CREDENTIALS": file("google", fmt.Appendf(nil,
			`{"type": "authorized_user", "client_id": "a", "client_secret": "secret", "refresh_token": "secret", "token_uri": "%s/token"}`, server.URL)),
		"GCE_METADATA_HOST": server.Listener.Addr().String(), "STORAGE_EMULATOR_HOST": "",
		"AWS_ACCESS_KEY_ID": "secret-id", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_ENDPOINT_URL_S3": server.URL, "AWS_REGION": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": empty, "AWS_SHARED_CREDENTIALS_FILE": empty, "AWS_PROFILE": "", "AWS_CA_BUNDLE": "",
		"AWS_WEB_IDENTITY_TOKEN_FILE": "", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": "", "AWS_CONTAINER_CREDENTIALS_FULL_URI": "",
	} {
		t.Setenv(name, value)
	}
	refused := func(path, sent, said string) {
		_, err := cloud.New(cloud.Options{GCSEndpoint: server.URL, Attempts: 1}).Open(t.Context(), path)
		require.ErrorContains(t, err, said)
		assert.NotContains(t, err.Error(), "secret")
		assert.Regexp(t, sent, authorization.Load())
	}
	refused("s3://bucket/file", "^AWS4-HMAC-SHA256 Credential=secret-id/", "403 Forbidden")
	refused("gs://bucket/file", "^Bearer secret-token$", "403 Forbidden")

	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", empty)
	refused("s3://bucket/file", "^$", "no AWS credentials were found")
	refused("gs://bucket/file", "^$", "no Google credentials were found")
}
