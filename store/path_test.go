package store_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/fileio"
	"github.com/tfshard/tfshard/internal/testing/storetest"
	"github.com/tfshard/tfshard/store"
)

func TestURLsArePaths(t *testing.T) {
	for path, want := range map[string][3]string{ // Dir, Base, and Join with x/y.
		"s3://b":                  {"s3://b", "b", "s3://b/x/y"},
		"S3://b/":                 {"s3://b", "b", "s3://b/x/y"},
		"gs://b/a//c/":            {"gs://b/a/c", "c", "gs://b/a/c/x/y"},
		"s3://b/../t-?#@4":        {"s3://b", "t-?#@4", "s3://b/t-?#@4/x/y"},
		"https://u@h:1/a/b?s=c/d": {"https://u@h:1/a?s=c/d", "b", "https://u@h:1/a/b/x/y?s=c/d"},
		"a/b://c":                 {"a/b:", "c", "a/b:/c/x/y"},
	} {
		assert.Equal(t, want, [3]string{address.Dir(path), address.Base(path), address.Join(path, "x/y")}, path)
	}
}

func FuzzURL(f *testing.F) {
	f.Add("https", "host/a b/c@4")
	f.Add("s3", "bucket")
	f.Fuzz(func(t *testing.T, scheme, rest string) {
		path := scheme + "://id:secret@" + rest
		u, ok := address.Parse(path)
		if !ok || strings.Contains(scheme, ":") || strings.Contains(strings.ToLower(scheme)+rest, "secret") {
			return
		}
		assert.NotContains(t, address.Public(path), "secret")
		assert.Equal(t, strings.ToLower(scheme)+path[len(scheme):], u.String())
		assert.Equal(t, "name", address.Base(address.Join(path, "name")))
	})
}

func TestAURLSaysWhichImportIsMissing(t *testing.T) {
	_, err := store.OrDefault(nil).Stat(t.Context(), "https://host.invalid/set?secret")
	assert.EqualError(t, err, `open https://host.invalid/set: https:// needs this line in the program: import _ "github.com/tfshard/tfshard/store/cloud"`)
	assert.ErrorContains(t, store.OrDefault(nil).MakeFolder(t.Context(), "hdfs://set"), "there is no store for hdfs://")
}

func TestASecretGoesOnlyToItsOwnFolder(t *testing.T) {
	var asked []string
	files, public := fileio.Conceal(&storetest.Spy{Fail: func(_, path string) error {
		asked = append(asked, path)
		return assert.AnError
	}}, "https://u:p@h/a/b?s")
	for _, path := range []string{public, "https://h/a/index/c", "https://h/ab", "http://h/a/b", "https://h2/a/b"} {
		_, _ = files.Open(t.Context(), path)
	}
	assert.Equal(t, []string{"https://u:p@h/a/b?s", "https://u:p@h/a/index/c?s", "https://h/ab", "http://h/a/b", "https://h2/a/b"}, asked)
}

func TestEachURLOfAFolderKeepsItsOwnQuery(t *testing.T) {
	var asked []string
	files, first := fileio.Conceal(&storetest.Spy{Fail: func(_, path string) error {
		asked = append(asked, path)
		return assert.AnError
	}}, "https://h/a?one")
	files, second := fileio.Conceal(files, "https://h/b?two")
	_, _ = files.Open(t.Context(), first)
	_, _ = files.Open(t.Context(), second)
	assert.Equal(t, []string{"https://h/a?one", "https://h/b?two"}, asked)
}

func TestTheDefaultBehavesLikeAStore(t *testing.T) {
	storetest.Conforms(t, store.OrDefault(nil), address.Join(t.TempDir(), "new"))
}
