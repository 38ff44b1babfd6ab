package store

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"sync"
	"time"
)

// leaseTime is how long a killed holder keeps others waiting.
const leaseTime = 30 * time.Second

// lease locks a file where the file system has no locks, as on Lustre without the option flock.
//
// The holder keeps appending to the file. One that is empty, or has not grown for leaseTime, goes
// to the first who then appends a token. So no two clocks are compared.
func lease(ctx context.Context, path string) (unlock func(), err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	if err := win(ctx, file); err != nil {
		_ = file.Close()
		return nil, err
	}
	held, release := context.WithCancel(context.Background())
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for sleep(held, leaseTime/10) == nil {
			_, _ = file.WriteString(".") // After a failure, the next try comes in time.
			_ = file.Sync()
		}
	})
	return func() {
		release()
		renewing.Wait()
		_, _ = file.Close(), os.Remove(path)
	}, nil
}

func win(ctx context.Context, file *os.File) error {
	found, err := file.Stat()
	if err != nil {
		return err
	}
	for began := time.Now(); found.Size() > 0 && time.Since(began) < leaseTime; {
		if err := sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		} else if now, _ := os.Stat(file.Name()); !os.SameFile(found, now) || now.Size() != found.Size() {
			return ErrLocked
		}
	}
	token := rand.Text()
	if _, err := file.WriteString(token); err != nil {
		return err
	}
	first, err := io.ReadAll(io.NewSectionReader(file, found.Size(), int64(len(token))))
	if now, _ := os.Stat(file.Name()); err == nil && (string(first) != token || !os.SameFile(found, now)) {
		return ErrLocked
	}
	return err
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err()
}
