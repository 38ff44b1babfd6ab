// Package address takes URLs apart as plain text, since a bucket's keys are not escaped.
package address

import (
	"errors"
	"net/url"
	"strings"
)

// URL is scheme://user@host/path?query, with each separator kept in its part.
type URL struct {
	Scheme string // In lower case, with no separator.
	User   string // Ends in @, or is empty.
	Host   string
	Path   string // Starts with a slash, or is empty.
	Query  string // Starts with ? or #, or is empty. Only the web has one: in a bucket ? is a wildcard.
}

// Parse reports whether text is a URL. A scheme has two characters or more, unlike a Windows drive.
func Parse(text string) (u URL, ok bool) {
	scheme, rest, found := strings.Cut(text, "://")
	if !found || len(scheme) < 2 || strings.Trim(strings.ToLower(scheme), "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return u, false
	}
	u.Scheme = strings.ToLower(scheme)
	if i := strings.IndexAny(rest, "?#"); i >= 0 && u.IsWeb() {
		rest, u.Query = rest[:i], rest[i:]
	}
	first, _, _ := strings.Cut(rest, "/")
	if !u.IsWeb() && strings.Contains(first, ":") {
		first = rest // No bucket has a colon in its name, and a secret key may hold slashes.
	}
	u.User, rest = rest[:strings.LastIndex(first, "@")+1], rest[strings.LastIndex(first, "@")+1:]
	u.Host, _, _ = strings.Cut(rest, "/")
	u.Path = rest[len(u.Host):]
	return u, true
}

// IsWeb reports whether the scheme is http or https.
func (u URL) IsWeb() bool { return u.Scheme == "http" || u.Scheme == "https" }

func (u URL) String() string { return u.Scheme + "://" + u.User + u.Host + u.Path + u.Query }

// Public returns a path without the user and query of a URL, which may be secrets.
func Public(path string) string {
	u, ok := Parse(path)
	if !ok {
		return path
	}
	u.User, u.Query = "", ""
	return u.String()
}

// Cause returns why a request failed, without its URL, which may hold a signature or an upload's token.
func Cause(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return Cause(failure.Err)
	}
	return err
}
