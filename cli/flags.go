package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/internal/text/wording"
	"github.com/tfshard/tfshard/label"
	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/transform"
)

// Each flag writes straight to a field of the library's options, so an unset
// flag leaves the library's default. A `WORD` in a usage names the flag's value.

func toggle(name, usage string, into *bool) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, HideDefault: true, Validator: func(on bool) error { *into = on; return nil }}
}

func parsed(name, usage string, set func(string) error) cli.Flag {
	// The parser keeps only an error's text, from which usageError restores it.
	return &cli.StringFlag{Name: name, Usage: usage, Validator: func(value string) error { return wording.Flatten(set(value)) }}
}

func text(name, usage string, into *string) cli.Flag {
	return parsed(name, usage, func(value string) error {
		if *into = value; value == "" {
			return errors.New("it cannot be empty")
		}
		return nil
	})
}

func number(name, usage string, least int, into *int) cli.Flag {
	return parsed(name, usage, func(value string) (err error) {
		if *into, err = strconv.Atoi(value); err != nil || *into < least {
			return fmt.Errorf("give a whole number from %d", least)
		}
		return nil
	})
}

func byteSize(name, usage string, into *int64) cli.Flag {
	return parsed(name, usage, func(value string) error {
		size, err := humanize.ParseBytes(value)
		if *into = int64(size); err != nil || size == 0 || size > math.MaxInt64 {
			return errors.New("give a size such as 256MB or 1GiB")
		}
		return nil
	})
}

func workersFlag(into *int) cli.Flag {
	return number("workers", "use `N` cores (default: all)", 1, into)
}

func seedFlag(into *uint64) cli.Flag {
	return parsed("seed", "seed the shuffling and the random steps with `N` (default: 0)", func(value string) (err error) {
		if *into, err = strconv.ParseUint(value, 10, 64); err != nil {
			return errors.New("give a whole number from 0")
		}
		return nil
	})
}

func onErrorFlag(skip *bool) cli.Flag {
	return sets("SkipBad=skip", parsed("on-error", "at a bad sample, `fail|skip`; skipped ones are listed (default: fail)", func(value string) error {
		if *skip = value == "skip"; !*skip && value != "fail" {
			return errors.New("choose fail or skip")
		}
		return nil
	}))
}

func limiting(flag cli.Flag) cli.Flag { return grouped(limitsTopic, []cli.Flag{flag})[0] }

func maxPixelsFlag(into *int) cli.Flag {
	return limiting(number("max-pixels", "refuse an image of more than `N` pixels (default: 2^28)", 1, into))
}

func maxRecordFlag(into *int64) cli.Flag {
	return limiting(byteSize("max-record-size", "refuse a record longer than `SIZE` (default: 1GiB)", into))
}

func shardFlags(into *shard.Options) []cli.Flag {
	return []cli.Flag{text("split", "take only the split `NAME`", &into.Split), maxRecordFlag(&into.MaxRecordSize)}
}

func transformFlag(usage string, into *transform.Pipeline) cli.Flag {
	return parsed("transform", usage+"; tfshard steps lists them", func(value string) (err error) {
		*into, err = transform.Parse(value)
		return err
	})
}

func decodingFlags(into *transform.Options) []cli.Flag {
	return []cli.Flag{toggle("full-scale", "never decode a large JPEG at a reduced scale", &into.FullScale), maxPixelsFlag(&into.MaxPixels)}
}

// eachOf is a flag whose value is a list with commas. It may be given more than once.
func eachOf(name, usage string, add func(item string) error) cli.Flag {
	return parsed(name, usage, func(value string) error {
		for item := range strings.SplitSeq(value, ",") {
			if item = strings.TrimSpace(item); item == "" {
				return errors.New("an item is empty")
			} else if err := add(item); err != nil {
				return err
			}
		}
		return nil
	})
}

func manifestFlag(into *string) cli.Flag {
	return text("manifest", "use the tfshard.json or dataset_info.json at `FILE`, and not one beside the shards", into)
}

func limitFlag(into *int) cli.Flag { return number("limit", "stop after `N` records", 1, into) }

const charsetUsage = "number text labels by `CHARS`: the characters, a name such as digits, or file:PATH (default: the data's own)"

func charsetFlag(into **label.Charset) cli.Flag {
	return parsed("charset", charsetUsage, func(value string) (err error) {
		*into, err = label.ParseCharset(value, label.Options{})
		return err
	})
}
