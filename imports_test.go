package tfshard

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	module = "github.com/tfshard/tfshard/"
	// basics are the packages that a data set is made and read with.
	basics = "record proto store label sample transform schema source shard"
)

// mayImport gives, for each top folder, the others that it may import besides problem and internal.
var mayImport = map[string]string{
	"problem": "", "record": "", "proto": "", "store": "",
	"sample": "proto label", "transform": "sample",
	"internal": "store record shard proto sample schema label",
	"schema":   "proto sample",
	"label":    "store",
	"cluster":  "store",
	"source":   "proto store label sample schema",
	"shard":    "record store proto sample schema",
	"encode":   basics + " cluster",
	"decode":   basics,
	"check":    basics + " cluster",
	"inspect":  basics + " encode decode",
	"cli":      basics + " cluster encode decode check inspect",
	"examples": basics + " encode decode check inspect",
	"bench":    basics + " encode decode",
}

// onlyFrom keeps heavy imports out of programs that do not ask for them.
var onlyFrom = map[string]string{
	"github.com/aws/":         "store/cloud",
	"cloud.google.com/":       "store/cloud",
	"github.com/parquet-go/":  "source/parquet inspect/extract",
	module + "source/parquet": "cli",
	"github.com/urfave/":      "cli",
	module + "store/cloud":    "store/cloud cli/tfshard",
}

// exempt are modules of their own, and packages that only tests use.
var exempt = []string{"contrib", "internal/gen", "internal/testing"}

func TestImportDirections(t *testing.T) {
	imports := importsByFolder(t)
	require.Contains(t, imports["decode"], module+"shard")
	for folder, paths := range imports {
		from, _, _ := strings.Cut(folder, "/")
		require.Contains(t, mayImport, from, "add the new folder here and to docs/architecture.md")
		for _, imported := range paths {
			if inner, ours := strings.CutPrefix(imported, module); ours {
				to, _, _ := strings.Cut(inner, "/")
				assert.Contains(t, append(strings.Fields(mayImport[from]), from, "problem", "internal"), to, "%s imports %s", folder, inner)
			}
			for prefix, users := range onlyFrom {
				allowed := slices.ContainsFunc(strings.Fields(users), func(user string) bool { return strings.HasPrefix(folder, user) })
				assert.True(t, allowed || !strings.HasPrefix(imported, prefix), "%s imports %s", folder, imported)
			}
		}
	}
}

func importsByFolder(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains(exempt, name) || entry.Name() == "testdata" || name == ".git" && entry.IsDir():
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imports[path.Dir(name)] = append(imports[path.Dir(name)], strings.Trim(spec.Path.Value, `"`))
		}
		return nil
	}))
	return imports
}
