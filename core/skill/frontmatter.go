package skill

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

var errNoFrontMatter = errors.New("it does not start with a name and a description between two lines of ---")

func splitFrontMatter(text string) (head, body string, found bool) {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, " \t\r\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return "", "", false
	}
	size := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\r\n") == "---" {
			return rest[:size], rest[size+len(line):], true
		}
		size += len(line)
	}
	return "", "", false
}

// fields returns the outermost values of front matter, each on one line. It takes YAML's ways to write text,
// and what many published skills have in their place, such as a bare colon in a description, which a YAML parser refuses.
func fields(head string) map[string]string {
	values, key, margin := map[string]string{}, "", -1
	var object map[string]any
	if strings.HasPrefix(strings.TrimSpace(head), "{") && json.Unmarshal([]byte(head), &object) == nil {
		for key, value := range object {
			values[key] = fmt.Sprint(value)
		}
		return values
	}
	for line := range strings.Lines(head) {
		text := strings.TrimSpace(line)
		indent := strings.Index(line, text)
		if text == "" || (text[0] == '#' && (margin < 0 || indent <= margin)) {
			continue
		}
		if margin < 0 {
			margin = indent
		}
		name, value, isField := strings.Cut(text, ":")
		if name = strings.Trim(name, `"' `); isField && indent <= margin && !strings.ContainsAny(name, " \t") {
			key = strings.ToLower(name)
			values[key] = strings.TrimSpace(value)
		} else {
			values[key] += "\n" + text
		}
	}
	for key, value := range values {
		values[key] = scalar(strings.TrimSpace(value))
	}
	return values
}

// scalar takes a value out of its block or its quotes, and drops a comment after it.
func scalar(value string) string {
	first, rest, _ := strings.Cut(value, "\n")
	if header, _, _ := strings.Cut(first, " #"); strings.IndexAny(header, ">|") == 0 && strings.Trim(header[1:], "+-123456789 ") == "" {
		return rest
	}
	if strings.IndexAny(value, `"'`) == 0 {
		if text, after := unquote(value); after == "" || after[0] == '#' {
			return text
		}
	}
	if word, _, _ := strings.Cut(value, " #"); !strings.Contains(strings.TrimSpace(word), " ") {
		return strings.TrimSpace(word)
	}
	value, _, _ = strings.Cut(value, " # ") // in a sentence, #12 is no comment
	return value
}

func unquote(value string) (text, after string) {
	var out strings.Builder
	quote, rest := value[:1], value[1:]
	for rest != "" {
		switch {
		case quote == "'" && strings.HasPrefix(rest, "''"):
			rest = rest[1:]
		case rest[:1] == quote:
			return out.String(), strings.TrimSpace(rest[1:])
		case quote == `"` && strings.HasPrefix(rest, "\\\n"):
			rest = rest[2:]
			continue
		case quote == `"` && rest[0] == '\\' && len(rest) > 1:
			if r, _, tail, err := strconv.UnquoteChar(rest, '"'); err == nil {
				out.WriteRune(r)
				rest = tail
				continue
			} else if rest[1] == ' ' || rest[1] == '/' {
				rest = rest[1:]
			}
		}
		out.WriteByte(rest[0])
		rest = rest[1:]
	}
	return out.String(), ""
}
