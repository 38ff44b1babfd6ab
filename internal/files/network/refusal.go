package network

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// ErrCondition means that a write's condition did not hold.
var ErrCondition = errors.New("the condition does not hold")

// Refusal is an answer other than success.
type Refusal struct {
	Status int
	Detail string // The service's own words, if any.
}

func (r *Refusal) Error() string {
	text := fmt.Sprintf("the server answered %d %s", r.Status, http.StatusText(r.Status))
	if r.Detail == "" {
		return text
	}
	return text + " (" + r.Detail + ")"
}

// Is gives the statuses their meanings. S3 answers 409 to the loser of two conditional writes.
func (r *Refusal) Is(target error) bool {
	switch r.Status {
	case http.StatusNotFound, http.StatusGone:
		return target == fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return target == fs.ErrPermission
	case http.StatusPreconditionFailed, http.StatusConflict:
		return target == ErrCondition
	default:
		return false
	}
}

// HasStatus reports whether err is a Refusal with this status.
func HasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Status == status
}

// MayPass reports whether a request that failed is worth another try.
func MayPass(err error) bool {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Status == http.StatusRequestTimeout || refusal.Status == http.StatusTooManyRequests ||
			refusal.Status >= 500 && refusal.Status != http.StatusNotImplemented
	}
	lookup, _ := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, network := errors.AsType[*url.Error](err)
	return network && !untrusted && (lookup == nil || !lookup.IsNotFound) && !errors.Is(err, context.Canceled) && !errors.Is(err, errRedirects)
}

// Cause returns why a request failed, without any URL, which may hold a signature or an upload's token.
func Cause(err error) error {
	failure, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	} else if strings.HasPrefix(failure.Err.Error(), "failed to parse Location header") {
		return errors.New("the server redirected to a URL that is not valid")
	}
	return Cause(failure.Err)
}
