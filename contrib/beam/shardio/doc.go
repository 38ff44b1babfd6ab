// Package shardio runs tfshard on Apache Beam. Read and Write move records
// between shards and a PCollection. A Cluster makes encode.Pack and check.Verify
// run their work as Beam pipelines.
//
// Workers must reach every path, so on a real cluster each is a URL or lies on a
// shared file system. For URLs, import github.com/tfshard/tfshard/store/cloud.
package shardio

import "github.com/tfshard/tfshard/store"

var files = store.OrDefault(nil)
