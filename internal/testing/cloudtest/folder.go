package cloudtest

import (
	"encoding/xml"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// ServeFolder returns the URL of a server that answers each request after a delay. It has the folder's files under
// /bucket/, both for the web and as a read-only S3 bucket. The kernel sends the files, so it takes little processor time.
func ServeFolder(t testing.TB, folder string, delay time.Duration) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		if query := r.URL.Query(); query.Has("list-type") {
			list(w, folder, query.Get("prefix"))
			return
		}
		name := filepath.Join(folder, strings.TrimPrefix(path.Clean(r.URL.Path), "/bucket"))
		if info, err := os.Stat(name); err != nil || info.IsDir() {
			http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
			return
		}
		w.Header().Set("ETag", version)
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeFile(w, r, name)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

const version = `"1"`

// list answers S3's ListObjectsV2, for a prefix that is a folder.
func list(w http.ResponseWriter, folder, prefix string) {
	type object struct {
		Key, ETag string
		Size      int64
	}
	type ListBucketResult struct{ Contents []object }
	var result ListBucketResult
	entries, _ := fs.ReadDir(os.DirFS(folder), path.Clean(prefix)) // A missing folder has no objects.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !info.IsDir() {
			result.Contents = append(result.Contents, object{prefix + entry.Name(), version, info.Size()})
		}
	}
	_ = xml.NewEncoder(w).Encode(result) // The client meets a broken connection itself.
}
