package check_test

import (
	"context"
	"encoding/json"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/cluster"
	"github.com/tfshard/tfshard/internal/records/frame"
	"github.com/tfshard/tfshard/internal/testing/clustertest"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/store"
)

// sameOnCluster verifies the files here and on a cluster, and returns the report that both give.
func sameOnCluster(t testing.TB, files fixture.Files, options check.Options) *check.Report {
	local := verify(t, files, options)
	options.Shards.Store = diskOf(t, files)
	for _, reduce := range []cluster.Reduce{nil, check.Reduce} {
		options.Cluster, options.Progress = clustertest.Twice{Work: check.Work, Reduce: reduce, Store: options.Shards.Store}, nil
		remote, err := check.Verify(t.Context(), []string{"data"}, options)
		require.Equal(t, remote.Problems.Err(), err)
		want, _ := json.MarshalIndent(local, "", " ")
		got, _ := json.MarshalIndent(remote, "", " ")
		require.Equal(t, string(want), string(got))
		require.Equal(t, frame.IsDamage(local.Problems), frame.IsDamage(remote.Problems))
	}
	return local
}

// signedStore serves a folder as https://host/, to requests that have the token.
type signedStore struct{ store.Store }

func (signedStore) local(url string) string {
	path, signed := strings.CutSuffix(strings.TrimPrefix(url, "https://host/"), "?token=secret")
	if !signed {
		return "refused"
	}
	return path
}

func (s signedStore) Open(ctx context.Context, url string) (store.File, error) {
	return s.Store.Open(ctx, s.local(url))
}

func (s signedStore) Stat(ctx context.Context, url string) (fs.FileInfo, error) {
	return s.Store.Stat(ctx, s.local(url))
}

func TestWorkersGetASignedURLsTokenAndReportsDoNot(t *testing.T) {
	content := plain(rows(0, 3)...)
	content[len(content)-1] ^= 1
	files := signedStore{diskOf(t, fixture.Files{"a.tfrecord": content})}
	options := check.Options{Shards: shard.Options{Store: files}, Cluster: clustertest.Twice{Work: check.Work, Store: files}}
	report, err := check.Verify(t.Context(), []string{"https://host/data/a.tfrecord?token=secret"}, options)
	require.ErrorContains(t, err, "https://host/data/a.tfrecord: record 2")
	require.EqualValues(t, 2, report.Records)
}
