package where

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	f.Add(`label in (cat, "big dog") and not (width >= 200 || key ~ '^a')`)
	classes := func(field string) []string { return map[string][]string{"label": {"cat", "big dog"}}[field] }
	f.Fuzz(func(t *testing.T, text string) {
		condition, err := Parse(text, classes)
		if err != nil {
			return
		}
		opposite, err := Parse("not ("+text+")", classes)
		if err != nil { // It may be nested too deeply.
			return
		}
		fields := make([]Values, len(condition.Fields))
		if holds, err := condition.Holds(fields); err == nil {
			fails, err := opposite.Holds(fields)
			require.NoError(t, err)
			require.NotEqual(t, holds, fails)
		}
	})
}
