package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/shard"
	"github.com/tfshard/tfshard/transform"
)

// Each flag writes straight to a field of the library's options, so an unset
// flag leaves the library's default. A `WORD` in a usage names the flag's value.

func toggle(name, usage string, into *bool) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, HideDefault: true, Validator: func(on bool) error { *into = on; return nil }}
}

func parsed(name, usage string, set func(string) error) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, Validator: set}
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
	return parsed("seed", "shuffle and augment by the number `N` (default: 0)", func(value string) (err error) {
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

func maxPixelsFlag(into *int) cli.Flag {
	return number("max-pixels", "refuse an image of more than `N` pixels (default: 2^28)", 1, into)
}

func maxRecordFlag(into *int64) cli.Flag {
	return byteSize("max-record-size", "refuse a record longer than `SIZE` (default: 1GiB)", into)
}

func shardFlags(into *shard.Options) []cli.Flag {
	return []cli.Flag{text("split", "take only the split `NAME`", &into.Split), maxRecordFlag(&into.MaxRecordSize)}
}

func transformFlags(usage string, pipeline *transform.Pipeline, options *transform.Options) []cli.Flag {
	return []cli.Flag{
		parsed("transform", usage, func(value string) (err error) {
			*pipeline, err = transform.Parse(value)
			return err
		}),
		toggle("full-scale", "never decode a large JPEG at a reduced scale", &options.FullScale),
		maxPixelsFlag(&options.MaxPixels),
	}
}

// grouped puts flags under a heading in the help.
func grouped(heading string, flags []cli.Flag) []cli.Flag {
	for _, flag := range flags {
		if named, ok := flag.(optionFlag); ok {
			flag = named.Flag
		}
		flag.(cli.CategorizableFlag).SetCategory(heading)
	}
	return flags
}

// sets names the option that a flag sets, so that messages about the option show the flag. It is not
// needed where the names agree, as in DropLast and --drop-last. "SkipBad=skip" adds the flag's value.
func sets(option string, flag cli.Flag) cli.Flag { return optionFlag{flag, option} }

type optionFlag struct {
	cli.Flag
	option string
}

// flagTable has the flag for each option, by the option's name in lower case.
type flagTable map[string]string

// add enters a command's flags, and takes off the wrappers that sets put on them.
func (t flagTable) add(flags []cli.Flag) {
	for i, flag := range flags {
		name := flag.Names()[0]
		option := strings.ReplaceAll(name, "-", "")
		if named, ok := flag.(optionFlag); ok {
			flags[i], option = named.Flag, named.option
		}
		option, value, _ := strings.Cut(option, "=")
		t[strings.ToLower(option)] = strings.TrimSpace("--" + name + " " + value)
	}
}

// commandFor has the command for each library function that a message recommends.
var commandFor = map[string]string{
	"shard.Adopt": "`tfshard index --overwrite`",
}

// translate turns Options.Shuffle=buffer into --shuffle buffer. A name with no flag or command stays.
func (t flagTable) translate(mention string) string {
	name, value, _ := strings.Cut(mention, "=")
	if command, ok := commandFor[name]; ok {
		return command
	} else if flag, ok := t[strings.ToLower(name[strings.LastIndex(name, ".")+1:])]; ok {
		return strings.TrimSpace(flag + " " + value)
	}
	return mention
}
