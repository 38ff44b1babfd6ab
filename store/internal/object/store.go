package object

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/network"
	"github.com/tfshard/tfshard/store"
)

// pageSize is the most keys that S3 and Cloud Storage give in one answer.
const pageSize = 1000

// Options bound the waiting. Zero stands for a default.
type Options struct {
	network.Options
	// Lease is how long a lock outlives a killed holder.
	Lease time.Duration
}

// Store is the store.Store of URLs. A folder is there while a key lies below it.
type Store struct {
	options Options
	connect func(ctx context.Context, scheme, name string) (Bucket, error)
	web     web

	mutex   sync.Mutex
	buckets map[string]Bucket
	leases  sync.Map     // The keys are *lease.
	runs    atomic.Int64 // How many runs hold blocks, over all files.
}

// New returns a Store that calls connect once for each bucket, when it is first used.
func New(options Options, connect func(ctx context.Context, scheme, name string) (Bucket, error)) *Store {
	options = Options{options.WithDefaults(), cmp.Or(options.Lease, 30*time.Second)}
	return &Store{options: options, connect: connect, web: web{options: options.Options, client: options.NewClient()}, buckets: map[string]Bucket{}}
}

// place is the bucket and key of a path.
type place struct {
	Bucket
	key, path string
}

func (p place) prefix() string { return strings.TrimPrefix(p.key+"/", "/") }

func (p place) fail(operation string, err error) error {
	if err == nil {
		return nil
	}
	if err = network.Cause(err); !isMissing(err) && !errors.Is(err, store.ErrChanged) {
		err = unavailable{err}
	}
	return &fs.PathError{Op: operation, Path: address.Public(p.path), Err: err}
}

// isMissing is true only if the server says so. A refused request, as with an expired token, does not tell.
func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission)
}

// unavailable shows errors.Is only a few causes. A broken connection's is io.EOF, which callers would take for the end of the file.
type unavailable struct{ cause error }

func (u unavailable) Error() string { return u.cause.Error() }

func (u unavailable) Is(target error) bool {
	return target == store.ErrUnavailable ||
		slices.Contains([]error{fs.ErrPermission, fs.ErrNotExist, errors.ErrUnsupported, context.Canceled, context.DeadlineExceeded}, target) && errors.Is(u.cause, target)
}

func (s *Store) locate(ctx context.Context, path string) (p place, err error) {
	p.path = path
	u, ok := address.Parse(address.Join(path))
	switch {
	case !ok || u.Host == "":
		err = errors.New("a URL needs a bucket or a host after its ://")
	case u.IsWeb():
		p.Bucket, p.key = s.web, path
	case u.User != "":
		err = errors.New("credentials do not go in a bucket's URL: set them in the environment")
	default:
		p.key = strings.TrimPrefix(u.Path, "/")
		p.Bucket, err = s.bucket(ctx, u)
	}
	return p, p.fail("open", err)
}

func (s *Store) bucket(ctx context.Context, u address.URL) (bucket Bucket, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	name := u.Scheme + "://" + u.Host
	if bucket = s.buckets[name]; bucket == nil {
		if bucket, err = s.connect(ctx, u.Scheme, u.Host); err == nil {
			s.buckets[name] = bucket
		}
	}
	return bucket, err
}

// Stat implements store.Store. An object hides a folder of the same name, unless it is empty: tools make those to mark folders.
func (s *Store) Stat(ctx context.Context, path string) (fs.FileInfo, error) {
	p, err := s.locate(ctx, path)
	if err != nil {
		return nil, err
	}
	// Ask for the object and the folder at once, since opening a set makes several such calls in a row.
	var asking sync.WaitGroup
	var filled bool
	var listErr error
	asking.Go(func() { filled, listErr = p.holds(ctx, func(Info) bool { return true }) })
	info, err := Info{}, fs.ErrNotExist
	if p.key != "" {
		info, err = p.Stat(ctx, p.key)
	}
	asking.Wait()
	switch {
	case err == nil && (info.Bytes > 0 || !filled):
		return info, nil
	case err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission): // The permission may cover only the keys below.
		return nil, p.fail("stat", err)
	case filled || p.key == "" && listErr == nil:
		return Info{Key: p.key + "/"}, nil
	case deniesListing(listErr) && s.leaseOver(path) == nil:
		return nil, p.fail("stat", hidden{listErr})
	case listErr != nil && !errors.Is(listErr, errors.ErrUnsupported):
		return nil, p.fail("stat", listErr)
	default:
		return nil, p.fail("stat", s.clarify(ctx, p, err))
	}
}

// holds reports whether the folder has an entry that counts.
func (p place) holds(ctx context.Context, counts func(Info) bool) (bool, error) {
	for info, err := range p.List(ctx, p.prefix(), 2) {
		if err != nil || counts(info) {
			return err == nil, err
		}
	}
	return false, nil
}

// List implements store.Store. On the web, and in a bucket that may not be listed, it fails with errors.ErrUnsupported.
func (s *Store) List(ctx context.Context, folder string) iter.Seq2[fs.FileInfo, error] {
	return func(yield func(fs.FileInfo, error) bool) {
		p, err := s.locate(ctx, folder)
		if err != nil {
			yield(nil, err)
			return
		}
		exists := p.key == ""
		var empty []Info // They wait, since a folder of the same name takes their place.
		folders := map[string]bool{}
		for info, err := range p.List(ctx, p.prefix(), pageSize) {
			if deniesListing(err) {
				err = unlisted{err}
			}
			if err != nil {
				yield(nil, p.fail("list", err))
				return
			}
			if exists = true; info.Key == p.prefix() {
				continue // Consoles make such an object to stand for an empty folder.
			}
			// Joined to the folder, these names would lead somewhere else.
			if name := strings.TrimSuffix(strings.TrimPrefix(info.Key, p.prefix()), "/"); name == "" || name == "." || name == ".." {
				info = Info{Key: strconv.Quote(name), odd: true}
			}
			if info.IsDir() {
				folders[info.Key] = true
			}
			if info.Bytes == 0 && !info.IsDir() {
				empty = append(empty, info)
			} else if !yield(info, nil) {
				return
			}
		}
		for _, info := range empty {
			if !folders[info.Key+"/"] && !yield(info, nil) {
				return
			}
		}
		if !exists {
			yield(nil, p.fail("list", fs.ErrNotExist))
		}
	}
}

// MakeFolder implements store.Store. There is nothing to make.
func (s *Store) MakeFolder(ctx context.Context, path string) error { return s.allow(ctx, path) }

// allow fails for a web URL, and for a path whose lock was lost.
func (s *Store) allow(ctx context.Context, path string) error {
	return s.change(ctx, "write", path, func(context.Context, place) error { return nil })
}

// Remove implements store.Store.
func (s *Store) Remove(ctx context.Context, path string) error {
	return s.change(ctx, "remove", path, func(ctx context.Context, p place) error {
		err := fs.ErrNotExist
		if p.key != "" {
			_, err = p.Stat(ctx, p.key)
		}
		if err == nil {
			return p.deleteFound(ctx)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		filled, listErr := p.holds(ctx, func(info Info) bool { return info.Key != p.prefix() })
		if filled || p.key == "" {
			return errors.New("the folder is not empty")
		} else if listErr != nil {
			return listErr
		}
		p.key = p.prefix() // Some servers and consoles keep an object for a folder.
		if _, err := p.Stat(ctx, p.key); err != nil {
			return err
		}
		return p.deleteFound(ctx)
	})
}

// deleteFound removes an object that was just seen. A retry finds it gone if the first try arrived.
func (p place) deleteFound(ctx context.Context) error {
	if err := p.Delete(ctx, p.key); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// change runs an operation that writes, under any lock that we hold on a folder above path.
func (s *Store) change(ctx context.Context, operation, path string, do func(context.Context, place) error) error {
	p, err := s.locate(ctx, path)
	if err != nil {
		return err
	} else if p.Bucket == s.web {
		return p.fail(operation, errReadOnly)
	}
	ctx, release, err := s.fence(ctx, path)
	if err != nil {
		return p.fail(operation, err)
	}
	defer release()
	if err = do(ctx, p); err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return p.fail(operation, err)
}
