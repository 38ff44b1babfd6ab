// Tfshard packs labelled images into TFRecord shards, verifies shards, and reads them as batches.
package main

import (
	"os"

	"github.com/tfshard/tfshard/cli"
	_ "github.com/tfshard/tfshard/store/cloud"
)

func main() { os.Exit(cli.Main()) }
