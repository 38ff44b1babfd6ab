// Tfshard packs labelled images into TFRecord shards, verifies shards, and reads them as batches.
package main

import (
	"os"

	"github.com/tfshard/tfshard/cli"
)

func main() { os.Exit(cli.Main()) }
