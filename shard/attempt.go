package shard

import (
	"context"
	"crypto/rand"
)

// AttemptName returns a name under which to stage a shard that another process
// may be staging too. No two attempts share a file, so one that is slow, fails
// or belongs to an earlier job cannot touch the one that is accepted.
func AttemptName(name string) string { return name + "." + rand.Text() }

// Accept makes a staged attempt the shard of the given name.
func (d *Draft) Accept(ctx context.Context, attempt *Entry, name string) error {
	return d.Rename(ctx, attempt, name)
}
