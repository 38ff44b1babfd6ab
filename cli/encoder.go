package cli

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/decode"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/problem"
)

// encoderChoice is the flags that say how text labels become ids.
type encoderChoice struct {
	charset, model string
	pieces         label.WordPieceFiles
}

func (c *encoderChoice) flags(options *decode.Options) []cli.Flag {
	labels := &options.Labels
	return []cli.Flag{
		sets("Encoder", text("charset", charsetUsage, &c.charset)),
		parsed("blank", "put the CTC blank `last|first`, or as captcha-trainer or text-recognizer do (default: last)", labels.Numbering.Set),
		parsed("case", "fold labels to `lower|upper` case", labels.Case.Set),
		&cli.StringSliceFlag{Name: "replace", Usage: "replace `OLD=NEW` in labels", Validator: func(pairs []string) (err error) {
			labels.Replace, err = parseReplacements(pairs)
			return err
		}},
		text("unknown-token", "give characters outside the charset the id of `TOKEN`, such as '<unk>'", &labels.Unknown),
		text("tokens", "number word pieces by the lines of `FILE`", &c.pieces.Tokens),
		text("lexicon", "split words into pieces as `FILE` says", &c.pieces.Lexicon),
		toggle("leading-mark", "start each label's word pieces with a word mark", &c.pieces.LeadingMark),
		text("sentencepiece", "number word pieces by the SentencePiece `MODEL`", &c.model),
		toggle("dense", "add padded targets beside the sparse ones", &options.Dense),
		number("dense-length", "make padded targets `N` ids long (default: the batch's longest)", 1, &options.DenseLength),
		text("start-token", "begin padded targets with `TOKEN`", &labels.Start),
		text("end-token", "follow each label in padded targets with `TOKEN`", &labels.End),
		text("pad-token", "fill padded targets with `TOKEN`", &labels.Pad),
		number("width-reduction", "check that each label fits a CTC model with one time step to `N` pixels", 1, &options.WidthReduction),
	}
}

// parseReplacements cuts each pair at the first = after its first byte, so that = itself can be replaced.
func parseReplacements(pairs []string) (map[string]string, error) {
	replacements := map[string]string{}
	for _, pair := range pairs {
		first := min(len(pair), 1)
		rest, replacement, ok := strings.Cut(pair[first:], "=")
		if !ok {
			return nil, errors.New("write OLD=NEW")
		}
		replacements[pair[:first]+rest] = replacement
	}
	return replacements, nil
}

// apply sets the encoder that the flags name, if they name one.
func (c *encoderChoice) apply(options *decode.Options) (err error) {
	options.Dense = options.Dense || options.DenseLength > 0
	pieces := c.pieces != label.WordPieceFiles{}
	switch {
	case c.charset != "" && (pieces || c.model != "") || pieces && c.model != "":
		return problem.Optionf("choose one of --charset, --tokens and --sentencepiece")
	case c.charset != "":
		options.Encoder, err = label.ParseCharset(c.charset, options.Labels)
	case pieces:
		options.Encoder, err = label.LoadWordPieces(c.pieces, options.Labels)
	case c.model != "":
		options.Encoder, err = label.LoadSentencePiece(c.model, options.Labels)
	}
	if err != nil {
		return problem.Usage.Wrap(err)
	}
	return nil
}
