package tree

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/store"
)

// Wildcards are the characters that make a path a pattern.
const Wildcards = "*?[{"

var numberRange = regexp.MustCompile(`\{(\d{1,9})\.\.(\d{1,9})\}`)

const maxNamed = 1_000_000

// Choose returns the files that a pattern matches, and the folder in which it starts.
// It may hold *, **, ?, [a-z], {a,b} and ranges such as {000..099}, each of whose numbers must match a file.
func Choose(ctx context.Context, files store.Store, pattern string) (Folder, *Contents, error) {
	start := patternStart(ctx, files, pattern)
	folder := Folder{files, address.Dir(pattern[:start] + "x")}
	patterns, err := expandRanges(filepath.ToSlash(pattern[start:]))
	if err != nil {
		return folder, nil, err
	}
	all, err := folder.Walk(ctx, "")
	if err != nil {
		return folder, nil, err
	}
	defer all.Files.Close()
	chosen := make([]bool, all.Files.Len())
	for _, one := range patterns {
		literal, matched := one[:strings.IndexAny(one+"*", Wildcards)], false
		first, _ := all.Search(literal)
		for i, file := range all.Files.From(first) {
			if !strings.HasPrefix(file.Name, literal) {
				break
			} else if matches, _ := doublestar.Match(one, file.Name); matches {
				chosen[i], matched = true, true
			}
		}
		if i := slices.IndexFunc(all.Faults, func(f Fault) bool { return doublestar.MatchUnvalidated(one, f.Name) }); i >= 0 {
			return folder, nil, problem.InFile(folder.Path(all.Faults[i].Name), all.Faults[i].Err)
		} else if !matched {
			return folder, nil, problem.InFile(folder.Path(one), fs.ErrNotExist)
		}
	}
	contents := NewContents()
	for i, file := range all.Files.All() {
		if chosen[i] {
			contents.Files.Append(*file)
		}
	}
	return folder, contents, all.Files.Err()
}

// patternStart returns the length of the folders that are meant as they are written, as one named "photos [2024]" is if it exists.
func patternStart(ctx context.Context, files store.Store, pattern string) (start int) {
	for end, char := range filepath.ToSlash(pattern) {
		if char != '/' {
			continue
		}
		if strings.ContainsAny(pattern[start:end], Wildcards) {
			if _, err := files.Stat(ctx, pattern[:end]); err != nil {
				break
			}
		}
		start = end + 1
	}
	return start
}

func expandRanges(pattern string) (patterns []string, _ error) {
	at := numberRange.FindStringSubmatchIndex(pattern)
	if at == nil {
		return []string{pattern}, nil
	}
	digits := pattern[at[2]:at[3]]
	first, _ := strconv.Atoi(digits)
	last, _ := strconv.Atoi(pattern[at[4]:at[5]])
	endings, err := expandRanges(pattern[at[1]:])
	if err != nil {
		return nil, err
	} else if last < first || (last-first+1)*len(endings) > maxNamed {
		return nil, problem.Optionf("the range %s must count up, and name at most a million files", pattern[at[0]:at[1]])
	}
	for n := first; n <= last; n++ {
		for _, ending := range endings {
			patterns = append(patterns, fmt.Sprintf("%s%0*d%s", pattern[:at[0]], len(digits), n, ending))
		}
	}
	return patterns, nil
}
