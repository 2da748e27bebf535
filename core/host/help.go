package host

import (
	"context"
	"fmt"
	"slices"
	"strings"

	manual "noob/assets/help"
	"noob/proto"
)

func (c *conversation) findCommand(name string) (slashCommand, error) {
	commands := c.commands()
	for _, command := range commands {
		if command.Name == name || slices.Contains(command.aliases, name) {
			return command, nil
		}
	}
	if err := c.misplaced(name); err != nil {
		return slashCommand{}, err
	}
	remedy := "/help lists them; to send this as a message, put the first word in quotes"
	if meant := likelyMeant(name, commands); meant != "" {
		remedy = "did you mean " + meant + "? " + remedy
	}
	return slashCommand{}, proto.Fail(proto.KindNotFound, fmt.Sprintf("there is no command %.60q", name), remedy)
}

// likelyMeant knows other agents' words for a command, and names that are cut short or have their letters swapped.
func likelyMeant(name string, commands []slashCommand) string {
	if ours := map[string]string{"/clear": "/new", "/reset": "/new", "/cost": "/budget", "/settings": "/config", "/models": "/model"}[name]; ours != "" {
		name = ours
	}
	letters := func(word string) string { return string(slices.Sorted(slices.Values([]byte(word)))) }
	for _, command := range commands {
		if (len(name) > 2 && strings.HasPrefix(command.Name, name)) || letters(command.Name) == letters(name) {
			return command.Name
		}
	}
	return ""
}

func explain(name string) string {
	_, rest, _ := strings.Cut(manual.Commands, "## "+name+"\n")
	section, _, _ := strings.Cut(rest, "\n## ")
	return strings.TrimSpace(section)
}

func (c *conversation) listCommands() (list proto.SlashCommands) {
	for _, command := range c.commands() {
		command.Help = explain(command.Name)
		list.Commands = append(list.Commands, command.SlashCommand)
	}
	return list
}

func help(_ context.Context, c *conversation, args string) (string, error) {
	if name, _ := firstWord(args); name != "" {
		command, err := c.findCommand("/" + strings.TrimPrefix(name, "/"))
		if err != nil {
			return "", err
		}
		return strings.TrimSpace(command.Name+" "+command.Args) + "\n" + strings.NewReplacer("```\n", "", "`", "").Replace(explain(command.Name)), nil
	}
	var rows [][2]string
	for _, command := range c.commands() {
		if command.Args != "" {
			command.Summary += ": " + command.Name + " " + command.Args
		}
		rows = append(rows, [2]string{command.Name, command.Summary})
	}
	return Table(rows), nil
}
