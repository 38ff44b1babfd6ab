package cloud_test

import (
	"bytes"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/records/publishing"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/store/cloud"
)

// servedBy returns a store whose every request goes to a handler.
func servedBy(t *testing.T, options cloud.Options, handler http.HandlerFunc) store.Store {
	server, none := httptest.NewServer(handler), filepath.Join(t.TempDir(), "none")
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_PROFILE": "", "AWS_CONFIG_FILE": none,
		"AWS_SHARED_CREDENTIALS_FILE": none, "AWS_EC2_METADATA_DISABLED": "true", "GCE_METADATA_HOST": server.Listener.Addr().String(),
	} {
		t.Setenv(name, value)
	}
	options.S3Endpoint, options.GCSEndpoint, options.Pause = server.URL, server.URL, time.Millisecond
	return cloud.New(options)
}

func TestASetIsReadFromABucketThatAllowsOnlyGetObject(t *testing.T) {
	disk := new(storetest.Memory)
	require.NoError(t, fixture.Publish(t.Context(), "set", publishing.Options{Store: disk}, shard.Manifest{}, record.None, [][]byte{{1}, {2}}))
	files, refusal := disk.Files("set"), "AccessDenied"
	handler := func(w http.ResponseWriter, r *http.Request) {
		if content, ok := files[strings.TrimPrefix(r.URL.Path, "/b/set/")]; ok && refusal == "AccessDenied" && r.Header.Get("X-Amz-Request-Payer") == "requester" {
			w.Header().Set("ETag", `"1"`)
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
			return
		}
		http.Error(w, "<Error><Code>"+refusal+"</Code></Error>", http.StatusForbidden)
	}
	open := func(path string, pays bool) (*shard.Set, error) {
		return shard.Open(t.Context(), "s3://b/"+path, shard.Options{Store: servedBy(t, cloud.Options{RequesterPays: pays}, handler)})
	}
	for _, path := range []string{"set", "set/tfshard.json", "set/train-00000-of-00001.tfrecord"} {
		set, err := open(path, true)
		require.NoError(t, err, path)
		require.NotNil(t, set.Manifest)
		payload, err := set.Record(t.Context(), 1)
		require.NoError(t, err)
		assert.Equal(t, []byte{2}, payload)
	}
	report, err := check.Verify(t.Context(), []string{"s3://b/set"}, check.Options{Shards: shard.Options{Store: servedBy(t, cloud.Options{RequesterPays: true}, handler)}})
	require.NoError(t, err)
	assert.Empty(t, report.Problems)

	_, err = open("set", false)
	require.ErrorContains(t, err, "403 Forbidden")
	files["tfshard.pending"] = []byte("{}")
	_, err = open("set", true)
	require.ErrorIs(t, err, shard.ErrPending)
	refusal = "InvalidAccessKeyId"
	_, err = open("set", true)
	require.ErrorContains(t, err, refusal)
	assert.NotErrorIs(t, err, fs.ErrNotExist)
}

func TestARenameLeavesNoCopyToBeBilledFor(t *testing.T) {
	var mutex sync.Mutex
	var changes []string
	files := servedBy(t, cloud.Options{BillingProject: "payer"}, func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		if query := r.URL.Query(); r.Method != http.MethodHead && r.Method != http.MethodGet {
			changes = append(changes, strings.TrimSpace(r.Method+" "+r.URL.Path+" "+query.Get("versionId")+query.Get("userProject")))
		}
		w.Header().Set("X-Amz-Version-Id", "v7")
		_, _ = io.WriteString(w, map[bool]string{true: "{}", false: "<CopyObjectResult/>"}[strings.HasPrefix(r.URL.Path, "/storage/")])
	})
	require.NoError(t, files.Rename(t.Context(), "s3://b/old", "s3://b/new"))
	require.NoError(t, files.Rename(t.Context(), "gs://b/old", "gs://b/new"))
	assert.Equal(t, []string{"PUT /b/new", "DELETE /b/old", "DELETE /b/old v7", "POST /storage/v1/b/b/o/old/moveTo/o/new payer"}, changes)
}
