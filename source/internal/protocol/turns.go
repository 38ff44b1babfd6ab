package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tfshard/tfshard/source/internal/table"
)

// turnParts may follow a field's name, as in annotation.start. Each is a list with a value for each turn.
var turnParts = []string{"start", "end", "speaker"}

// cutPart parts a name into a field and one of turnParts, or "".
func (f *File) cutPart(name string) (field, part string) {
	field, part, _ = strings.Cut(name, ".")
	if _, own := f.entry.fields[name]; own || !slices.Contains(turnParts, part) {
		return name, ""
	}
	return field, part
}

// turns reads the lines of an RTTM or UEM file, and returns one part of each turn as a JSON list. Times are in seconds.
//
//	SPEAKER uri channel start duration <NA> <NA> speaker <NA> <NA>
//	uri channel start end
func (f *File) turns(ctx context.Context, field, part string) (string, error) {
	text, err := f.Get(ctx, field)
	if err != nil {
		return "", err
	}
	values := []any{}
	for _, line := range table.Lines(text) {
		words, turn := strings.Fields(line), map[string]any{}
		switch {
		case len(words) >= 8 && words[0] == "SPEAKER":
			start, duration := seconds(words[3]), seconds(words[4])
			if turn["speaker"] = words[7]; start >= 0 && duration >= 0 {
				turn["start"], turn["end"] = start, start+duration
			}
		case len(words) >= 8 && words[0] == strings.ToUpper(words[0]) && words[0] != f.URI: // RTTM's other types, such as SPKR-INFO.
			continue
		case len(words) == 4 && seconds(words[2]) >= 0 && seconds(words[3]) >= seconds(words[2]):
			turn["start"], turn["end"] = seconds(words[2]), seconds(words[3])
		}
		if turn["start"] == nil || turn[part] == nil {
			return "", fmt.Errorf("%s: %q is no turn with a %s, as RTTM has them", field, line, part)
		}
		values = append(values, turn[part])
	}
	list, err := json.Marshal(values)
	return string(list), err
}

// seconds returns -1 for what is no number.
func seconds(word string) float64 {
	if number, err := strconv.ParseFloat(word, 64); err == nil {
		return number
	}
	return -1
}
