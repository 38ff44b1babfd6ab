// Package download keeps files from the web in a cache, by their SHA-256.
package download

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/tfshard/tfshard/internal/address"
)

// Request asks for one file.
type Request struct {
	URL    string
	SHA256 string // In lower-case hex.
	// Folder is the cache. The default is tfshard/downloads in the user's.
	Folder string
	// Progress, if set, is told the bytes that are there. The total is -1 if it is unknown.
	Progress func(done, total int64)
	// Pause is the wait before the first retry, and doubles. Patience is how long the server may be silent.
	Pause, Patience time.Duration
}

// IsURL reports whether a path is one to download.
func IsURL(path string) bool {
	u, _ := address.Parse(path)
	return u.IsWeb()
}

// Check reads content, and fails unless it has the given SHA-256.
func Check(content io.ReaderAt, want string) error {
	hash := sha256.New()
	if _, err := io.CopyBuffer(hash, io.NewSectionReader(content, 0, 1<<62), make([]byte, 1<<20)); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != want {
		return fmt.Errorf("its SHA-256 is %s, and %s was expected", got, want)
	}
	return nil
}

// Open returns the file, checked. It downloads what the cache lacks of it.
func Open(ctx context.Context, r Request) (*os.File, error) {
	r.Pause, r.Patience = cmp.Or(r.Pause, 500*time.Millisecond), cmp.Or(r.Patience, 30*time.Second)
	if r.Folder == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("%w: give a folder with --download-dir", err)
		}
		r.Folder = filepath.Join(cache, "tfshard", "downloads")
	}
	path := filepath.Join(r.Folder, r.SHA256)
	if file := openChecked(path, r.SHA256); file != nil {
		return file, nil
	}
	if err := os.MkdirAll(r.Folder, 0o777); err != nil {
		return nil, err
	}
	// The ranks of a job all ask at once: one downloads, and the others wait.
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	if file := openChecked(path, r.SHA256); file != nil {
		return file, nil
	}
	if err := r.download(ctx, path+".part"); err != nil {
		return nil, err
	}
	if err := os.Rename(path+".part", path); err != nil {
		return nil, err
	}
	return os.Open(path)
}

func openChecked(path, digest string) *os.File {
	file, err := os.Open(path)
	if err != nil {
		return nil
	} else if Check(file, digest) != nil {
		_ = file.Close()
		return nil
	}
	return file
}

// download completes a partial file. It keeps one that is unfinished, and removes one that is wrong.
func (r *Request) download(ctx context.Context, path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	t := transfer{Request: r, file: file}
	t.size, err = file.Seek(0, io.SeekEnd)
	inherited := t.size > 0
	if err == nil {
		err = t.run(ctx)
	}
	if err != nil && t.size == 0 {
		return errors.Join(err, file.Close(), os.Remove(path))
	} else if err != nil {
		return errors.Join(err, file.Close())
	}
	mismatch := Check(file, r.SHA256)
	if err := file.Close(); mismatch == nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	} else if inherited { // The fault may lie in what an earlier run left.
		return r.download(ctx, path)
	}
	return fmt.Errorf("%w, so the download was not kept", mismatch)
}
