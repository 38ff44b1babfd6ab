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
	"math"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/cachedir"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/files/network"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// Request asks for one file.
type Request struct {
	URL    string
	SHA256 string // In lower-case hex.
	// Folder is the cache. The default is tfshard/downloads in the user's.
	Folder string
	// MaxSize bounds the default folder, at 100 GB unless set. A folder that the user names is left to grow.
	MaxSize int64
	// Progress, if set, is told the bytes that are there. The total is -1 if it is unknown.
	Progress func(done, total int64)
	// Limits has the time-outs. The defaults are 5 attempts, and a first pause of up to 500 ms.
	Limits network.Options
}

var names = regexp.MustCompile(`^[0-9a-f]{64}(\.part)?$`)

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
	r.Limits.Attempts, r.Limits.Pause = cmp.Or(r.Limits.Attempts, 5), cmp.Or(r.Limits.Pause, 500*time.Millisecond)
	r.Limits = r.Limits.WithDefaults()
	cache := cachedir.Folder{Store: store.Local{}, Path: r.Folder, MaxSize: math.MaxInt64, Names: names}
	if r.Folder == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return nil, problem.Errorf("%w: give a folder with {Options.DownloadFolder}", err)
		}
		cache.Path, cache.MaxSize = filepath.Join(user, "tfshard", "downloads"), cmp.Or(r.MaxSize, 100e9)
	}
	path := cache.Join(r.SHA256)
	if file := openChecked(path, r.SHA256); file != nil {
		return file, nil
	}
	// The ranks of a job all ask at once: one downloads, and the others wait.
	unlock, err := cache.Lock(ctx, r.SHA256+".lock")
	if err != nil {
		return nil, err
	}
	defer unlock()
	if file := openChecked(path, r.SHA256); file != nil {
		return file, nil
	} else if err := r.download(ctx, path+".part"); err != nil {
		return nil, err
	} else if err := fileio.Promote(ctx, cache.Store, path, path+".part", nil); err != nil {
		return nil, err
	}
	// The new file is needed whether it fits or not.
	_, _ = cache.MakeRoom(ctx, 0, func(other cachedir.File) bool { return time.Since(other.Used) > 24*time.Hour })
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
	cachedir.Touch(path)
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
