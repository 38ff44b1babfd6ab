package store_test

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/tfshard/tfshard/store"
)

// logged is a store that prints what it is asked about.
type logged struct{ store.Store }

func (l logged) Stat(ctx context.Context, path string) (fs.FileInfo, error) {
	fmt.Println("stat", path)
	return l.Store.Stat(ctx, path)
}

// A store of your own goes in the Store field of any options. It can embed another.
func Example() {
	var files store.Store = logged{store.Local{}}
	info, err := files.Stat(context.Background(), ".")
	fmt.Println(info.IsDir(), err)
	// Output:
	// stat .
	// true <nil>
}
