package cloud

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/tfshard/tfshard/internal/files/network"
)

// copyPatience is how many times the usual silence a server gets to copy or assemble an object: an
// hour by default. It sends nothing meanwhile, and TCP's keep-alive still finds a dead connection.
const copyPatience = 120

type send = func(*http.Request) (*http.Response, error)

// transport carries the SDKs' requests.
type transport struct{ usual, patient send }

func newTransport(limits network.Options, connect func(network.Options) send) *transport {
	patient := limits
	patient.Patience *= copyPatience
	return &transport{connect(limits), connect(patient)}
}

// keepsServerBusy reports whether a request copies or moves an object, or joins the parts of an upload.
func keepsServerBusy(r *http.Request) bool {
	return r.Header.Get("X-Amz-Copy-Source") != "" ||
		r.Method == http.MethodPost && (r.URL.Query().Has("uploadId") || strings.Contains(r.URL.Path, "/rewriteTo/") || strings.Contains(r.URL.Path, "/moveTo/"))
}

// Do reads an answer to its end, unless it is a range of an object. The SDKs
// retry a broken connection, but not an answer that breaks while they parse it.
func (t *transport) Do(request *http.Request) (*http.Response, error) {
	send := t.usual
	if keepsServerBusy(request) {
		send = t.patient
	}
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

// RoundTrip is Do, for Google's SDK.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) { return t.Do(request) }
