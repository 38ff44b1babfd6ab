package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfshard/tfshard/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tfshard-beam": main, "tfshard": func() { os.Exit(cli.Main()) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		return os.CopyFS(filepath.Join(env.WorkDir, "digits"), os.DirFS("../../../examples/samples/digits"))
	}})
}
