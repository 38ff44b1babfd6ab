package cli

import (
	"context"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"time"
)

// interruptible returns a stream on which a signal ends the wait for a reader that has stalled.
func interruptible(signalled context.Context, stream *os.File) io.Writer {
	if info, err := stream.Stat(); err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return stream
	}
	return &stallingWriter{stream: stream, signalled: signalled}
}

// stallingWriter writes on another goroutine, since nothing can end a write to a full pipe.
type stallingWriter struct {
	stream    io.Writer
	signalled context.Context
	abandoned atomic.Bool
}

func (w *stallingWriter) Write(p []byte) (int, error) {
	if w.abandoned.Load() {
		return 0, errInterrupted
	}
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = w.stream.Write(p)
		done <- err
	}()
	select {
	case err := <-done:
		return n, err
	case <-w.signalled.Done():
	}
	select {
	case err := <-done:
		return n, err
	case <-time.After(time.Second): // A reader that keeps up still gets the last lines whole.
		w.abandoned.Store(true)
		return 0, errInterrupted
	}
}
