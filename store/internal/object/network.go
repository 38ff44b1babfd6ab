package object

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"time"
)

// Options bound the waiting. Zero stands for a default.
type Options struct {
	// Attempts bounds the tries in a row that get nowhere.
	Attempts int
	// Pause is the longest wait before the first retry. It doubles, up to 64 times as much.
	Pause time.Duration
	// Patience is how long a connection may be silent.
	Patience time.Duration
	// Lease is how long a lock outlives a killed holder.
	Lease time.Duration
}

// WithDefaults fills in what is zero.
func (o Options) WithDefaults() Options {
	return Options{cmp.Or(o.Attempts, 8), cmp.Or(o.Pause, 200*time.Millisecond), cmp.Or(o.Patience, 30*time.Second), cmp.Or(o.Lease, 30*time.Second)}
}

// Backoff returns the wait after so many failures. It is random, so that ranks do not retry together.
func (o Options) Backoff(failures int) time.Duration {
	longest := o.Pause << min(max(failures-1, 0), 6)
	return longest - rand.N(longest/2+1)
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Tune makes a transport fit for many large requests at once, and ends its silent connections.
func (o Options) Tune(t *http.Transport) {
	dialer := net.Dialer{Timeout: o.Patience}
	t.DialContext = func(ctx context.Context, network, host string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, host)
		if err != nil {
			return nil, err
		}
		return impatientConn{conn, o.Patience}, nil
	}
	t.MaxIdleConns, t.MaxIdleConnsPerHost, t.MaxConnsPerHost, t.IdleConnTimeout = 0, 512, 512, o.Patience/2
	t.DisableCompression = true       // Offsets count the stored bytes.
	t.Protocols = new(http.Protocols) // HTTP/2 would squeeze all ranges through one connection.
	t.Protocols.SetHTTP1(true)
}

// NewClient returns a client with a tuned transport.
func (o Options) NewClient() *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	o.Tune(transport)
	return &http.Client{Transport: transport}
}

// WholeAnswers makes a request, and reads its answer to the end unless that is a range of an object.
// The SDKs retry a broken connection, but not an answer that breaks while they parse it.
type WholeAnswers func(*http.Request) (*http.Response, error)

// Do is for Amazon's SDK.
func (send WholeAnswers) Do(request *http.Request) (*http.Response, error) {
	response, err := send(request)
	if err != nil || request.Header.Get("Range") != "" {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// RoundTrip implements http.RoundTripper.
func (send WholeAnswers) RoundTrip(request *http.Request) (*http.Response, error) {
	return send.Do(request)
}

// impatientConn fails once no byte has moved in either direction for a while.
type impatientConn struct {
	net.Conn
	patience time.Duration
}

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience)) // A broken connection fails below too.
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (written int, err error) {
	const piece = 256 << 10 // So that a slow upload does not pass for a silent one.
	for n := 0; written < len(p) && err == nil; written += n {
		_ = c.SetDeadline(time.Now().Add(c.patience))
		n, err = c.Conn.Write(p[written:min(written+piece, len(p))])
	}
	return written, err
}
