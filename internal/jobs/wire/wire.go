// Package wire carries values between processes of one build. Unlike JSON, it keeps file names that are not UTF-8.
package wire

import (
	"bytes"
	"encoding/gob"
)

// Marshal encodes a value's exported fields.
func Marshal(value any) ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(value)
	return data.Bytes(), err
}

// Unmarshal decodes what Marshal made.
func Unmarshal(data []byte, into any) error {
	return gob.NewDecoder(bytes.NewReader(data)).Decode(into)
}
