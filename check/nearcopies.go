package check

import (
	"context"
	"fmt"

	"github.com/tfshard/tfshard/check/audit"
	"github.com/tfshard/tfshard/internal/text/human"
)

// nearCopies describes each group of near copies that spans splits. It fails if an image cannot be compared.
func (v *verifier) nearCopies(ctx context.Context, paths []string) (leaks []string, _ error) {
	found, err := audit.Shards(ctx, paths, audit.Options{From: v.Shards, Schema: v.Schema, MaxPixels: v.MaxPixels, Workers: v.Workers})
	if err != nil {
		return nil, err
	}
	for _, group := range found.NearCopies {
		if !group.Leaks() {
			continue
		}
		// One from each split comes first, since a long list is cut.
		var firsts, others []string
		for i, s := range group {
			if member := fmt.Sprintf("%s (%s)", s.Key, s.Split); i == 0 || s.Split != group[i-1].Split {
				firsts = append(firsts, member)
			} else {
				others = append(others, member)
			}
		}
		leaks = append(leaks, "these are near copies: "+human.List(append(firsts, others...)))
	}
	return leaks, found.Problems.Err()
}
