package cli_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfshard/tfshard/cli"
	"github.com/tfshard/tfshard/internal/testing/fixture"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tfshard": func() { os.Exit(cli.Main()) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"images": images, "flip": flip, "cut": cut, "exits": exits,
		},
	})
}

func integer(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

// images WIDTHxHEIGHT PATH... draws a different picture for each path, as JPEG or PNG by its extension.
func images(ts *testscript.TestScript, _ bool, args []string) {
	width, height, _ := strings.Cut(args[0], "x")
	for _, name := range args[1:] {
		draw, seed := fixture.PNG, 0
		if filepath.Ext(name) == ".jpg" {
			draw = fixture.JPEG
		}
		for _, char := range name {
			seed = seed*31 + int(char)
		}
		ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o755))
		ts.Check(os.WriteFile(ts.MkAbs(name), draw(integer(ts, width), integer(ts, height), seed), 0o644))
	}
}

// flip PATH OFFSET changes one bit.
func flip(ts *testscript.TestScript, _ bool, args []string) {
	content := []byte(ts.ReadFile(args[0]))
	content[integer(ts, args[1])] ^= 1
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), content, 0o644))
}

// cut PATH COUNT removes bytes from the end.
func cut(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.Truncate(ts.MkAbs(args[0]), int64(len(ts.ReadFile(args[0]))-integer(ts, args[1]))))
}

// exits CODE COMMAND... runs a command that must fail with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}
