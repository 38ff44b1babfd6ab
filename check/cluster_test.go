package check_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/check"
	"github.com/tfshard/tfshard/internal/frame"
	"github.com/tfshard/tfshard/internal/testing/clustertest"
	"github.com/tfshard/tfshard/internal/testing/fixture"
)

// sameOnCluster verifies the files here and on a cluster, and returns the report that both give.
func sameOnCluster(t testing.TB, files fixture.Files, options check.Options) *check.Report {
	local := verify(t, files, options)
	options.Shards.Store = diskOf(t, files)
	options.Cluster, options.Progress = clustertest.Twice{Work: check.Work, Store: options.Shards.Store}, nil
	remote, err := check.Verify(t.Context(), []string{"data"}, options)
	require.Equal(t, remote.Problems.Err(), err)
	want, _ := json.MarshalIndent(local, "", " ")
	got, _ := json.MarshalIndent(remote, "", " ")
	require.Equal(t, string(want), string(got))
	require.Equal(t, frame.IsDamage(local.Problems), frame.IsDamage(remote.Problems))
	return local
}
