package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"noob/core/textfile"
)

var envLine = textfile.Pattern(`[^\r\n]*(?:\r\n?|\n)|[^\r\n]+`)

var assignment = textfile.Pattern(`^(?i:export\s+)?([A-Za-z_][A-Za-z0-9_.]*)\s*=(.*)$`)

// ParseEnv reads KEY=VALUE lines. There are no escapes and no expansion, keys
// come back in upper case, and the last duplicate wins. Problems name a line by
// its number only, since it may hold a secret.
func ParseEnv(text string) (values map[string]string, problems []string) {
	if values = map[string]string{}; text == "" {
		return values, nil
	}
	for i, line := range envLine().FindAllString(text, -1) {
		key, value, err := parseLine(line)
		if err != nil {
			problems = append(problems, fmt.Sprintf("line %d %v", i+1, err))
		} else if key != "" {
			values[key] = value
		}
	}
	return values, problems
}

func parseLine(line string) (key, value string, err error) {
	line = strings.TrimSpace(line)
	if line == "" || line[0] == '#' {
		return "", "", nil
	}
	m := assignment().FindStringSubmatch(line)
	if m == nil {
		return "", "", errors.New("is not KEY=VALUE")
	}
	key, value = strings.ToUpper(m[1]), strings.TrimSpace(m[2])
	if value != "" && (value[0] == '"' || value[0] == '\'') {
		inner, _, closed := strings.Cut(value[1:], value[:1])
		if !closed {
			return key, "", errors.New("has no closing quote")
		}
		return key, inner, nil
	}
	value = m[2]
	for _, comment := range []string{" #", "\t#"} {
		value, _, _ = strings.Cut(value, comment)
	}
	return key, strings.TrimSpace(value), nil
}

// isBotched reports whether a line that cannot be read names the key.
func isBotched(text, key string) bool {
	return slices.ContainsFunc(envLine().FindAllString(text, -1), func(line string) bool {
		_, _, err := parseLine(line)
		words := strings.FieldsFunc(strings.ToUpper(line), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) })
		return err != nil && slices.Contains(words, key)
	})
}

// setEnv returns text with key set to value, or removed if value is empty.
// Every other line stays as it is.
func setEnv(text, key, value string) (string, error) {
	entry := ""
	if value != "" {
		quoted, err := quote(key, value)
		if err != nil {
			return "", err
		}
		entry = quoted + textfile.Newline(text)
	}
	var out strings.Builder
	for _, line := range envLine().FindAllString(text, -1) {
		if k, _, _ := parseLine(line); k == key {
			line, entry = rewriteLine(line, entry, textfile.Newline(text)), ""
		}
		out.WriteString(line)
	}
	if entry != "" && out.Len() > 0 && !strings.HasSuffix(out.String(), "\n") {
		out.WriteString(textfile.Newline(text))
	}
	return out.String() + entry, nil
}

// rewriteLine keeps what the user wrote around a value: export ahead of it, and a comment behind.
func rewriteLine(old, entry, newline string) string {
	comment := ""
	if m := regexp.MustCompile(`^[^=]*=(?:\s*"[^"]*"|\s*'[^']*'|.*?)([ \t]+#.*)?$`).FindStringSubmatch(strings.TrimSpace(old)); m != nil {
		comment = m[1]
	}
	if entry == "" && comment != "" {
		return strings.TrimSpace(comment) + newline
	} else if entry == "" {
		return ""
	}
	if strings.HasPrefix(strings.TrimSpace(old), "export ") {
		entry = "export " + entry
	}
	return strings.TrimSuffix(entry, newline) + comment + newline
}

func quote(key, value string) (string, error) {
	if !strings.ContainsAny(value, "\r\n\x00") {
		for _, mark := range []string{"", `"`, "'"} {
			line := key + "=" + mark + value + mark
			if _, back, err := parseLine(line); err == nil && back == value {
				return line, nil
			}
		}
	}
	return "", errors.New("a value must be one line, and cannot hold both kinds of quote")
}
