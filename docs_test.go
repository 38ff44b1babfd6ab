package tfshard

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	// A comment that starts with "setup" holds commands that make a page's inputs.
	// A block of the kind "shell" is not run: it needs a network, a cluster or the user's own data.
	commands = regexp.MustCompile("(?ms)^(?:```sh\n(.*?)^```$|<!-- setup\n(.*?)^-->$)")
	goCode   = regexp.MustCompile("(?ms)^```go\n(.*?)^```$")
	link     = regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`)
	fence    = regexp.MustCompile("(?m)^ *```(.*)$")
	heading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// mention finds a page of the manual that code names.
	mention = regexp.MustCompile(`docs/[a-z-]+\.md`)
	// A heading's anchor leaves these out.
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// files returns the content of the files below root that have an extension, by path.
func files(t *testing.T, root, extension string) map[string]string {
	found := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && path.Ext(name) == extension {
			content, err := os.ReadFile(filepath.Join(root, name))
			found[name] = strings.ReplaceAll(string(content), "\r\n", "\n")
			return err
		}
		return err
	}))
	require.NotEmpty(t, found)
	return found
}

// Each page's commands run in order, in a folder that has the project's samples and recipes.
func TestCommandsInDocsRun(t *testing.T) {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("it builds the command, and needs bash")
	}
	bin := t.TempDir()
	output, err := exec.Command("go", "build", "-o", bin, "./cli/tfshard").CombinedOutput()
	require.NoError(t, err, "%s", output)
	runCommandsInDocs(t, ".", bin)
}

// runCommandsInDocs runs the manual of the project at root with the command in bin.
func runCommandsInDocs(t *testing.T, root, bin string) {
	for page, text := range files(t, root, ".md") {
		script := ""
		for _, block := range commands.FindAllStringSubmatch(text, -1) {
			if !strings.HasPrefix(block[1], "go ") { // .ci/run runs those.
				script += block[1] + block[2]
			}
		}
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			scratch := t.TempDir()
			for _, folder := range []string{"examples/samples", "recipes"} {
				require.NoError(t, os.CopyFS(filepath.Join(scratch, folder), os.DirFS(filepath.Join(root, folder))))
			}
			bash(t, scratch, bin, script)
		})
	}
}

// The examples are compiled and run, so code that is cut from one is too.
func TestGoCodeInDocsComesFromExamples(t *testing.T) {
	words := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var examples []string
	for name, code := range files(t, ".", ".go") {
		if strings.Contains(name, "example") {
			examples = append(examples, words(code))
		}
	}
	for page, text := range files(t, ".", ".md") {
		for _, block := range goCode.FindAllStringSubmatch(text, -1) {
			found := slices.ContainsFunc(examples, func(example string) bool { return strings.Contains(example, words(block[1])) })
			assert.True(t, found, "%s has code that is in no example:\n%s", page, block[1])
		}
	}
}

// The other tests find a block by its language, so they would pass over one with a broken fence.
func TestFencesInDocsNameAKnownLanguage(t *testing.T) {
	for page, text := range files(t, ".", ".md") {
		for block := range slices.Chunk(fence.FindAllStringSubmatch(text, -1), 2) {
			assert.Contains(t, []string{"go", "json", "python", "sh", "shell", "text", "yaml"}, block[0][1], page)
			assert.True(t, len(block) == 2 && block[1][1] == "", "%s does not close a block that starts with %s", page, block[0][0])
		}
	}
}

func TestLinksInDocsLeadSomewhere(t *testing.T) {
	pages := files(t, ".", ".md")
	for page, text := range pages {
		for _, parts := range link.FindAllStringSubmatch(text, -1) {
			target, anchor := page, parts[2]
			if parts[1] != "" {
				target = path.Join(path.Dir(page), parts[1])
			}
			_, err := os.Stat(target)
			if assert.NoError(t, err, page) && anchor != "" {
				assert.Contains(t, anchors(pages[target]), anchor, "%s links to %s", page, target)
			}
		}
	}
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	for _, title := range heading.FindAllStringSubmatch(page, -1) {
		name := punctuation.ReplaceAllString(strings.ToLower(title[1]), "")
		names = append(names, "#"+strings.ReplaceAll(name, " ", "-"))
	}
	return names
}

func TestPagesThatCodeNamesExist(t *testing.T) {
	for _, extension := range []string{".go", ".py", ".toml"} {
		for name, code := range files(t, ".", extension) {
			for _, page := range mention.FindAllString(code, -1) {
				assert.FileExists(t, page, name)
			}
		}
	}
}
