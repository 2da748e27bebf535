package host

import (
	"testing"
)

func TestEveryCommandIsExplained(t *testing.T) {
	list := (&conversation{}).listCommands()
	for _, command := range guestCommands() {
		list.Commands = append(list.Commands, command.SlashCommand)
	}
	for _, command := range withHelp(list).Commands {
		if command.Help == "" {
			t.Errorf("assets/help/commands.md has no section for %s", command.Name)
		}
	}
}
