package source

import (
	"context"
	"regexp"

	"github.com/tfshard/tfshard/problem"
)

// icdar is the ground truth of the ICDAR Robust Reading sets: a gt.txt that lists cropped words,
// or a file for each scene with the corners of its words.
type icdar struct{}

var (
	icdarWords = regexp.MustCompile(`(?i)^[^,\n]+\.(png|jpe?g), *"`)
	icdarScene = regexp.MustCompile(`^\W*((-?\d+, ?){8}|(\d+,? ){4}")`)
)

func (icdar) Recognizes(ctx context.Context, t *Tree) bool {
	return anyHolds(ctx, t, ".txt", icdarWords, icdarScene)
}

func (icdar) List(ctx context.Context, t *Tree) (Samples, error) {
	if anyHolds(ctx, t, ".txt", icdarWords) {
		return Samples{}, problem.Errorf("it holds an ICDAR list of words, a layout that is not read yet: " +
			"name its gt.txt with {Options.Table}, and the folder of its images with {Options.Root}")
	}
	return notRead("ICDAR scene text")
}
