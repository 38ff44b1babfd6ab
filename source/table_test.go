package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source"
)

var tableImages = pictures("set/a.png", "set/sub/b.png", "set/cafe\u0301 x.png", "set/spare.png")

// withTable lists tableImages by a table that lies beside their folder.
func withTable(t *testing.T, name, text, settings string) (*source.Listing, error) {
	return open(t, with(tableImages, name, text), "set", "labels="+name+" "+settings)
}

func TestMessyTablesListWhatACleanOneDoes(t *testing.T) {
	const clean = "path,label\na.png,007\nsub/b.png,NA\ncafé x.png,déjà vu\n"
	for name, c := range map[string]struct{ file, text, settings string }{
		"clean":           {"t.csv", clean, ""},
		"Windows":         {"t.csv", "\ufeff" + strings.NewReplacer("\n", "\r\n", "/", `\`, ",", ";").Replace(clean), ""},
		"old Mac":         {"t.csv", strings.ReplaceAll(clean, "\n", "\r"), ""},
		"decomposed":      {"t.csv", strings.ReplaceAll(clean, "é", "e\u0301"), ""},
		"another code":    {"t.csv", strings.NewReplacer("é", "\xe9", "à", "\xe0").Replace(clean), "encoding=windows-1252"},
		"title and gaps":  {"t.csv", "Scans,\n,\nPath\n" + strings.ReplaceAll(clean, "\n", "\n,\n\n"), ""},
		"padded":          {"t.csv", " Label , PATH\n007 , a.png\n\"NA\", ./sub/b.png\ndéjà vu, café x.png", ""},
		"joined":          {"t.csv", clean + clean, ""},
		"other columns":   {"t.csv", ",File Name,text\n0,a,007\n1,sub/b,NA\n2,café x.png,déjà vu\n", "path-column=file_name label-column=Text"},
		"no header":       {"t.csv", strings.TrimPrefix(clean, "path,label\n"), "header=path,label"},
		"guarded":         {"t.csv", "path',label'\n'a.png,'007\nsub/b.png,NA\ncafé x.png,déjà vu\n", ""},
		"from the table":  {"t.csv", strings.ReplaceAll(strings.TrimSpace(clean), "\n", "\nset/"), ""},
		"from the source": {"set/sub/t.csv", "path,label\n../a.png,007\nb.png,NA\ncafé x.png,déjà vu\n", ""},
		"tabs":            {"t.tsv", strings.ReplaceAll(clean, ",", "\t"), ""},
		"list":            {"t.txt", "# By path.\na.png 007\nsub/b.png\tNA \ncafé x.png déjà vu\n", ""},
		"quoted list":     {"t.txt", "\"a.png\" 007\n'sub/b.png'\tNA\n\"café x.png\" \"déjà vu\"\n", ""},
		"JSON Lines":      {"t.jsonl", `{"path":"a.png","label":"007"}` + "\n\n" + `{"label":"NA","path":"sub\\b.png"}` + "\n" + `{"path":"caf\u00e9 x.png","label":"déjà vu"}`, ""},
	} {
		listing, err := withTable(t, c.file, c.text, c.settings)
		require.NoError(t, err, name)
		assert.Empty(t, listing.Problems, name)
		assert.Equal(t, []string{"train a.png 007", "train cafe\u0301 x.png déjà vu", "train sub/b.png NA"}, lines(listing), name)
		assert.Equal(t, 1, listing.Unlisted, name)
	}
}

func TestLabelsStayAsTyped(t *testing.T) {
	for _, c := range []struct{ file, text, first, second string }{
		{"t.jsonl", `{"path":"a.png","label":1e5}` + "\n" + `{"path":"sub/b.png","label":1.50}`, "1e5", "1.50"},
		{"t.txt", "a.png\tpath\nsub/b.png\tlabel\n", "path", "label"},
		{"t.txt", "a.png a long, path, home\nsub/b.png #1  \"x\"\n", "a long, path, home", `#1  "x"`},
		{"t.csv", "path,label\na.png,'tis \nsub/b.png,\"1,\"\"2\n3\"\n", "'tis ", "1,\"2\n3"},
		{"t.tsv", "path\tlabel\na.png\t\"Yes\"\nsub/b.png\tno, sir\n", `"Yes"`, "no, sir"},
		{"t.tsv", "path\tlabel\na.png\t\"Two\nsub/b.png\tlines\"\n", `"Two`, `lines"`},
		{"t.tsv", "path\tlabel\na.png\t\"\"\"Yes\"\"\"\nsub/b.png\t\"no, sir\"\n", `"Yes"`, "no, sir"},
	} {
		listing, err := withTable(t, c.file, c.text, "")
		require.NoError(t, err, c.text)
		assert.Equal(t, []string{"train a.png " + c.first, "train sub/b.png " + c.second}, lines(listing))
	}
}

func TestEveryBadRowIsListedWithItsLine(t *testing.T) {
	listing, err := withTable(t, "t.csv", "Title\npath,label\na.png,x\n\ngone.png,x\na.png,y\nspare.png, \n,x\nsub/b.png,ok\na.png,1,2\na.png,\"x\nspare.png,y\"\n", "")
	require.NoError(t, err)
	assert.Equal(t, []string{"train sub/b.png ok"}, lines(listing))
	wanted := []string{"5: there is no file gone.png", `6: a.png: its label is "y" here, and "x" on line 3`, "7: spare.png: its label is empty",
		"8: its path is empty", "10: it has 3 cells", "11: its quotation mark is closed only in a later row"}
	require.Len(t, listing.Problems, len(wanted))
	for i, want := range wanted {
		assert.ErrorContains(t, listing.Problems[i], "t.csv: line "+want)
	}
}

func TestTablesThatCannotBeReadSayWhy(t *testing.T) {
	for _, c := range []struct{ file, text, settings, want string }{
		{"t.csv", "path,label\na.png,caf\xe9\n", "", "line 2 is not UTF-8"},
		{"t.csv", "path,label\na.png,\x81\n", "encoding=shift_jis", "line 2 is not Shift JIS"},
		{"t.csv", "p\x00a\x00", "", "Encoding=utf-16le"},
		{"t.xlsx", "PK\x03\x04\x00\x00\x00\x00", "", "save a spreadsheet as CSV"},
		{"t.csv", " \n", "", "it is empty"},
		{"t.csv", "path,label\n", "", "no rows"},
		{"t.csv", "file,label\na.png,x\n", "", "starts with file, label: choose one with Options.PathColumn"},
		{"t.csv", "path,text\na.png,x\n", "", `no column "label", only path, text`},
		{"t.csv", "path,label,Label\na.png,x,y\n", "", "two columns"},
		{"t.csv", "path,label\nb.png,x\nc.png,y\n", "", "no row names a file, and the source has ones like a.png"},
		{"t.json", `[{"path":"a.png"}]`, "", "line 1: it is not one whole JSON object"},
		{"t.jsonl", `{"path":"a.png","label":"x","label":"y"}`, "", `line 1: it has "label" twice`},
		{"t.csv", "path,label,k\na.png,x,1\na.png,x,2\n", "key-column=k", `its key is "2" here, and "1" on line 2`},
		{"t.csv", "path,label,n\na.png,x,1.5\n", "columns=n:int", `n: "1.5" is not a whole number`},
		{"t.csv", "path;label;n\na.png;x;1.234\nspare.png;x;0,5\n", "columns=n:float", `"0,5" is not one number`},
		{"t.csv", "path,label,b\na.png,x,10 10 5 5\n", "boxes=b", "pass Options.BoxPixels"},
		{"t.csv", "path,c,b\na.png,,0 0 1 1\n", "boxes=b box-class-column=c", "a class for each box, and has 0 for 1"},
		{"t.csv", "path,label,v,n\na.png,x,V,1\nspare.png,x,V,1\n", "volume-column=v slice-column=n", "line 3: V: line 2 is slice 1 too"},
	} {
		listing, err := withTable(t, c.file, c.text, c.settings)
		if err == nil {
			err = listing.Problems.Err()
		}
		assert.ErrorContains(t, err, c.want)
		assert.ErrorContains(t, err, c.file)
	}
}

func TestColumnsBecomeTypedFeatures(t *testing.T) {
	listing, err := withTable(t, "t.csv", "path;label;note;age;dose;site;tags;ids;unused\na.png;x;007;3.0;0,5;b;red|very big;[1, 2];\nspare.png;y;;;;a;['red'];;\n",
		"columns=note,age:int,dose:float,site:class,tags:classes,ids:ints")
	require.NoError(t, err)
	assert.Equal(t, []string{
		`age=[3] dose=[0.5] ids=[1 2] key=["a.png"] label=["x"] note=["007"] site=[1] tags=[0 1]`,
		`ids=[] key=["spare.png"] label=["y"] note=[""] site=[0] tags=[0]`,
	}, examples(t, listing))
	assert.Equal(t, []string{"a", "b"}, classes(listing, "site"))
	assert.Equal(t, []string{"red", "very big"}, classes(listing, "tags"))
	assert.Equal(t, []string{"unused"}, listing.UnusedColumns)
}

func TestBoxesOfEachFormatBecomeFractions(t *testing.T) {
	for settings, box := range map[string]string{
		"": "0.5,0,0.5,0.5", "box-format=xyxy": "0.5,0,1,0.5", "box-format=cxcywh": "0.75,0.25,0.5,0.5", "box-pixels=true": "1,0,1,1",
	} {
		listing, err := withTable(t, "t.csv", fmt.Sprintf("path,kind,a,b,c,d\na.png,stop sign,%s\nspare.png,,,,,\na.png,car,%[1]s\n", box), "boxes=a,b,c,d box-class-column=kind "+settings)
		require.NoError(t, err)
		assert.Equal(t, []string{
			`box_classes=[1 0] boxes=[0.5 0 0.5 0.5 0.5 0 0.5 0.5] key=["a.png"]`, `box_classes=[] boxes=[] key=["spare.png"]`,
		}, examples(t, listing), settings)
	}
}

func TestBoxColumnsAreWhatTheirNamesSay(t *testing.T) {
	for names, numbers := range map[string]string{
		"xmin,ymin,xmax,ymax": ".5,.25,.75,.75", "XMin,XMax,YMin,YMax": ".5,.75,.25,.75", "y_min,x_min,y_max,x_max": ".25,.5,.75,.75",
		"x1,y1,x2,y2": ".5,.25,.75,.75", "x0,y0,x1,y1": ".5,.25,.75,.75", "left,top,right,bottom": ".5,.25,.75,.75",
		"cx,cy,w,h": ".625,.5,.25,.5", "x_center,y_center,width,height": ".625,.5,.25,.5", "bbox_xyxy": ".5 .25 .75 .75",
		"face_x1,face_y1,face_x2,face_y2": ".5,.25,.75,.75", "x_top_left,y_top_left,x_bottom_right,y_bottom_right": ".5,.25,.75,.75",
		"bbox_x,bbox_y,bbox_w,bbox_h": ".5,.25,.25,.5", "top,left,height,width": ".25,.5,.5,.25", "x1,y1,w,h": ".5,.25,.25,.5",
	} {
		listing, err := withTable(t, "t.csv", "path,"+names+"\na.png,"+numbers, "label-from=none boxes="+names)
		require.NoError(t, err, names)
		assert.Equal(t, []string{`boxes=[0.5 0.25 0.25 0.5] key=["a.png"]`}, examples(t, listing), names)
	}
	_, err := withTable(t, "t.csv", "path,ulx,uly,lrx,lry\na.png,0,0,1,1", "label-from=none boxes=ulx,uly,lrx,lry")
	assert.ErrorContains(t, err, "say what they are with Options.BoxFormat")
}

func TestAListWithAValueForEachBoxStaysWithItsBox(t *testing.T) {
	listing, err := withTable(t, "t.csv", "path,scan,z,box,score,tags\na.png,V,2,0 0 1 1,7,1\nspare.png,V,1,0 0 .5 .5,8,\n",
		"label-from=none volume-column=scan slice-column=z boxes=box columns=score:ints,tags:ints")
	require.NoError(t, err)
	assert.Equal(t, sample.Spec{{Name: "score", Kind: "ints", Count: 1}}, field(listing, "boxes").Columns)
	assert.Equal(t, []string{`box_slices=[0 1] boxes=[0 0 0.5 0.5 0 0 1 1] key=["V"] score=[8 7] tags=[1]`}, examples(t, listing))
}

func TestSlicesAndTheirBoxesFollowTheirPositions(t *testing.T) {
	listing, err := withTable(t, "t.csv", "path,scan,z,kind,box\na.png,V,10,q,0 0 1 1\nspare.png,V,-1,,\nsub/b.png,V,9,p,0 0 .5 .5\n",
		"volume-column=scan slice-column=z boxes=box box-class-column=kind")
	require.NoError(t, err)
	assert.Equal(t, []string{`box_classes=[0 1] box_slices=[1 2] boxes=[0 0 0.5 0.5 0 0 1 1] key=["V"]`}, examples(t, listing))
	assert.Equal(t, [][]byte{tableImages["set/spare.png"], tableImages["set/sub/b.png"], tableImages["set/a.png"]}, filesOf(t, listing, 0))
}

func TestAnEmptyFileIsNoBlankSlice(t *testing.T) {
	listing, err := open(t, with(pictures("set/a.png"), "set/b.png", "", "t.csv", "path,label,v\na.png,x,V\nb.png,x,V"), "set", "labels=t.csv volume-column=v")
	require.NoError(t, err)
	assert.EqualError(t, listing.Load(t.Context(), &listing.Items[0], new(sample.Sample)), "set/b.png: the file is empty")
}

func TestLabelFilesLieBesideTheirImages(t *testing.T) {
	files := with(pictures("set/a.png", "set/b.png", "set/c.bin.png", "set/d.png", "set/e.png"),
		"set/a.gt.txt", "\ufeffone line\r\n", "set/b.png.gt.txt", "007", "set/c.GT.TXT", "e\u0301\n", "set/d.gt.txt", "\n")
	listing, err := open(t, files, "set", "label-file=.gt.txt")
	require.NoError(t, err)
	assert.Equal(t, []string{"train a.png one line", "train b.png 007", "train c.bin.png é"}, lines(listing))
	require.Len(t, listing.Problems, 2)
	assert.ErrorContains(t, listing.Problems[0], "d.gt.txt: its label is empty")
	assert.ErrorContains(t, listing.Problems[1], "e.png: it has no .gt.txt file")
}

func TestSplitsComeFromListsOrAColumn(t *testing.T) {
	files := with(pictures("set/cat/1.png", "set/dog/2.png", "set/dog/3.png"), "set/fit1.txt", "cat/1\r\n\r\ncat\\1.png\r\n", "set/fit2.txt", "\"dog/3.png\"\n",
		"held.txt", "dog/2.png\n", "numbered.txt", "dog/2.png 7\n", "gone.txt", "dog/2.png\ndog/9.png\n", "t.csv", "path,part\ncat/1.png,Train\ndog/2.png,val\n")
	for settings, want := range map[string][]string{
		"split-lists=train=fit{fold}.txt,val=held.txt fold=1": {"train cat/1.png cat", "val dog/2.png dog"},
		"split-lists=train=fit{fold}.txt,val=held.txt fold=2": {"val dog/2.png dog", "train dog/3.png dog"},
		"split-lists=test=numbered.txt":                       {"test dog/2.png 7"},
		"labels=t.csv split-column=part label-from=folder":    {"train cat/1.png cat", "val dog/2.png dog"},
	} {
		listing, err := open(t, files, "set", settings+" allow-disjoint-classes=true")
		require.NoError(t, err)
		assert.Equal(t, want, lines(listing), settings)
		assert.Equal(t, 3-len(want), listing.Unlisted)
	}
	_, err := open(t, files, "set", "split-lists=train=fit{fold}.txt fold=3")
	assert.ErrorContains(t, err, "among 1, 2")
	_, err = open(t, files, "set", "labels=t.csv label-from=folder")
	assert.ErrorContains(t, err, `the column "part" names splits`)
	_, err = open(t, files, "set", "labels=t.csv label-from=folder columns=part")
	assert.NoError(t, err)
	listing, err := open(t, files, "set", "split-lists=val=gone.txt")
	require.NoError(t, err)
	assert.EqualError(t, listing.Problems, "gone.txt: line 2: there is no file dog/9.png in the source")
}

func TestOptionsThatClashOrDoNothingAreAWrongCall(t *testing.T) {
	for _, settings := range []string{
		"label-regex=x label-file=.txt", "columns=a", "labels=t.csv boxes=a,b", "labels=t.csv box-class-column=c", "fold=1", "protocol=A.B.C",
		"root=../x", "sha256=12", "sha256=" + strings.Repeat("0", 64), "encoding=klingon", "split-lists=a-b=t.csv",
	} {
		_, err := open(t, tableImages, "set", settings)
		assert.Equal(t, problem.Usage, problem.KindOf(err), settings)
	}
}
