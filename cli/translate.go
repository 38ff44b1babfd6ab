package cli

import (
	"context"
	"maps"
	"strings"

	"github.com/urfave/cli/v3"
)

// sets names the option that a flag sets, so that messages about the option show the flag. It is not
// needed where the names agree, as in DropLast and --drop-last. "SkipBad=skip" adds the flag's value.
func sets(option string, flag cli.Flag) cli.Flag { return optionFlag{flag, option} }

type optionFlag struct {
	cli.Flag
	option string
}

// flagTable has the flag for each option, by the option's name in lower case.
type flagTable map[string]string

// translateFor returns the table of all commands. Where they have different flags for an option, the running one's counts.
func translateFor(commands []*cli.Command) flagTable {
	all := flagTable{}
	for _, command := range commands {
		own := flagTable{}
		own.add(command.Flags)
		maps.Copy(all, own)
		command.Before = func(ctx context.Context, _ *cli.Command) (context.Context, error) {
			maps.Copy(all, own)
			return ctx, nil
		}
	}
	return all
}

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
	"dump.Options.Full":              "`tfshard cat --full`",
	"inspect.Index":                  "`tfshard index`",
	"inspect.IndexOptions.Overwrite": "`tfshard index --overwrite`",
	"reshard.Run":                    "`tfshard reshard`",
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
