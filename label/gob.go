package label

import "github.com/tfshard/tfshard/internal/jobs/wire"

type sentCharset struct {
	Symbols []string
	Options Options
}

// GobEncode lets a Charset be sent to another process.
func (c *Charset) GobEncode() ([]byte, error) { return wire.Marshal(sentCharset{c.symbols, c.options}) }

// GobDecode implements gob.GobDecoder.
func (c *Charset) GobDecode(data []byte) error {
	var sent sentCharset
	if err := wire.Unmarshal(data, &sent); err != nil {
		return err
	}
	made, err := NewCharsetOf(sent.Symbols, sent.Options)
	if err == nil {
		*c = *made
	}
	return err
}
