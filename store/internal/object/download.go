package object

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/tfshard/tfshard/internal/files/network"
	"github.com/tfshard/tfshard/store"
)

// download reads one range of an object from start to end, and resumes where a body breaks. It must be closed.
type download struct {
	place
	ctx         context.Context
	options     Options
	offset, end int64 // What is left of the range.
	// All bytes come from one version: info's if pinned is set, and otherwise the first that is met.
	info   Info
	pinned bool

	// The request under way, if body is set.
	body    io.ReadCloser
	request context.Context
	cancel  context.CancelCauseFunc
}

// readHead fills buffer from the start of whichever version of the object is there.
func (p place) readHead(ctx context.Context, options Options, buffer []byte) (int, Info, error) {
	d := download{place: p, ctx: ctx, options: options, end: int64(len(buffer))}
	defer d.close()
	n, err := d.read(buffer)
	return n, d.info, err
}

// read fills buffer with the next bytes, or up to the object's end.
func (d *download) read(buffer []byte) (done int, err error) {
	err = d.options.Retry(d.ctx, isBroken, func() (bool, error) {
		n, err := d.attempt(buffer[done:])
		if done, d.offset, d.pinned = done+n, d.offset+int64(n), d.pinned || n > 0; err != nil {
			d.close()
		}
		return n > 0, err
	})
	return done, err
}

// skip passes n bytes with read or attempt.
func skip(n int64, read func([]byte) (int, error)) (err error) {
	for ; n > 0 && err == nil; n -= minBlock {
		scratch := newBlock(0, minBlock)
		_, err = read(scratch.bytes[:min(n, minBlock)])
		scratch.recycle()
	}
	return err
}

// finish is close, but first reads a short rest of the answer, so that the connection is kept.
func (d *download) finish() {
	const short = 256 << 10
	if rest := d.end - d.offset; d.body != nil && rest <= short {
		_ = skip(rest, d.attempt)
	}
	d.close()
}

func (d *download) close() {
	if d.body != nil {
		_ = d.body.Close()
	}
	if d.cancel != nil {
		d.cancel(nil)
	}
	d.body, d.cancel = nil, nil
}

// brokenBody is a failure that a new request may get past.
type brokenBody struct{ error }

func (b brokenBody) Error() string { return "the connection broke: " + b.error.Error() }

func isBroken(err error) bool { return errors.As(err, new(brokenBody)) }

// ask sends the request for what is left. It sets no body if nothing is.
func (d *download) ask() error {
	d.request, d.cancel = context.WithCancelCause(d.ctx)
	body, info, err := d.Read(d.request, d.key, d.offset, d.end-d.offset)
	beyondEnd := network.HasStatus(err, http.StatusRequestedRangeNotSatisfiable)
	switch {
	case d.pinned && (beyondEnd || isMissing(err)):
		return store.ErrChanged
	case beyondEnd: // No range fits an empty object.
		if d.info, err = d.Stat(d.request, d.key); err == nil && d.info.Bytes > d.offset {
			err = store.ErrChanged
		}
		return err
	case err != nil:
		return err
	}
	if d.body = body; d.pinned && (info.Version != d.info.Version || info.Bytes != d.info.Bytes) {
		return store.ErrChanged
	}
	d.info = info
	return nil
}

func (d *download) attempt(buffer []byte) (n int, _ error) {
	if d.body == nil {
		if err := d.ask(); err != nil {
			return 0, err
		}
	}
	// Google's reader reconnects without limit, so a silent connection's own time-out is not enough.
	cancel := d.cancel
	silence := time.AfterFunc(d.options.Patience, func() { cancel(errSilent) })
	defer silence.Stop()
	for wanted := int(min(int64(len(buffer)), d.info.Bytes-d.offset)); n < wanted; {
		read, err := d.body.Read(buffer[n:wanted])
		if n += read; err != nil && n < wanted {
			return n, brokenBody{network.Cause(cmp.Or(context.Cause(d.request), err))}
		} else if read > 0 {
			silence.Reset(d.options.Patience)
		}
	}
	return n, nil
}

var errSilent = errors.New("the server fell silent")
