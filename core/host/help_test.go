package host

import "testing"

func TestEveryCommandIsExplained(t *testing.T) {
	for _, command := range append((&conversation{}).commands(), guestCommands()...) {
		if explain(command.Name) == "" {
			t.Errorf("assets/help/commands.md has no section for %s", command.Name)
		}
	}
}
