package check

import (
	"cmp"
	"context"
	"errors"

	"github.com/tfshard/tfshard/internal/fetch"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

var errEnough = errors.New("enough records")

// detect sets a split's schema from one of the first records of a shard. They need hold no image.
func (v *verifier) detect(ctx context.Context, a *account) error {
	const tries = 8
	err := fetch.Span{Shard: a.Shard, To: shard.End, Tolerant: true}.Walk(ctx, func(r fetch.Record) error {
		if a.split.Model = append([]byte{}, r.Payload...); !v.setSchema(a, r.Payload) && r.Place.Record+1 < tries {
			return nil
		}
		return errEnough
	})
	if problem.KindOf(err) != problem.IO || !a.Readable() {
		return nil // The pass reports it.
	}
	return err
}

// setSchema reports whether a record shows the schema.
func (v *verifier) setSchema(a *account, model []byte) bool {
	var view proto.View
	a.split.schema = schema.Schema{Key: cmp.Or(v.Schema.Key, schema.Default().Key)}
	if view.Parse(model) != nil {
		return false
	}
	names, err := v.Schema.Detect(&view)
	if err != nil {
		return false
	}
	if label := view.Get(names.Label); v.Schema.Label == "" && (a.Manifest == nil || len(a.Manifest.Features) == 0) && (label.Kind() == proto.Float || label.Len() > 1) {
		names.Label = ""
	}
	a.split.schema = names
	return true
}
