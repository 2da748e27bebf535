package preferences

import (
	"cmp"
	"strings"

	"noob/core/config"
	"noob/core/mcp"
	"noob/core/policy"
)

// whole is a setting's value with any password or key inside it, and a mask that knows them.
func whole(s *config.Settings, setting config.Setting) (string, *policy.Mask) {
	addresses := map[string]string{"base-url": s.BaseURL, "embed-url": s.Spend.Cache.EmbedURL, "searxng-url": s.SearXNG}
	value, mask := cmp.Or(addresses[setting.Name], s.Entry(setting).Value), &policy.Mask{}
	if _, isAddress := addresses[setting.Name]; isAddress || setting.Name == "llama-args" {
		// The parts of a query are words of their own, so that a key is known as it is written, escapes and all.
		words := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("?& \t", r) })
		mcp.Server{Command: append(strings.Fields(value), words...)}.Teach(mask)
	}
	return value, mask
}

// shown is a setting's value as a page has it, with a label for each secret.
func shown(s *config.Settings, setting config.Setting) string {
	value, mask := whole(s, setting)
	return mask.Hide(value)
}

// Save takes an edit of a value that List gave. A label that is still there keeps its secret.
func Save(cfg *config.Config, name, edited string) (string, error) {
	setting, err := config.Find(name)
	if err != nil {
		return "", err
	}
	old, mask := whole(cfg.Settings(), setting)
	edited, _ = mask.Restore(edited, old)
	said, err := Change(cfg, name, edited, true)
	_, mask = whole(cfg.Settings(), setting)
	return mask.Hide(said), err
}

// Rows lists the settings in force, with a label for each secret.
func Rows(cfg *config.Config) [][2]string {
	rows := cfg.Rows()
	for i, row := range rows {
		if setting, err := config.Find(row[0]); err == nil {
			_, mask := whole(cfg.Settings(), setting)
			rows[i][1] = mask.Hide(row[1])
		}
	}
	return rows
}
