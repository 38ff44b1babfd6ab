// Package gen holds the programs that write tfshard's generated code, one a
// folder. It is a module of its own, so that users never download avo. Run
// `go generate ./...` here, and commit the output.
package gen
