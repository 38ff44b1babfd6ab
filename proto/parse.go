package proto

import (
	"slices"
	"unicode/utf8"
)

// faultAt reports a fault at the start of a part of the payload. A part's
// capacity tells how far that is from the payload's end, so the parser carries
// no offsets, and Parse adds the payload's own capacity.
func faultAt(part []byte, reason string) *ParseError {
	return &ParseError{Offset: -cap(part), Reason: reason}
}

func malformed(field []byte) *ParseError {
	return faultAt(field, "a field is malformed or cut short")
}

// eachField calls visit for every field of a message, up to the first fault.
func eachField(message []byte, visit func(tag byte, body []byte) *ParseError) *ParseError {
	for len(message) > 0 {
		tag, body, rest := cutField(message)
		if tag == tagMalformed {
			return malformed(message)
		}
		if err := visit(tag, body); err != nil {
			return err
		}
		message = rest
	}
	return nil
}

// eachTagged calls visit for the fields with one tag, and skips the others.
func eachTagged(message []byte, wanted byte, visit func(body []byte) *ParseError) *ParseError {
	return eachField(message, func(tag byte, body []byte) *ParseError {
		if tag != wanted {
			return nil
		}
		return visit(body)
	})
}

func (v *View) parseExample(message []byte) *ParseError {
	return eachField(message, func(tag byte, body []byte) *ParseError {
		switch tag {
		case tagFeatures:
			return v.parseFeatures(body)
		case tagFeatureLists:
			return eachTagged(body, tagEntry, v.addList)
		}
		return nil
	})
}

func (v *View) parseFeatures(message []byte) *ParseError {
	for {
		if message = v.addUsual(message); len(message) == 0 {
			return nil
		}
		tag, body, rest := cutField(message)
		switch tag {
		case tagMalformed:
			return malformed(message)
		case tagEntry:
			if err := v.addFeature(body); err != nil {
				return err
			}
		}
		message = rest
	}
}

// parseEntry returns the name in a map's entry, and hands its content to merge.
func parseEntry(message []byte, merge func(content []byte) *ParseError) (name []byte, err *ParseError) {
	err = eachField(message, func(tag byte, body []byte) *ParseError {
		switch tag {
		case tagName:
			if name = body; !utf8.Valid(name) {
				return faultAt(name, "a feature's name is not UTF-8")
			}
		case tagContent:
			return merge(body)
		}
		return nil
	})
	return name, err
}

func (v *View) addFeature(message []byte) *ParseError {
	var value Value
	name, err := parseEntry(message, func(feature []byte) *ParseError {
		return v.mergeFeature(&value, feature)
	})
	*v.features.add(name) = value
	return err
}

func (v *View) addList(message []byte) *ParseError {
	first := len(v.steps)
	name, err := parseEntry(message, func(list []byte) *ParseError {
		return eachTagged(list, tagStep, v.addStep)
	})
	*v.lists.add(name) = slices.Clip(v.steps[first:])
	return err
}

func (v *View) addStep(feature []byte) *ParseError {
	v.steps = append(v.steps, Value{})
	return v.mergeFeature(&v.steps[len(v.steps)-1], feature)
}

// mergeFeature extends value by lists of its own kind. Another kind replaces it.
func (v *View) mergeFeature(value *Value, feature []byte) *ParseError {
	return eachField(feature, func(tag byte, list []byte) *ParseError {
		kind := listKind(tag)
		if kind == Missing {
			return nil
		}
		if kind != value.kind {
			*value = Value{kind: kind}
		} else {
			value.scattered = true
		}
		return v.mergeList(value, list)
	})
}

func (v *View) mergeList(value *Value, list []byte) *ParseError {
	packed := false
	return eachField(list, func(tag byte, run []byte) *ParseError {
		// An unpacked number has the same bytes as a packed run of one.
		if tag == tagRun || tag == tagLoneFloat && value.kind == Float || tag == tagLoneInt && value.kind == Int64 {
			packed = packed || tag == tagRun && value.kind != Bytes
			value.scattered = value.scattered || packed && len(value.runs) > 0
			return v.addRun(value, run)
		}
		return nil
	})
}

// addRun extends value, whose runs are the last of the view's.
func (v *View) addRun(value *Value, run []byte) *ParseError {
	count := value.kind.count(run)
	if count < 0 {
		return faultAt(run, "a list of "+value.kind.String()+" values has a malformed number")
	}
	value.count += int32(count)
	v.runs = append(v.runs, slices.Clip(run))
	value.runs = v.runs[len(v.runs)-len(value.runs)-1:]
	return nil
}
