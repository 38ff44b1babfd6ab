package store_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tfshard/tfshard/store"
)

func Example() {
	ctx, files := context.Background(), store.Local{}
	folder, err := os.MkdirTemp("", "store")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	path := store.Join(folder, "notes.txt")
	if err := store.ReplaceFile(ctx, files, path, path+".tmp", []byte("whole or not at all")); err != nil {
		log.Print(err)
	}
	content, err := store.AppendFile(ctx, files, nil, path)
	fmt.Println(string(content), err)
	// Output: whole or not at all <nil>
}
