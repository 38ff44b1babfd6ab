package source_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/internal/records/spill"
	"github.com/tfshard/tfshard/internal/testing/fixture"
	"github.com/tfshard/tfshard/source"
)

func limitLists(t *testing.T, limit int) {
	usual := spill.ListLimit
	t.Cleanup(func() { spill.ListLimit = usual })
	spill.ListLimit = limit
}

// repeat joins the texts that a function gives for each number below n.
func repeat(n int, text func(i int) string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(text(i))
	}
	return all.String()
}

// longSource is a path and its settings, among the files of longSources.
type longSource struct{ at, settings string }

// longSources returns a data set of n samples in each form that need not fit in memory. Most have a bad sample too.
func longSources(t *testing.T, n int) (fixture.Files, []longSource) {
	name := func(i int) string { return fmt.Sprintf("%c/%d.png", 'a'+i%3, i*7%n) }
	images, files := fixture.Files{}, fixture.Files{}
	contents := [][]byte{fixture.PNG(1, 1, 0), fixture.PNG(1, 2, 1), fixture.PNG(2, 1, 2)}
	type picture struct {
		Bytes []byte `parquet:"bytes"`
		Path  string `parquet:"path"`
	}
	type row struct {
		Image picture `parquet:"image"`
		Label int64   `parquet:"label"`
		Tags  []int32 `parquet:"tags,list"`
		Twin  int64   `parquet:"twin"`
	}
	var table bytes.Buffer
	rows, shards := parquet.NewGenericWriter[row](&table, parquet.MaxRowsPerRowGroup(300)), map[int]fixture.Files{}
	for i := range n {
		images[name(i)] = contents[i%len(contents)]
		_, err := rows.Write([]row{{picture{images[name(i)], name(i)}, int64(i % 5), make([]int32, i%3), int64(i * 7 % (n / 2))}})
		require.NoError(t, err)
		shards[i/100] = with(shards[i/100], fmt.Sprint(i, ".png"), string(images[name(i)]), fmt.Sprint(i, ".cls"), fmt.Sprint(i%4),
			fmt.Sprint(i, ".json"), fmt.Sprintf(`{"n": %d, "words": ["w%d"]}`, i, i))
	}
	require.NoError(t, rows.Close())
	for i, shard := range shards {
		files[fmt.Sprintf("web/train-%03d.tar", i)] = tarOf(t, shard)
	}
	files["set.parquet"], files["set.zip"], files["set.tar"] = table.Bytes(), zipOf(t, images, zip.Deflate), tarOf(t, images)
	files["meta.tar"] = tarOf(t, with(images, "metadata.csv", "file_name;text;n\n"+repeat(n, func(i int) string {
		return fmt.Sprintf("%s;t%d;%s\n", name(i), i, map[bool]string{true: "NA", false: fmt.Sprint(i)}[i%9 == 0])
	})+name(5)+";again;1\n"))
	return with(files,
			"boxes.csv", "path,x,y,w,h,kind,tags\n"+repeat(2*n, func(i int) string {
				return fmt.Sprintf("%s,0.%d,0,0.1,0.1,k%d,t%d\n", name(i%n), i%9, i%4, i%6)
			})+name(3)+",bad,0,0,0,k0,t0\n",
			"rows.jsonl", repeat(n, func(i int) string {
				return fmt.Sprintf(`{"path": %q, "label": "l%d", "id": "k%d", "scan": "s%d", "z": %d}`+"\n", name(i), i%(n/2), i, i%(n/2), -i)
			}),
			"list.txt", repeat(n, func(i int) string { return fmt.Sprintf("%s l%d\n", name(i), i) })+name(1)+" other\n",
		), []longSource{
			{"set.zip", ""},
			{"web", ""},
			{"set.parquet", ""},
			{"meta.tar", ""},
			{"set.tar", "labels=boxes.csv boxes=x,y,w,h box-class-column=kind columns=tags:classes"},
			{"set.tar", "labels=rows.jsonl key-column=id columns=z:int"},
			{"set.zip", "labels=rows.jsonl volume-column=scan slice-column=z"},
			{"set.tar", "split-lists=train=list.txt"},
		}
}

func TestAListingDoesNotDependOnWhereItLies(t *testing.T) {
	const n = 1200
	files, sources := longSources(t, n)
	describe := func(from longSource) []any {
		listing, err := open(t, files, from.at, from.settings)
		require.NoError(t, err, from)
		require.GreaterOrEqual(t, len(listing.Items), n/2, from)
		return []any{examples(t, listing), filesOf(t, listing, 77), listing.Spec(), fmt.Sprint(listing.Problems), listing.Fingerprint(listing.Split("train"))}
	}
	for _, from := range append(sources, longSource{"set.parquet", "key-column=twin"}) { // There, each key comes twice.
		t.Run(from.at, func(t *testing.T) {
			want := describe(from)
			limitLists(t, 128)
			assert.Equal(t, want, describe(from), from.settings)
		})
	}
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // Pools are emptied only by the second.
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestALongListingHoldsFewBytesASample(t *testing.T) {
	limitLists(t, 128)
	held := func(n int) map[longSource]int64 {
		files, sources := longSources(t, n)
		t.Chdir(files.Write(t))
		sizes := map[longSource]int64{}
		for _, from := range sources {
			var options source.Options
			set(t, &options, from.settings)
			before := heapInUse()
			listing, _, err := source.At(from.at, options).(source.Origin).ListOnDisk(t.Context(), nil, nil)
			require.NoError(t, err)
			sizes[from] = heapInUse() - before
			require.NoError(t, listing.Close())
		}
		return sizes
	}
	const step = 8192 // A list's buffers have their full size by then, and are as full after each further step.
	small, large := held(step+1), held(2*step+1)
	for from := range small {
		assert.Less(t, (large[from]-small[from])/step, int64(40), from) // In memory, an item alone has 80.
	}
}

// allocations counts those of listing a source and loading its first sample.
func allocations(t *testing.T, files fixture.Files, at, settings string) float64 {
	return testing.AllocsPerRun(1, func() {
		listing, err := open(t, files, at, settings)
		require.NoError(t, err)
		require.Empty(t, listing.Problems)
		load(t, listing, 0)
	})
}

func TestWorkGrowsNoFasterThanTheColumns(t *testing.T) {
	header := func(n int, between string) string {
		return repeat(n, func(i int) string { return fmt.Sprint(between, "C_", i) })
	}
	asked := func(n int, kind string) string {
		return "columns=" + strings.ReplaceAll(header(n, ",")[1:]+",", ",", ":"+kind+",") + "path"
	}
	for name, build := range map[string]func(n int) (files fixture.Files, at, settings string){
		"table": func(n int) (fixture.Files, string, string) {
			text := "path,label" + header(n, ",") + "\n" + strings.Repeat("a.png,x"+strings.Repeat(",1", n)+"\n", 2)
			return with(inSet("a.png"), "t.csv", text), "set", "labels=t.csv " + asked(n, "classes")
		},
		"metadata": func(n int) (fixture.Files, string, string) {
			return with(inSet("a.png"), "set/metadata.csv", "file_name"+header(n, ";")+"\na.png"+strings.Repeat(";0,5", n)), "set", ""
		},
		"objects": func(n int) (fixture.Files, string, string) {
			text := "file_name,objects.bbox" + header(n, ",objects.") + "\na.png,[0 0 2 2]" + strings.Repeat(",1", n)
			return with(inSet("a.png"), "set/metadata.csv", text), "set", "box-format=xywh box-pixels=true"
		},
		"parquet": func(n int) (fixture.Files, string, string) {
			group, row := parquet.Group{"image": parquet.Leaf(parquet.ByteArrayType), "path": parquet.Int(64)}, map[string]any{"image": fixture.PNG(2, 2, 0), "path": int64(1)}
			for i := range n {
				group[fmt.Sprint("C_", i)], row[fmt.Sprint("C_", i)] = parquet.Int(64), int64(i)
			}
			var file bytes.Buffer
			writer := parquet.NewWriter(&file, parquet.NewSchema("", group))
			require.NoError(t, writer.Write(row))
			require.NoError(t, writer.Close())
			return fixture.Files{"a.parquet": file.Bytes()}, "a.parquet", asked(n, "int")
		},
	} {
		count := func(n int) float64 {
			files, at, settings := build(n)
			return allocations(t, files, at, settings)
		}
		assert.Less(t, count(400), 4.5*count(100), name)
	}
}

func TestTheRowsOfOneImageAreJoinedWithoutCopyingThemAgain(t *testing.T) {
	allocated := func(rows int) uint64 {
		files := with(inSet("a.png"), "t.csv", "path,x,y,w,h,kind\n"+strings.Repeat("a.png,0,0,1,1,a rather long name\n", rows))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := open(t, files, "set", "labels=t.csv boxes=x,y,w,h box-class-column=kind")
		require.NoError(t, err)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	assert.Less(t, allocated(4000), 6*allocated(1000))
}
