package shard

import (
	"context"

	"github.com/tfshard/tfshard/internal/order"
	"github.com/tfshard/tfshard/internal/setfile"
	"github.com/tfshard/tfshard/store"
)

// These names are moving to internal/setfile and internal/publishing.
const (
	ManifestName = setfile.Manifest
	MaxShards    = setfile.MaxShards
)

// Moving likewise.
var (
	Name               = setfile.ShardName
	Locate             = order.Locate
	ErrChanged         = store.ErrChanged
	ErrNoShards        = setfile.ErrNoShards
	ErrManifestDamaged = setfile.ErrManifestDamaged
	ErrStaleIndex      = setfile.ErrStaleIndex
)

// WriteIndex is moving.
func (s *Shard) WriteIndex(ctx context.Context, path string) (Entry, error) {
	return WriteIndex(ctx, s, path)
}

// RestoreIndex is moving.
func (s *Shard) RestoreIndex(ctx context.Context) error { return RestoreIndex(ctx, s) }
