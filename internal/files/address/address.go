// Package address takes URLs apart as plain text, since a bucket's keys are not escaped.
package address

import (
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
	u.User = rest[:userLength(rest, u.IsWeb())]
	rest = rest[len(u.User):]
	if i := strings.IndexAny(rest, "?#"); i >= 0 && u.IsWeb() {
		rest, u.Query = rest[:i], rest[i:]
	}
	u.Host, _, _ = strings.Cut(rest, "/")
	u.Path = rest[len(u.Host):]
	return u, true
}

// userLength returns the length of the user:password@ at the start of rest.
func userLength(rest string, isWeb bool) int {
	authority, _, _ := strings.Cut(rest, "/")
	if i := strings.IndexAny(authority, "?#"); i >= 0 && isWeb {
		authority = authority[:i]
	}
	// A colon that starts no port starts a password, which may hold an unescaped slash.
	_, port, hasColon := strings.Cut(authority[strings.LastIndexAny(authority, "@]")+1:], ":")
	if !isWeb && strings.Contains(authority, ":") || hasColon && strings.Trim(port, "0123456789") != "" {
		authority = rest
	}
	return strings.LastIndex(authority, "@") + 1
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
