package shard

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/records/setfile"
)

var (
	seriesName = regexp.MustCompile(`^(.*?)(\d+)-of-(\d+)(.*)$`)
	atCount    = regexp.MustCompile(`^(.+)@(\d+)(\.[^@/\\]*)?$`)
	word       = regexp.MustCompile(`\pL+`)
)

// series is the family of names like train-00002-of-00008.tfrecord.
type series struct {
	prefix, count, suffix string
	digits                int
}

func parseSeries(name string) (s series, i int, ok bool) {
	parts := seriesName.FindStringSubmatch(name)
	if parts == nil {
		return series{}, 0, false
	}
	s = series{prefix: parts[1], count: parts[3], suffix: parts[4]}
	i, err := strconv.Atoi(parts[2])
	return s, i, err == nil && s.len() > 0
}

func (s series) name(i int) string {
	return fmt.Sprintf("%s%0*d-of-%s%s", s.prefix, s.digits, i, s.count, s.suffix)
}

// len returns the number of shards, or 0 if the count is out of range.
func (s series) len() int {
	if count, err := strconv.Atoi(s.count); err == nil && count <= setfile.MaxShards {
		return count
	}
	return 0
}

// splitOf returns the split of another writer's shard: the last usual split
// name in the file's name, else its folder's name if that is a usual one, else
// the name of its series, else "default".
func splitOf(path string) string {
	name := address.Base(path)
	for _, candidate := range slices.Backward(word.FindAllString(name, -1)) {
		if split, ok := splits.Usual(candidate); ok {
			return split
		}
	}
	if split, ok := splits.Usual(address.Base(address.Dir(path))); ok {
		return split
	}
	if s, _, ok := parseSeries(name); ok {
		if split := setfile.ShardSuffix.ReplaceAllString(strings.TrimRight(s.prefix, "-_."), ""); split != "" {
			return split
		}
	}
	return "default"
}

// expandAt returns the paths that name@N or name@N.ext stands for.
func expandAt(path string) []string {
	parts := atCount.FindStringSubmatch(path)
	if parts == nil {
		return nil
	}
	s := series{prefix: parts[1] + "-", count: fmt.Sprintf("%05s", parts[2]), suffix: parts[3], digits: 5}
	var paths []string
	for i := range s.len() {
		paths = append(paths, s.name(i))
	}
	return paths
}

// maxGaps bounds the missing shards that are listed for one series, since the count in a name may be wrong.
const maxGaps = 10_000

// seriesGaps returns the names that match pattern and are missing from the series
// among names, and the names that cannot belong to them, each with the reason.
func seriesGaps(names []string, pattern string) (missing []string, strays map[string]string) {
	members, digits := map[series]map[int]string{}, map[series]int{}
	first := map[string]series{} // By prefix.
	strays = map[string]string{}
	for _, name := range names {
		s, i, ok := parseSeries(name)
		if !ok {
			continue
		}
		if _, seen := first[s.prefix]; !seen {
			first[s.prefix], members[s] = s, map[int]string{}
			digits[s] = len(name) - len(s.prefix+"-of-"+s.count+s.suffix)
		}
		switch rival := first[s.prefix]; {
		case s != rival:
			strays[name] = fmt.Sprintf("the folder also has the series %s*-of-%s%s, so one of them is left over", rival.prefix, rival.count, rival.suffix)
		case i > s.len():
			strays[name] = "its number is past the end of its series"
		default:
			members[s][i] = name
		}
	}
	for s, present := range members {
		start, count := 0, s.len()
		if last, countsFromOne := present[count]; countsFromOne && present[0] == "" {
			start = 1
		} else if countsFromOne {
			strays[last] = "its number is past the end of its series"
		}
		s.digits = digits[s]
		for i, limit := start, len(missing)+maxGaps; i < start+count && len(missing) < limit; i++ {
			if match, _ := filepath.Match(pattern, s.name(i)); match && present[i] == "" {
				missing = append(missing, s.name(i))
			}
		}
	}
	return missing, strays
}
