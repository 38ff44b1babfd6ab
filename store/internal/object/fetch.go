package object

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/tfshard/tfshard/internal/files/network"
	"github.com/tfshard/tfshard/store"
)

// fetch fills buffer from an offset, or up to the object's end, and resumes where a body breaks.
// All bytes come from one version: pinned's or, if that is nil, the first that it meets.
func (p place) fetch(ctx context.Context, options Options, buffer []byte, offset int64, pinned *Info) (done int, info Info, err error) {
	err = options.Retry(ctx, isBroken, func() (bool, error) {
		n, found, err := p.attempt(ctx, options.Patience, buffer[done:], offset+int64(done), pinned)
		if done, info = done+n, found; n > 0 {
			pinned = &found
		}
		return n > 0, err
	})
	return done, info, err
}

// brokenBody is a failure that a new request may get past.
type brokenBody struct{ error }

func (b brokenBody) Error() string { return "the connection broke: " + b.error.Error() }

func isBroken(err error) bool { return errors.As(err, new(brokenBody)) }

func (p place) attempt(ctx context.Context, patience time.Duration, buffer []byte, offset int64, pinned *Info) (n int, _ Info, _ error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	body, info, err := p.Read(ctx, p.key, offset, int64(len(buffer)))
	beyondEnd := network.HasStatus(err, http.StatusRequestedRangeNotSatisfiable)
	switch {
	case pinned != nil && (beyondEnd || isMissing(err)):
		return 0, info, store.ErrChanged
	case beyondEnd: // No range fits an empty object.
		if info, err = p.Stat(ctx, p.key); err == nil && info.Bytes > offset {
			err = store.ErrChanged
		}
		return 0, info, err
	case err != nil:
		return 0, info, err
	}
	defer body.Close()
	if pinned != nil && (info.Version != pinned.Version || info.Bytes != pinned.Bytes) {
		return 0, info, store.ErrChanged
	}
	// Google's reader reconnects without limit, so a silent connection's own time-out is not enough.
	silence := time.AfterFunc(patience, func() { cancel(errSilent) })
	defer silence.Stop()
	for wanted := int(min(int64(len(buffer)), info.Bytes-offset)); n < wanted; {
		read, err := body.Read(buffer[n:wanted])
		if n += read; err != nil && n < wanted {
			return n, info, brokenBody{network.Cause(cmp.Or(context.Cause(ctx), err))}
		} else if read > 0 {
			silence.Reset(patience)
		}
	}
	return n, info, nil
}

var errSilent = errors.New("the server fell silent")
