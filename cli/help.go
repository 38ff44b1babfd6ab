package cli

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tfshard/tfshard/transform"
)

// limitsTopic comes last in the help. The other topics come in the order of their declarations.
const limitsTopic = "Limits"

// grouped gives a topic to those flags that have none yet. Flags that never get one are the common ones, which the help shows first.
func grouped(topic string, flags []cli.Flag) []cli.Flag {
	for _, flag := range flags {
		if named, ok := flag.(optionFlag); ok {
			flag = named.Flag
		}
		declared := flag.(cli.CategorizableFlag)
		declared.SetCategory(cmp.Or(declared.GetCategory(), topic))
	}
	return flags
}

// flagHelp is what the help says of one flag.
type flagHelp struct{ topic, form, usage string }

// describeFlags lists a command's flags in the order of its help.
func describeFlags(command *cli.Command) (flags []flagHelp) {
	topics := []string{""}
	for _, flag := range command.Flags {
		name, usage := flag.Names()[0], flag.(cli.DocGenerationFlag).GetUsage()
		if name == "help" {
			continue
		}
		help := flagHelp{flag.(cli.CategorizableFlag).GetCategory(), "--" + name, usage}
		if parts := strings.Split(usage, "`"); len(parts) == 3 {
			help.form, help.usage = help.form+" "+parts[1], parts[0]+inWords(parts[1])+parts[2]
		}
		if flags = append(flags, help); help.topic != limitsTopic {
			topics = append(topics, help.topic)
		}
	}
	topics = append(topics, limitsTopic)
	slices.SortStableFunc(flags, func(a, b flagHelp) int { return slices.Index(topics, a.topic) - slices.Index(topics, b.topic) })
	return flags
}

// inWords turns a|b|c into "a, b or c".
func inWords(choices string) string {
	return strings.Replace(strings.Replace(choices, "|", ", ", max(strings.Count(choices, "|")-1, 0)), "|", " or ", 1)
}

// helpPage is a command's help. Its text is made only when it is asked for.
type helpPage struct{ command *cli.Command }

func setHelp(command *cli.Command) {
	command.Metadata, command.CustomHelpTemplate = map[string]any{"page": helpPage{command}}, "{{.Metadata.page}}"
}

func (h helpPage) String() string {
	var page strings.Builder
	c := h.command
	fmt.Fprintf(&page, "%s: %s\n\nUsage: %[1]s [flags] %[3]s\n\n", c.FullName(), c.Usage, c.ArgsUsage)
	about, examples, _ := strings.Cut(c.Description, "\n\n")
	fmt.Fprintf(&page, "%s\n\nExamples:\n  %s\n", wrap(about, 0), strings.ReplaceAll(examples, "\n", "\n  "))
	flags := describeFlags(c)
	for i, flag := range flags {
		if i == 0 || flag.topic != flags[i-1].topic {
			fmt.Fprintf(&page, "\n%s:\n", cmp.Or(flag.topic, "Common flags"))
		}
		page.WriteString(helpEntry(flag.form, flag.usage) + "\n")
	}
	return page.String()
}

// helpEntry sets a term beside its meaning, or above it if the term is long.
func helpEntry(term, meaning string) string {
	const termWidth = 26
	if len(term) > termWidth {
		term += "\n" + strings.Repeat(" ", 2+termWidth)
	}
	return fmt.Sprintf("  %-*s  %s", termWidth, term, wrap(meaning, termWidth+4))
}

// wrap breaks text that starts at the column indent into lines that end by the help's width.
func wrap(text string, indent int) string {
	const helpWidth = 110
	lines := regexp.MustCompile(fmt.Sprintf(`(?m)\S.{0,%d}(?: |$)|\S+`, helpWidth-indent-1)).FindAllString(text, -1)
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", indent))
}

func stepsCommand(out *output) *cli.Command {
	return &cli.Command{
		Name:      "steps",
		Usage:     "list the steps and recipes that --transform takes",
		ArgsUsage: "[WORD]",
		Description: `Shows how each is written and what it does; with WORD, only those that mention it. Join steps with commas. A step that keeps the shape takes :chance=0.2, and A|B draws one of several steps. A recipe stands for a whole pipeline.

tfshard steps crop
tfshard read --transform torchvision --print-transform`,
		Action: func(_ context.Context, command *cli.Command) error {
			words, err := arguments(command)
			if err == nil {
				listSteps(out, strings.Join(words, ""))
			}
			return err
		},
	}
}

func listSteps(out *output, word string) {
	steps := transform.Definitions()
	for _, recipe := range transform.Recipes() {
		steps = append(steps, transform.Definition{Usage: recipe.Name, Help: recipe.Help, Topic: "Recipes"})
	}
	shown, topic := []map[string]string{}, ""
	for _, step := range steps {
		if !strings.Contains(strings.ToLower(step.Topic+" "+step.Usage+" "+step.Help), strings.ToLower(word)) {
			continue
		} else if step.Topic != topic {
			topic = step.Topic
			out.say("%s:", topic)
		}
		shown = append(shown, map[string]string{"topic": topic, "usage": step.Usage, "help": step.Help})
		for line := range strings.SplitSeq(helpEntry(step.Usage, strings.ReplaceAll(step.Help, "`", "")), "\n") {
			out.say("%s", line)
		}
	}
	if out.fields["steps"] = shown; len(shown) == 0 {
		out.note("no step or recipe mentions %q", word)
	}
}
