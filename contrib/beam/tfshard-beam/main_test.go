package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfshard/tfshard/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tfshard-beam": main, "boot": boot, "tfshard": func() { os.Exit(cli.Main()) }})
}

// boot starts a worker as Beam's container does. Prism gives it one address for all services.
func boot() {
	id := strings.Trim(strings.TrimPrefix(os.Args[1], "--id="), "'")
	_, address, _ := strings.Cut(os.Args[2], "=")
	os.Args = []string{os.Args[0], "--worker=true", "--id=" + id, "--logging_endpoint=" + address, "--control_endpoint=" + address}
	main()
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		return os.CopyFS(filepath.Join(env.WorkDir, "digits"), os.DirFS("../../../examples/samples/digits"))
	}})
}
