// Tfshard-beam runs tfshard's pack and verify on Apache Beam.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/flink"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/spark"

	"github.com/tfshard/tfshard/cli"
	"github.com/tfshard/tfshard/contrib/beam/shardio"
	_ "github.com/tfshard/tfshard/store/cloud"
)

var (
	workFolder = flag.String("work-dir", "", "A folder or bucket that this process and all workers can write to.")
	logLevel   = flag.String("log-level", "", "Show Beam's log from this level: debug, info, warn or error.")
	listFlags  = flag.Bool("beam-help", false, "List the flags that go before the command.")
	version    = flag.Bool("version", false, "Print the version.")
)

var runnerNames = []string{"prism", "flink", "spark", "dataflow", "universal"}

var program = cli.Program{
	Name:  "tfshard-beam",
	Usage: "pack and verify TFRecord shards on Apache Beam",
	Description: `Beam's flags and --work-dir go before the command. Without them, the Prism runner in this process does the work.

tfshard-beam pack photos data
tfshard-beam --runner flink --endpoint HOST:8099 --work-dir s3://bucket/tmp verify --deep s3://bucket/data
tfshard-beam --beam-help`,
}

func main() { os.Exit(run()) }

func run() int {
	args, err := parseFlags()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", program.Name, err)
		return 2
	}
	on := shardio.Cluster{Runner: cmp.Or(*runners.Runner, "prism"), WorkFolder: *workFolder}
	log.LogLevel = cmp.Or(*logLevel, "info")
	beam.Init()                            // In a worker, this never returns.
	if *logLevel == "" && on.InProcess() { // It would tell one failure six times over.
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}
	if *listFlags {
		flag.CommandLine.SetOutput(os.Stdout)
		flag.PrintDefaults()
		return 0
	}
	if err := cmp.Or(on.Check(), chooseWorker(on)); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\n", program.Name, strings.ReplaceAll(err.Error(), "Cluster.WorkFolder", "--work-dir"))
		return 2
	}
	program.Cluster = on
	return program.Main(args)
}

// parseFlags takes the flags that come before the command, and returns the rest.
func parseFlags() (args []string, err error) {
	flag.CommandLine.Init(program.Name, flag.ContinueOnError)
	flag.CommandLine.SetOutput(io.Discard)
	switch err := flag.CommandLine.Parse(os.Args[1:]); {
	case errors.Is(err, flag.ErrHelp):
		return []string{"--help"}, nil
	case err != nil:
		return nil, fmt.Errorf("%w (only Beam's flags go before the command: see %s --beam-help)", err, program.Name)
	case *version:
		return []string{"--version"}, nil
	case *runners.Runner != "" && !slices.Contains(runnerNames, *runners.Runner):
		return nil, fmt.Errorf("there is no runner %q, only %s", *runners.Runner, strings.Join(runnerNames, ", "))
	case !slices.Contains([]string{"", "debug", "info", "warn", "error"}, *logLevel):
		return nil, errors.New("--log-level takes debug, info, warn or error")
	}
	return flag.Args(), nil
}

// chooseWorker sends this very program to the workers. Beam would otherwise compile one from source, which may be gone or changed.
func chooseWorker(on shardio.Cluster) (err error) {
	if on.InProcess() || *jobopts.WorkerBinary != "" {
		return nil
	} else if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return errors.New("give --worker_binary: this version of tfshard-beam, built for the workers' system with CGO_ENABLED=0")
	}
	*jobopts.WorkerBinary, err = os.Executable()
	return err
}
