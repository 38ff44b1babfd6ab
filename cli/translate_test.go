package cli

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/text/wording"
)

// eachLibraryString visits the string literals of all packages but commands, tools and tests.
func eachLibraryString(t *testing.T, visit func(place, literal string)) {
	top := os.DirFS("..")
	skipped := []string{"cli", "examples", "bench", "internal/gen", "internal/testing", "contrib/beam/tfshard-beam", "contrib/gomlx/examples"}
	require.NoError(t, fs.WalkDir(top, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains(skipped, name) {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		code, err := fs.ReadFile(top, name)
		var tokens scanner.Scanner
		file := token.NewFileSet().AddFile(name, -1, len(code))
		tokens.Init(file, code, nil, 0)
		for at, kind, literal := tokens.Scan(); kind != token.EOF; at, kind, literal = tokens.Scan() {
			if kind == token.STRING {
				visit(file.Position(at).String(), literal)
			}
		}
		return err
	}))
}

func TestNoLibraryStringNamesAFlag(t *testing.T) {
	flag := regexp.MustCompile("[\\s\"`(]--[a-z][a-z0-9-]+[^:a-z0-9-]")
	eachLibraryString(t, func(place, literal string) {
		if found := flag.FindString(literal); found != "" && !strings.Contains(literal, "var(--") { // CSS has such names too.
			t.Errorf("%s names the flag %s: name the option, as problem.Errorf describes", place, found)
		}
	})
}

func TestEveryOptionInAMessageHasAFlag(t *testing.T) {
	flags, mentions := translateFor(Program{}.commands(newOutput(nil, nil, false))), 0
	eachLibraryString(t, func(place, literal string) {
		for _, match := range wording.Mention.FindAllStringSubmatch(literal, -1) {
			if mentions++; flags.translate(match[1]) == match[1] {
				t.Errorf("%s: no flag sets %s: declare one with sets, or drop the braces", place, match[1])
			}
		}
	})
	assert.NotZero(t, mentions)
}
