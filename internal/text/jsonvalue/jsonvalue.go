// Package jsonvalue spells feature values as JSON without loss, and reads them back.
//
//	bytes     "text" if they are UTF-8, and otherwise {"base64": "..."}
//	float     a number, "NaN", "Infinity" or "-Infinity"
//	integer   a number, or its digits in quotes where a double would round it
package jsonvalue

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// AppendBytes appends a byte string.
func AppendBytes(dst, value []byte) []byte {
	if utf8.Valid(value) {
		return AppendText(dst, value)
	}
	return append(base64.StdEncoding.AppendEncode(append(dst, `{"base64":"`...), value), `"}`...)
}

// AppendText appends a JSON string. It escapes all that a terminal would act on or hide.
func AppendText(dst, text []byte) []byte {
	dst = append(dst, '"')
	for len(text) > 0 {
		plain := 0
		for plain < len(text) && text[plain]-' ' < 0x7f-' ' && text[plain] != '"' && text[plain] != '\\' {
			plain++
		}
		if dst, text = append(dst, text[:plain]...), text[plain:]; len(text) > 0 {
			char, size := utf8.DecodeRune(text)
			dst, text = appendRune(dst, char), text[size:]
		}
	}
	return append(dst, '"')
}

// Harden escapes in JSON text what AppendText does and package json does not, such as C1 controls.
func Harden(text []byte) []byte {
	hardened := make([]byte, 0, len(text))
	for _, char := range string(text) {
		if char < 0x7f {
			hardened = append(hardened, byte(char))
		} else {
			hardened = appendRune(hardened, char)
		}
	}
	return hardened
}

func appendRune(dst []byte, char rune) []byte {
	const digits = "0123456789abcdef"
	if i := strings.IndexRune("\"\\\n\r\t", char); i >= 0 {
		return append(dst, '\\', `"\nrt`[i])
	} else if strconv.IsGraphic(char) {
		return utf8.AppendRune(dst, char)
	}
	var units [2]uint16
	for _, unit := range utf16.AppendRune(units[:0], char) {
		dst = append(dst, '\\', 'u', digits[unit>>12], digits[unit>>8&15], digits[unit>>4&15], digits[unit&15])
	}
	return dst
}

// AppendFloat appends the shortest number that reads back as value.
func AppendFloat(dst []byte, value float32) []byte {
	switch wide := float64(value); {
	case math.IsNaN(wide):
		return append(dst, `"NaN"`...)
	case math.IsInf(wide, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(wide, -1):
		return append(dst, `"-Infinity"`...)
	default:
		return strconv.AppendFloat(dst, wide, 'g', -1, 32)
	}
}

// AppendInt appends an integer.
func AppendInt(dst []byte, value int64) []byte {
	const exact = 1 << 53
	if -exact < value && value < exact {
		return strconv.AppendInt(dst, value, 10)
	}
	return append(strconv.AppendInt(append(dst, '"'), value, 10), '"')
}

// Bytes is a byte string that package json spells as AppendBytes does.
type Bytes []byte

// MarshalJSON implements json.Marshaler.
func (b Bytes) MarshalJSON() ([]byte, error) { return AppendBytes(nil, b), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (b *Bytes) UnmarshalJSON(text []byte) error {
	// Package json would scan an image twice more.
	if digits, ok := bytes.CutPrefix(text, []byte(`{"base64":"`)); ok {
		if decoded, err := base64.StdEncoding.AppendDecode(nil, bytes.TrimSuffix(digits, []byte(`"}`))); err == nil {
			*b = decoded
			return nil
		}
	}
	var plain string
	var encoded struct{ Base64 *[]byte }
	switch {
	case text[0] == '"' && json.Unmarshal(text, &plain) == nil:
		*b = Bytes(plain)
	case json.Unmarshal(text, &encoded) == nil && encoded.Base64 != nil:
		*b = *encoded.Base64
	default:
		return fmt.Errorf(`%.40s is neither a text nor {"base64": "..."}`, text)
	}
	return nil
}

// Float is a number that package json spells as AppendFloat does.
type Float float32

// MarshalJSON implements json.Marshaler.
func (f Float) MarshalJSON() ([]byte, error) { return AppendFloat(nil, float32(f)), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (f *Float) UnmarshalJSON(text []byte) error {
	wide, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 32)
	if *f = Float(wide); err != nil {
		return fmt.Errorf("%.40s is no 32-bit float", text)
	}
	return nil
}

// Int is an integer that package json reads as AppendInt spells it.
type Int int64

// UnmarshalJSON implements json.Unmarshaler.
func (i *Int) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseInt(strings.Trim(string(text), `"`), 10, 64)
	if *i = Int(value); err != nil {
		return fmt.Errorf("%.40s is no 64-bit integer", text)
	}
	return nil
}
