package cli

import (
	"context"
	"errors"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/decode"
)

// mixFlag is the value of --mix: each path with its share.
type mixFlag struct {
	paths  []string
	shares []float64
}

// ingredientPattern ends a path at the first "=NUMBER" before a comma, so that a path may hold commas and equals signs.
var ingredientPattern = regexp.MustCompile(`^\s*(.+?)\s*=\s*([-+]?[\d.]+(?:e[-+]?\d+)?)\s*(%?)\s*(?:,\s*|$)`)

func (m *mixFlag) set(value string) error {
	*m = mixFlag{}
	for len(m.paths) == 0 || value != "" {
		found := ingredientPattern.FindStringSubmatch(value)
		if found == nil {
			return errors.New("write PATH=SHARE,... as in real=0.7,synthetic=0.3")
		}
		share, err := strconv.ParseFloat(found[2], 64)
		if err != nil || share <= 0 {
			return errors.New("a share must be a number above 0")
		} else if found[3] == "%" {
			share /= 100
		}
		m.paths, m.shares, value = append(m.paths, found[1]), append(m.shares, share), strings.TrimPrefix(value, found[0])
	}
	return nil
}

func (r *reader) openMix(ctx context.Context) (_ *decode.Loader, err error) {
	ingredients := make([]decode.Ingredient, len(r.mix.paths))
	for i, path := range r.mix.paths {
		if ingredients[i], err = r.find(ctx, path); err != nil {
			return nil, err
		}
		ingredients[i].Share = r.mix.shares[i]
	}
	if len(r.listings) == 0 && !reflect.ValueOf(r.files).IsZero() {
		return nil, sourceFlagsOnShards(r.mix.paths[0])
	}
	return decode.NewMixLoader(ctx, ingredients, r.options)
}
