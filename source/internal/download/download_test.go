package download_test

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/network"
	"github.com/tfshard/tfshard/source/internal/download"
)

var content = strings.Repeat("0123456789", 10)

func digestOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func whole(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

func ignoringRanges(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, content) }

// cut sends the first 40 bytes, and hangs up.
func cut(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	_, _ = io.WriteString(w, content[:40])
}

func stalling(w http.ResponseWriter, r *http.Request) {
	cut(w, r)
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// server gives its answers in turn, and then repeats the last.
type server struct {
	download.Request
	mutex  sync.Mutex
	ranges []string // Of each request.
}

func serve(t *testing.T, answers ...http.HandlerFunc) *server {
	s := &server{}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		answer := answers[min(len(s.ranges), len(answers)-1)]
		s.ranges = append(s.ranges, r.Header.Get("Range"))
		s.mutex.Unlock()
		answer(w, r)
	}))
	t.Cleanup(listener.Close)
	s.Request = download.Request{URL: listener.URL + "/set.tar?token=secret", SHA256: digestOf(content), Folder: t.TempDir(), Limits: network.Options{Pause: time.Millisecond}}
	return s
}

func (s *server) asked() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.ranges
}

func (s *server) fetch(t *testing.T) error {
	file, err := download.Open(t.Context(), s.Request)
	if err != nil {
		return err
	}
	defer file.Close()
	got, err := io.ReadAll(file)
	assert.Equal(t, content, string(got))
	return err
}

func TestManyCallersShareOneDownload(t *testing.T) {
	s := serve(t, whole)
	var progress [2]int64
	s.Progress = func(done, total int64) { progress = [2]int64{done, total} }
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() { assert.NoError(t, s.fetch(t)) })
	}
	callers.Wait()
	assert.Len(t, s.asked(), 1)
	assert.Equal(t, [2]int64{100, 100}, progress)
}

func TestABrokenTransferGoesOn(t *testing.T) {
	for _, last := range []http.HandlerFunc{whole, ignoringRanges} {
		s := serve(t, status(503), cut, status(429), last)
		require.NoError(t, s.fetch(t))
		assert.Equal(t, []string{"", "", "bytes=40-", "bytes=40-"}, s.asked())
	}
	s := serve(t, stalling, whole)
	s.Limits.Patience = 200 * time.Millisecond
	assert.NoError(t, s.fetch(t))
}

func TestRetriesAreBoundedAndTheNextRunResumes(t *testing.T) {
	s := serve(t, cut, cut, cut, cut, cut, whole)
	require.ErrorContains(t, s.fetch(t), "tried 5 times")
	require.NoError(t, s.fetch(t))
	assert.Equal(t, "bytes=40-", s.asked()[5])

	s = serve(t, status(404))
	assert.EqualError(t, s.fetch(t), "the server answered 404 Not Found")
	assert.Len(t, s.asked(), 1)
}

func TestAMismatchNamesBothDigestsAndIsNotKept(t *testing.T) {
	s := serve(t, whole)
	s.SHA256 = digestOf("other")
	assert.ErrorContains(t, s.fetch(t), digestOf(content)+", and "+s.SHA256)
	assert.NoFileExists(t, filepath.Join(s.Folder, s.SHA256))
	assert.NoFileExists(t, filepath.Join(s.Folder, s.SHA256+".part"))
}

func TestADamagedCacheIsFetchedAgain(t *testing.T) {
	for _, ending := range []string{"", ".part"} {
		s := serve(t, whole)
		require.NoError(t, os.WriteFile(filepath.Join(s.Folder, s.SHA256+ending), []byte("rot"), 0o644))
		assert.NoError(t, s.fetch(t))
	}
}

func TestCancellingStopsADownloadAndShowsNoSecret(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := serve(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	_, err := download.Open(ctx, s.Request)
	require.ErrorIs(t, err, context.Canceled)
	assert.NotContains(t, err.Error()+address.Public(s.URL), "secret")
}

func TestASecretDoesNotFollowARedirect(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.NotContains(t, fmt.Sprint(r.URL, r.Header), "secret")
		whole(w, r)
	})
	s := serve(t, http.RedirectHandler(address.Public(other.URL), http.StatusFound).ServeHTTP)
	require.NoError(t, s.fetch(t))
	assert.Len(t, other.asked(), 1)
}

func TestOnlyTheDefaultFolderLosesOldDownloads(t *testing.T) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	user, err := os.UserCacheDir()
	require.NoError(t, err)
	for _, named := range []string{"", t.TempDir()} {
		folder := cmp.Or(named, filepath.Join(user, "tfshard", "downloads"))
		old, recent := filepath.Join(folder, digestOf("old")), filepath.Join(folder, digestOf("recent"))
		require.NoError(t, os.MkdirAll(folder, 0o777))
		for _, path := range []string{old, recent} {
			require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
		}
		require.NoError(t, os.Chtimes(old, time.Time{}, time.Now().Add(-48*time.Hour)))
		s := serve(t, whole)
		s.Folder, s.MaxSize = named, 1
		require.NoError(t, s.fetch(t))
		_, err := os.Stat(old)
		assert.Equal(t, named == "", os.IsNotExist(err))
		assert.FileExists(t, recent)
	}
}
