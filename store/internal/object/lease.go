package object

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/network"
	"github.com/tfshard/tfshard/store"
)

// A lock is an object that its holder keeps rewriting, each time on condition
// that it is still the version that the holder read. No two clocks are compared:
//
//   - a writer that sees it change or go is refused;
//   - a writer that sees no change for a whole lease takes it over;
//   - a holder changes the folder only within half a lease of the start of a renewal that succeeded.
const renewalsPerLease = 10 // Cloud Storage allows one write a second to a name.

var errLockLost = errors.New("the lock on its folder was lost, and another writer may be at work here: run the command again")

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

type lease struct {
	place
	options Options
	folder  string
	holder  string // Starts the object's content.
	lost    context.Context
	lose    context.CancelFunc

	mutex    sync.Mutex // Held through a renewal.
	renewals int

	fresh   sync.Mutex
	renewed time.Time
}

// Lock implements store.Store. It guards the folder that holds path.
func (s *Store) Lock(ctx context.Context, path string) (func(), error) {
	p, err := s.locate(ctx, path)
	if err != nil {
		return nil, err
	}
	l := &lease{place: p, options: s.options, folder: address.Dir(path), holder: rand.Text()}
	if err := l.acquire(ctx); errors.Is(err, store.ErrLocked) {
		return nil, err
	} else if err != nil {
		l.release(ctx) // The write may have arrived, though its answer did not.
		return nil, p.fail("lock", err)
	}
	l.lost, l.lose = context.WithCancel(context.WithoutCancel(ctx))
	s.leases.Store(l, nil)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for sleep(l.lost, s.options.Lease/renewalsPerLease) == nil {
			_ = l.renew(l.lost) // The next change of the folder tries again, and reports it.
		}
	})
	return func() {
		l.lose()
		renewing.Wait()
		s.leases.Delete(l)
		l.release(ctx)
	}, nil
}

// look reads the lock. It returns its version, or "" if there is none, and whether it is ours.
func (l *lease) look(ctx context.Context) (version string, ours bool, err error) {
	var content [64]byte
	n, info, err := l.readHead(ctx, l.options, content[:])
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	return info.Version, bytes.HasPrefix(content[:n], []byte(l.holder)), err
}

// claim writes the lock on condition that it still has this version. The content
// differs each time, because S3's version is a hash of the content.
func (l *lease) claim(ctx context.Context, version string) error {
	began := time.Now()
	l.renewals++
	var content io.Reader = strings.NewReader(fmt.Sprintln(l.holder, l.renewals))
	err := l.Write(ctx, l.key, content, Condition{Missing: version == "", Version: version})
	if errors.Is(err, network.ErrCondition) || version != "" && errors.Is(err, fs.ErrNotExist) {
		// A retry is refused if the first try arrived.
		var now string
		var ours bool
		if now, ours, err = l.look(ctx); err == nil && !ours {
			return store.ErrLocked
		} else if err == nil && now == version {
			return errors.New("the server refused a conditional write whose condition held")
		}
	}
	if err == nil {
		l.fresh.Lock()
		l.renewed = began
		l.fresh.Unlock()
	}
	return err
}

func (l *lease) acquire(ctx context.Context) error {
	first, _, err := l.look(ctx)
	version := first
	for began := time.Now(); err == nil && version != "" && time.Since(began) < l.options.Lease; {
		if err = sleep(ctx, l.options.Lease/renewalsPerLease/4); err == nil {
			version, _, err = l.look(ctx)
		}
		if err == nil && version != first { // Renewed or released: its holder was alive when this writer came.
			return store.ErrLocked
		}
	}
	if err != nil {
		return err
	}
	return l.claim(ctx, version)
}

// check returns the lock's version if it is still ours, and otherwise stops every change of the folder.
func (l *lease) check(ctx context.Context) (string, error) {
	version, ours, err := l.look(ctx)
	if err == nil && !ours {
		l.lose()
	}
	if l.lost.Err() != nil {
		return "", errLockLost
	}
	return version, err
}

func (l *lease) renew(ctx context.Context) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.age() < l.options.Lease/renewalsPerLease/2 {
		return nil // Another goroutine has just done it.
	}
	version, err := l.check(ctx)
	if err == nil {
		err = l.claim(ctx, version)
	}
	if errors.Is(err, store.ErrLocked) {
		l.lose()
		return errLockLost
	}
	return err
}

// age is the time since the last renewal. It uses both clocks, since the monotonic one stops while a machine sleeps.
func (l *lease) age() time.Duration {
	l.fresh.Lock()
	defer l.fresh.Unlock()
	return max(time.Since(l.renewed), time.Since(l.renewed.Round(0)))
}

// release removes the lock if it is ours. One that stays only makes the next writer wait.
func (l *lease) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.options.Lease/2)
	defer cancel()
	if l.age() > l.options.Lease/2 && !l.renewed.IsZero() {
		return // It could be taken over between the look and the removal.
	}
	if _, ours, _ := l.look(ctx); ours {
		_ = l.Delete(ctx, l.key)
	}
}

// leaseOver returns the lock that we hold on the nearest folder around path, or nil.
func (s *Store) leaseOver(path string) (nearest *lease) {
	for key := range s.leases.Range {
		if l := key.(*lease); address.Within(path, l.folder) && (nearest == nil || len(l.folder) > len(nearest.folder)) {
			nearest = l
		}
	}
	return nearest
}

// fence fails unless the lock over path, if we hold one, is fresh. The context that it returns ends if the lock is lost.
func (s *Store) fence(ctx context.Context, path string) (_ context.Context, release func(), err error) {
	l := s.leaseOver(path)
	switch {
	case l == nil:
		return ctx, func() {}, nil
	case l.lost.Err() != nil:
		return nil, nil, errLockLost
	case l.age() > l.options.Lease/2:
		if err := l.renew(ctx); err != nil {
			return nil, nil, err
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(l.lost, func() { cancel(errLockLost) })
	return ctx, func() { stop(); cancel(nil) }, nil
}

// SyncFolder implements store.Store. Every change is durable already. But a writer
// syncs between its steps, so here it learns whether the folder's lock is still its own.
func (s *Store) SyncFolder(ctx context.Context, folder string) error {
	l := s.leaseOver(folder)
	if l == nil || l.folder != address.Join(folder) {
		return nil
	}
	_, err := l.check(ctx)
	return l.fail("lock", err)
}
