package proto

import (
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
)

// faultAt reports a fault at the start of a part of the payload. A part's
// capacity tells how far that is from the payload's end, so the parser carries
// no offsets, and Parse adds the payload's own capacity.
func faultAt(part []byte, reason string) *ParseError {
	return &ParseError{Offset: -cap(part), Reason: reason}
}

// eachField calls visit for every field of a message, up to the first fault.
func eachField(message []byte, visit func(tag byte, body []byte) *ParseError) *ParseError {
	for len(message) > 0 {
		tag, body, rest := cutField(message)
		if tag == tagMalformed {
			return faultAt(message, "a field is malformed or cut short")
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
			return eachTagged(body, tagEntry, v.addFeature)
		case tagFeatureLists:
			return eachTagged(body, tagEntry, v.addList)
		}
		return nil
	})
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
	v.features.entries = append(v.features.entries, entry[Value]{name, value})
	return err
}

func (v *View) addList(message []byte) *ParseError {
	first := len(v.steps)
	name, err := parseEntry(message, func(list []byte) *ParseError {
		return eachTagged(list, tagStep, v.addStep)
	})
	v.lists.entries = append(v.lists.entries, entry[[]Value]{name, slices.Clip(v.steps[first:])})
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
		}
		return v.mergeList(value, list)
	})
}

func (v *View) mergeList(value *Value, list []byte) *ParseError {
	return eachField(list, func(tag byte, run []byte) *ParseError {
		// An unpacked number has the same bytes as a packed run of one.
		if tag == tagRun || tag == tagLoneFloat && value.kind == Float || tag == tagLoneInt && value.kind == Int64 {
			return v.addRun(value, run)
		}
		return nil
	})
}

// addRun extends value, whose runs are the last of the view's.
func (v *View) addRun(value *Value, run []byte) *ParseError {
	switch value.kind {
	case Bytes:
		value.count++
	case Float:
		if len(run)%floatSize != 0 {
			return faultAt(run, "a list of floats ends inside a number")
		}
		value.count += int32(len(run) / floatSize)
	case Int64:
		for rest := run; len(rest) > 0; value.count++ {
			_, size := protowire.ConsumeVarint(rest)
			if size < 0 {
				return faultAt(rest, "an integer is cut short or has more than 64 bits")
			}
			rest = rest[size:]
		}
	}
	v.runs = append(v.runs, slices.Clip(run))
	value.runs = v.runs[len(v.runs)-len(value.runs)-1:]
	return nil
}
