package host

import (
	"strings"
	"testing"

	"noob/core/config"
	"noob/core/harness"
)

func TestHarnessSettingTakesWhatTheFlagDoes(t *testing.T) {
	for _, value := range append(harness.Names(), "Claude", "Kimi Code", "ACP: agent 'a b'", "acp", "acp:", "acp:'open", "codex:", "codex:x", "cursor") {
		cfg, err := config.Open(config.Flags{}, func(key string) string {
			return map[string]string{"NOOB_CONFIG_DIR": t.TempDir(), "NOOB_HARNESS": value}[key]
		})
		if err != nil {
			t.Fatal(err)
		}
		settings := cfg.Settings()
		want, refusal := harness.Parse(value)
		got, _ := harness.Parse(settings.Harness.Name)
		if problems := strings.Join(settings.Problems, "\n"); got.String() != want.String() || (refusal != nil) != (problems != "") {
			t.Errorf("%q is %q, not %q; %s", value, got, want, problems)
		}
	}
}
