package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"github.com/tfshard/tfshard/internal/files/network"
	"github.com/tfshard/tfshard/problem"
)

// transfer appends a URL's content to a file.
type transfer struct {
	*Request
	file        *os.File
	size, total int64
}

// brokenError is a failure within an answer, which a new request may get past.
type brokenError struct{ error }

func (t *transfer) run(ctx context.Context) error {
	request, err := network.NewGet(ctx, t.URL)
	if err != nil {
		return err
	}
	client, furthest := t.Limits.NewClient(), t.size
	defer client.CloseIdleConnections()
	mayPass := func(err error) bool { return network.MayPass(err) || errors.As(err, new(brokenError)) }
	err = t.Limits.Retry(ctx, mayPass, func() (bool, error) {
		before, err := furthest, t.attempt(client, request.Clone(ctx))
		furthest = max(furthest, t.size)
		return furthest > before, err
	})
	if err != nil && t.size > 0 && mayPass(err) {
		return problem.IO.Wrap(fmt.Errorf("%w; another run goes on from here", network.Cause(err)))
	}
	return problem.IO.Wrap(network.Cause(err))
}

func (t *transfer) attempt(client *http.Client, request *http.Request) error {
	if t.size > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", t.size))
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusRequestedRangeNotSatisfiable && t.size > 0:
		return nil // All of it is here, or the digest will tell.
	case status == http.StatusOK:
		if err := t.restart(); err != nil {
			return err
		}
	case status != http.StatusPartialContent:
		return &network.Refusal{Status: status}
	case !strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", t.size)):
		return errors.Join(brokenError{errors.New("the server sent another part than was asked for")}, t.restart())
	}
	if t.total = -1; response.ContentLength >= 0 {
		t.total = t.size + response.ContentLength
	}
	if _, err = io.Copy(t, response.Body); err == nil || errors.As(err, new(*fs.PathError)) { // The disk's errors are final.
		return err
	}
	return brokenError{err}
}

func (t *transfer) restart() error {
	t.size = 0
	return t.file.Truncate(0)
}

func (t *transfer) Write(p []byte) (int, error) {
	n, err := t.file.WriteAt(p, t.size)
	if t.size += int64(n); t.Progress != nil {
		t.Progress(t.size, t.total)
	}
	return n, err
}
