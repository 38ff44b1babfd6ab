package outfile

import "os"

// Temp is a file in the system's temporary folder. Where the system allows it, it is
// removed while still open, so a killed process leaves nothing.
type Temp struct {
	*os.File
	removed bool
}

// NewTemp creates the file.
func NewTemp() (*Temp, error) {
	file, err := os.CreateTemp("", "tfshard-")
	if err != nil {
		return nil, err
	}
	return &Temp{file, os.Remove(file.Name()) == nil}, nil
}

// Close closes and removes the file.
func (t *Temp) Close() error {
	if err := t.File.Close(); t.removed {
		return err
	}
	return os.Remove(t.Name())
}
