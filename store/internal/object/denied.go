package object

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"strings"

	"github.com/tfshard/tfshard/internal/files/network"
)

// hidden is a 403 that may also mean a missing file. A bucket answers so for those to anyone
// who may not list it, and behind a web address for every file but the one that a URL was signed for.
type hidden struct{ error }

func (hidden) Is(target error) bool { return target == fs.ErrNotExist || target == fs.ErrPermission }

func (h hidden) Unwrap() error { return h.error }

// unlisted is the refusal to list a bucket whose objects may still be read.
type unlisted struct{ error }

func (unlisted) Is(target error) bool {
	return target == errors.ErrUnsupported || target == fs.ErrPermission
}

// deniesListing reports whether a bucket's policy forbade a listing. Wrong or expired credentials get other words.
func deniesListing(err error) bool {
	refusal, ok := errors.AsType[*network.Refusal](err)
	return ok && refusal.Status == http.StatusForbidden && (refusal.Detail == "AccessDenied" || strings.Contains(refusal.Detail, "storage.objects.list"))
}

// clarify finds out by a listing whether a 403 for an object means that it is missing. A writer must be sure, and gets no guess.
func (s *Store) clarify(ctx context.Context, p place, err error) error {
	if !network.HasStatus(err, http.StatusForbidden) || p.Bucket == s.web || s.leaseOver(p.path) != nil {
		return err
	}
	for info, listErr := range p.List(ctx, p.key, pageSize) {
		if deniesListing(listErr) {
			return hidden{err}
		} else if listErr != nil || info.Key == p.key {
			return err
		}
	}
	return hidden{err}
}
