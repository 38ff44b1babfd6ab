package cloudtest

import (
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Fault is what a proxy does to one request.
type Fault string

// The faults.
const (
	None        Fault = ""
	Unavailable Fault = "503"         // The server never sees the request.
	Forbidden   Fault = "403"         // Likewise.
	LostAnswer  Fault = "lost answer" // The server carries it out, and the connection breaks.
	Cut         Fault = "cut"         // The connection breaks halfway through the answer's body.
	Stall       Fault = "stall"       // It falls silent there.
)

// Proxy returns the URL of a proxy to an endpoint, which asks choose about each request.
func Proxy(t testing.TB, endpoint string, choose func(*http.Request) Fault) string {
	target, err := url.Parse(endpoint)
	require.NoError(t, err)
	transport := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}
	forward := &httputil.ReverseProxy{
		Transport: transport, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host }, // Host is signed, and stays.
		ModifyResponse: func(r *http.Response) error {
			if location := r.Header.Get("Location"); location != "" {
				r.Header.Set("Location", strings.Replace(location, target.Host, r.Request.Host, 1))
			}
			return nil
		},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch fault := choose(r); fault {
		case None:
			forward.ServeHTTP(w, r)
		case Unavailable, Forbidden:
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(map[Fault]int{Unavailable: http.StatusServiceUnavailable, Forbidden: http.StatusForbidden}[fault])
		default:
			answer := httptest.NewRecorder()
			forward.ServeHTTP(answer, r)
			if half := answer.Body.Len() / 2; fault != LostAnswer && half > 0 {
				maps.Copy(w.Header(), answer.Header())
				w.WriteHeader(answer.Code)
				_, _ = w.Write(answer.Body.Bytes()[:half])
				_ = http.NewResponseController(w).Flush()
			}
			if fault == Stall {
				<-r.Context().Done()
			}
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		transport.CloseIdleConnections()
	})
	return server.URL
}
