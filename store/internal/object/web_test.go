package object_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/cli"
	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/files/network"
	"github.com/tfshard/tfshard/internal/testing/cloudtest"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/source"
	"github.com/tfshard/tfshard/store"
	"github.com/tfshard/tfshard/store/internal/object"
)

func webStore() store.Store {
	return object.New(object.Options{Options: network.Options{Pause: time.Microsecond, Patience: 300 * time.Millisecond}}, nil)
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

// site returns a folder that has a set of 6 records in set/.
func site(t *testing.T) string {
	images, top := fixture.Files{}, t.TempDir()
	for i := range 6 {
		images[fmt.Sprintf("%d/%d.png", i%2, i)] = fixture.PNG(8, 8, i)
	}
	_, err := encode.Pack(t.Context(), source.Folder(images.Write(t), source.Options{}), filepath.Join(top, "set"), encode.Options{Shards: 2})
	require.NoError(t, err)
	return top
}

// likeABucket knows no folders, and answers 403 for what is missing or not signed.
func likeABucket(top, query string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if info, err := os.Stat(filepath.Join(top, r.URL.Path)); err != nil || info.IsDir() || r.URL.RawQuery != query {
			w.WriteHeader(http.StatusForbidden)
		} else {
			http.ServeFile(w, r, filepath.Join(top, r.URL.Path))
		}
	}
}

func TestSetsOnTheWeb(t *testing.T) {
	top := site(t)
	var count atomic.Int64
	faults := []cloudtest.Fault{cloudtest.Unavailable, cloudtest.None, cloudtest.Cut, cloudtest.None, cloudtest.LostAnswer, cloudtest.None}
	plain := serve(t, http.FileServer(http.Dir(top)).ServeHTTP)
	flaky := cloudtest.Proxy(t, plain, func(*http.Request) cloudtest.Fault {
		if n := count.Add(1); n != 20 {
			return faults[n%6]
		}
		return cloudtest.Stall
	})
	for _, server := range []string{plain, flaky, serve(t, likeABucket(top, ""))} {
		for _, path := range []string{"/set", "/set/", "/set/tfshard.json", "/set/train@2.tfrecord"} {
			report, err := check.Verify(t.Context(), []string{server + path}, check.Options{Shards: shard.Options{Store: webStore()}})
			require.NoError(t, err, path)
			assert.EqualValues(t, 6, report.Records)
			assert.Empty(t, report.Unchecked)
		}
	}
}

func TestWebErrorsNameTheCause(t *testing.T) {
	long := strings.Repeat("x", 2<<20)
	for want, handle := range map[string]http.HandlerFunc{
		"503 Service Unavailable": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"i/o timeout":             func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"does not send parts": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(len(long)))
			_, _ = io.WriteString(w, long)
		},
		`sent the range "bytes 5-9/10"`: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Range", "bytes 5-9/10")
			w.WriteHeader(http.StatusPartialContent)
		},
		"changed": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", `"`+r.Header.Get("Range")+`"`)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(long))
		},
	} {
		files := object.New(object.Options{Options: network.Options{Attempts: 2, Pause: time.Microsecond, Patience: 300 * time.Millisecond}}, nil)
		_, err := fileio.AppendFile(t.Context(), files, nil, serve(t, handle)+"/file?secret")
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestNoCommandShowsASecret(t *testing.T) {
	store.Register("http", webStore())
	top := site(t)
	server := strings.Replace(serve(t, likeABucket(top, "signature=secret")), "://", "://user:secret@", 1)
	run := func(path string, mustWork bool) {
		for _, call := range []string{
			"verify URL --deep --junit OUT", "verify URL URL", "read URL", "read URL --shuffle global --save-state OUT", "info URL", "cat URL", "get URL 0/0.png",
			"extract URL OUT", "preview URL OUT.html", "reshard URL OUT", "repair URL OUT",
			"! index URL", "! pack URL OUT", "! reshard URL URL", "! read URL --split none", "! read URL --label-kind text", "! read URL --charset file:URL",
			"! read URL --state URL", "! read URL --save-state URL", "! read URL --npz URL", "! preview URL URL", "! extract URL URL", "! verify URL --junit URL",
		} {
			for _, format := range []string{"", " --json"} {
				var output strings.Builder
				out := t.TempDir()
				line, fails := strings.CutPrefix(strings.NewReplacer("URL", server+path+"?signature=secret", "OUT", out+"/out").Replace(call+format), "! ")
				code := cli.Program{}.Run(t.Context(), strings.Fields(line), nil, &output, &output)
				assert.True(t, code == 0 || fails || !mustWork, "%s: %s", line, &output)
				assert.NotContains(t, fmt.Sprintf("%s %s", &output, fixture.Read(t, out)), "secret", line)
			}
		}
	}
	run("/set", true)
	run("/missing", false)
	require.NoError(t, os.Truncate(filepath.Join(top, "set", "train-00001-of-00002.tfrecord"), 50))
	run("/set", false)
}

func TestASecretDoesNotFollowARedirect(t *testing.T) {
	var requests atomic.Int64
	other := strings.Replace(serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		assert.NotContains(t, fmt.Sprint(r.URL, r.Header), "secret")
		assert.Empty(t, r.Header.Get("Authorization"))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader("content"))
	}), "127.0.0.1", "localhost", 1)
	for location, want := range map[string]string{other + "/file": "", "/file?secret": "redirected 10 times", "/%zz?secret": "not valid"} {
		first := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", location)
			w.WriteHeader(http.StatusFound)
		})
		_, err := webStore().Open(t.Context(), strings.Replace(first, "://", "://user:secret@", 1)+"/file?secret")
		if want == "" {
			require.NoError(t, err)
		} else if assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), "secret")
		}
	}
	assert.EqualValues(t, 1, requests.Load())
}

func TestAPasswordWithASeparatorIsNotShown(t *testing.T) {
	for _, password := range []string{"secret/secret", "secret?secret", "secret#secret"} {
		_, err := webStore().Open(t.Context(), "http://user:"+password+"@127.0.0.1/file?secret")
		assert.ErrorContains(t, err, "open http://127.0.0.1/file: the URL is not valid")
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestAnExpiredTokenIsNoBadSample(t *testing.T) {
	_, err := webStore().Open(t.Context(), serve(t, likeABucket(t.TempDir(), "fresh"))+"/file?expired")
	assert.ErrorIs(t, err, store.ErrUnavailable)
}
