package network

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"
)

// Tune makes a transport fit for many large requests at once, and ends its silent connections.
func (o Options) Tune(t *http.Transport) {
	dialer := net.Dialer{Timeout: min(o.Patience, time.Minute)}
	t.DialContext = func(ctx context.Context, network, host string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, host)
		if err != nil {
			return nil, err
		}
		return impatientConn{conn, o.Patience}, nil
	}
	t.MaxIdleConns, t.MaxIdleConnsPerHost, t.MaxConnsPerHost, t.IdleConnTimeout = 0, 512, 512, min(o.Patience/2, time.Minute)
	t.DisableCompression = true       // Offsets count the stored bytes.
	t.Protocols = new(http.Protocols) // HTTP/2 would squeeze all ranges through one connection.
	t.Protocols.SetHTTP1(true)
}

// NewClient returns a client with a tuned transport, whose redirects do not pass on the URL that they came from.
func (o Options) NewClient() *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	o.Tune(transport)
	return &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, before []*http.Request) error {
		next.Header.Del("Referer") // It has the last URL's query, which may be a token.
		if len(before) >= 10 {
			return errRedirects
		}
		return nil
	}}
}

var errRedirects = errors.New("the server redirected 10 times")

// NewGet returns a request for a file's bytes as they are stored. Its error does not quote the URL.
func NewGet(ctx context.Context, url string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, errors.New("the URL is not valid: check its port, and write a special character in it as an escape such as %2F")
	}
	request.Header.Set("Accept-Encoding", "identity")
	return request, nil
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
