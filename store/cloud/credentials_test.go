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
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/store/cloud"
)

// One server stands for both services, for Google's tokens and for both metadata services. It refuses
// every object, and notes who asked. With the variables set here, no SDK looks at any other address.
func TestCredentialsAreUsedOrReported(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is needed to trust the server")
	}
	var authorization atomic.Value
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch path := r.URL.Path; {
		case path == "/token":
			_, _ = io.WriteString(w, `{"access_token": "secret-token", "expires_in": 3600}`)
		case path == "/revoked":
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		case path == "/latest/meta-data/iam/security-credentials/" && os.Getenv("TEST_ROLE") != "":
			_, _ = io.WriteString(w, "role")
		case strings.HasPrefix(path, "/latest/"):
			http.NotFound(w, r)
		default:
			authorization.Store(r.Header.Get("Authorization"))
			w.WriteHeader(http.StatusForbidden)
		}
	})
	server, metadata := httptest.NewTLSServer(handler), httptest.NewServer(handler)
	defer server.Close()
	defer metadata.Close()
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	google := func(tokens string) string {
		return file(fmt.Sprintf(`{"type": "authorized_user", "client_id": "a", "client_secret": "secret", "refresh_token": "secret", "token_uri": "%s"}`, server.URL+tokens))
	}
	type env = map[string]string
	base := env{
		"SSL_CERT_FILE":     file(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))),
		"GCE_METADATA_HOST": metadata.Listener.Addr().String(), "AWS_EC2_METADATA_SERVICE_ENDPOINT": metadata.URL, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ENDPOINT_URL": server.URL, "AWS_CONFIG_FILE": file(""), "AWS_SHARED_CREDENTIALS_FILE": file(""), "HOME": t.TempDir(),
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || name == "GOOGLE_APPLICATION_CREDENTIALS" || name == "STORAGE_EMULATOR_HOST" {
			t.Setenv(name, "")
		}
	}
	const nothing = "no request"
	brokenLogin := fixture.Files{".config/gcloud/application_default_credentials.json": []byte("{")}.Write(t)
	for name, c := range map[string]struct {
		env        env
		sent, said string
	}{
		"s3 keys":              {env{"AWS_ACCESS_KEY_ID": "secret-id", "AWS_SECRET_ACCESS_KEY": "secret"}, "^AWS4-HMAC-SHA256 Credential=secret-id/", "403 Forbidden"},
		"s3 none":              {nil, "^$", "no AWS credentials were found"},
		"s3 no role":           {env{"AWS_EC2_METADATA_DISABLED": "false"}, "^$", "no AWS credentials were found"},
		"s3 broken role":       {env{"AWS_EC2_METADATA_DISABLED": "false", "TEST_ROLE": "1"}, nothing, "cannot be used"},
		"s3 one key":           {env{"AWS_ACCESS_KEY_ID": "secret-id"}, nothing, "only one of"},
		"s3 one key in a file": {env{"AWS_SHARED_CREDENTIALS_FILE": file("[default]\naws_access_key_id=secret")}, nothing, "partial credentials"},
		"s3 unreadable file":   {env{"AWS_SHARED_CREDENTIALS_FILE": t.TempDir()}, nothing, "cannot be used"},
		"s3 unknown profile":   {env{"AWS_PROFILE": "typo"}, nothing, "typo"},
		"s3 broken process":    {env{"AWS_CONFIG_FILE": file("[default]\ncredential_process=echo secret")}, nothing, "parse failed"},
		"s3 missing token":     {env{"AWS_WEB_IDENTITY_TOKEN_FILE": filepath.Join(t.TempDir(), "gone"), "AWS_ROLE_ARN": "role"}, nothing, "cannot be used"},
		"gs login":             {env{"GOOGLE_APPLICATION_CREDENTIALS": google("/token")}, "^Bearer secret-token$", "403 Forbidden"},
		"gs revoked":           {env{"GOOGLE_APPLICATION_CREDENTIALS": google("/revoked")}, nothing, "invalid_grant"},
		"gs empty file":        {env{"GOOGLE_APPLICATION_CREDENTIALS": file("")}, nothing, "cannot be used"},
		"gs missing file":      {env{"GOOGLE_APPLICATION_CREDENTIALS": filepath.Join(t.TempDir(), "gone")}, nothing, "cannot be used"},
		"gs broken login":      {env{"HOME": brokenLogin}, nothing, "cannot be used"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, variables := range []env{base, c.env} {
				for name, value := range variables {
					t.Setenv(name, value)
				}
			}
			authorization.Store(nothing)
			_, err := cloud.New(cloud.Options{GCSEndpoint: server.URL, Attempts: 1}).Open(t.Context(), name[:2]+"://bucket/file")
			require.ErrorContains(t, err, c.said)
			assert.NotErrorIs(t, err, os.ErrNotExist)
			assert.NotContains(t, err.Error(), "secret")
			assert.Regexp(t, c.sent, authorization.Load())
		})
	}
}
