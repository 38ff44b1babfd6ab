package cloud_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/tfshard/tfshard/record"
	"github.com/tfshard/tfshard/shard"
	_ "github.com/tfshard/tfshard/store/cloud"
)

// With the import, a URL is a path like any other. An s3:// or gs:// one is opened in the same way.
func Example() {
	var words bytes.Buffer
	records := record.NewWriter(&words, record.None)
	if err := errors.Join(records.Write([]byte("one")), records.Write([]byte("two")), records.Close()); err != nil {
		log.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/words.tfrecord" {
			http.NotFound(w, r)
			return
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(words.Bytes()))
	}))
	defer server.Close()

	ctx := context.Background()
	set, err := shard.Open(ctx, server.URL+"/words.tfrecord", shard.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	payload, err := set.Record(ctx, 1)
	fmt.Println(string(payload), err)
	// Output: two <nil>
}
