package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/tfshard/tfshard/internal/address"
)

// maxFailures bounds the attempts in a row that get no further than those before them.
const maxFailures = 5

// transfer appends a URL's content to a file.
type transfer struct {
	*Request
	file        *os.File
	size, total int64
	silence     *time.Timer
}

// finalError is a failure that another attempt would repeat.
type finalError struct{ error }

func (t *transfer) run(ctx context.Context) error {
	for failures, furthest := 0, t.size; ; {
		err := t.attempt(ctx)
		if _, final := errors.AsType[finalError](err); final || err == nil || ctx.Err() != nil {
			return err
		}
		if t.size > furthest {
			failures, furthest = 0, t.size
		}
		if failures++; failures == maxFailures {
			return fmt.Errorf("%w (tried %d times; another run goes on from here)", err, maxFailures)
		}
		select {
		case <-time.After(t.Pause << (failures - 1)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (t *transfer) attempt(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t.silence = time.AfterFunc(t.Patience, func() { cancel(fmt.Errorf("the server sent nothing for %v", t.Patience)) })
	defer t.silence.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.URL, nil)
	if err != nil {
		return finalError{address.Cause(err)}
	}
	request.Header.Set("Accept-Encoding", "identity") // Or a .tar.gz could arrive decompressed.
	if t.size > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", t.size))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return address.Cause(err)
	}
	defer response.Body.Close()
	return t.receive(response)
}

func (t *transfer) receive(response *http.Response) error {
	refusal := fmt.Errorf("the server answered %s", response.Status)
	switch status := response.StatusCode; {
	case status == http.StatusRequestedRangeNotSatisfiable && t.size > 0:
		return nil // All of it is here, or the digest will tell.
	case status == http.StatusOK:
		if err := t.restart(); err != nil {
			return err
		}
	case status == http.StatusPartialContent:
		if !strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", t.size)) {
			return errors.Join(errors.New("the server sent another part than was asked for"), t.restart())
		}
	case status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		return refusal
	default:
		return finalError{refusal}
	}
	if t.total = -1; response.ContentLength >= 0 {
		t.total = t.size + response.ContentLength
	}
	_, err := io.Copy(t, response.Body)
	return err
}

func (t *transfer) restart() error {
	t.size = 0
	return t.file.Truncate(0)
}

func (t *transfer) Write(p []byte) (int, error) {
	n, err := t.file.WriteAt(p, t.size)
	if t.size += int64(n); err != nil {
		return n, finalError{err}
	}
	if t.silence.Reset(t.Patience); t.Progress != nil {
		t.Progress(t.size, t.total)
	}
	return n, nil
}
