package encode

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/problem"
)

// Shares gives each split its fraction of the samples. They add up to 1.
type Shares map[string]float64

// Set reads a list like "train=0.9,test=0.1" or "train=90%,test=10%".
func (s *Shares) Set(list string) error {
	*s = Shares{}
	for pair := range strings.SplitSeq(list, ",") {
		name, text, _ := strings.Cut(pair, "=")
		text, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
		share, err := strconv.ParseFloat(text, 64)
		if name = strings.TrimSpace(name); err != nil || (*s)[name] != 0 {
			return errors.New("give each split once with its share, as in train=0.9,test=0.1")
		} else if percent {
			share /= 100
		}
		(*s)[name] = share
	}
	return s.check()
}

func (s Shares) names() []string { return slices.Sorted(maps.Keys(s)) }

// pick turns a random number into a split, each with the chance of its share. With no shares, that is train.
func (s Shares) pick(random uint64) string {
	split, sum := splits.Default, 0.0
	for _, name := range s.names() {
		sum += s[name]
	}
	left := float64(random) / (1 << 64) * sum
	for _, split = range s.names() {
		if left -= s[split]; left < 0 {
			break
		}
	}
	return split
}

func (s Shares) check() error {
	const slack = 0.011 // Three times 0.33 will do.
	sum := 0.0
	for _, name := range s.names() {
		if err := splits.Check(name); err != nil {
			return err
		} else if sum += s[name]; !(s[name] > 0) {
			return problem.Optionf("the share of %s must be above 0", name)
		}
	}
	if len(s) > 0 && math.Abs(sum-1) > slack {
		return problem.Optionf("the shares add up to %.4g, and must add up to 1", sum)
	}
	return nil
}
