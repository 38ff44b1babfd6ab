package reshard

import (
	"cmp"
	"context"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/records/fetch"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/proto"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/schema"
	"github.com/tfshard/tfshard/shard"
)

// excluded returns a test of whether Options.Exclude names a record of the shard.
func (j *job) excluded(s *shard.Shard) func(fetch.Record) (bool, error) {
	var view proto.View
	var keys *schema.Mapping
	var read sample.Sample
	return func(r fetch.Record) (bool, error) {
		if j.Exclude.Len() == 0 {
			return false, nil
		}
		if read.Key = nil; view.Parse(r.Payload) == nil {
			if keys == nil {
				all, err := schema.Options{Key: j.KeyFeature, Label: schema.None}.Open(&cmp.Or(s.Manifest, new(shard.Manifest)).Description, &view)
				if err != nil {
					return false, problem.InFile(s.Path, err)
				}
				keys = all.Select(func(*sample.Field) bool { return false })
			}
			_ = keys.Read(&view, &read) // It sets any key even on an error.
		}
		if len(read.Key) == 0 {
			return j.Exclude.Has(address.Record(s.Path, r.Place.Record), s.Split), nil
		}
		return j.Exclude.Has(string(read.Key), s.Split), nil
	}
}

// countAndCut reads the records twice, since no index says how many are left to share among the shards.
func (w *splitWriter) countAndCut(ctx context.Context, all records) ([]shard.Entry, error) {
	var total int64
	if err := all(func(_, _ []byte) error { total++; return nil }); err != nil {
		return nil, err
	}
	w.shareEvenly(total, cmp.Or(w.Shards, len(w.input.Shards)))
	return w.series.Write(ctx, w.counted(all))
}
