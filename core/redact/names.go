package redact

import (
	"slices"
	"strings"

	"noob/core/policy"
)

// A name with such an ending holds a secret whatever the value looks like.
var certainEndings = []string{"password", "passwd", "passphrase", "_pass", "secret", "secret_key", "access_key", "apikey", "api_key", "api-key", "_token"}

const valueEnds = " \t\r\n\"'`,;&\\"

// secretAfter returns the secret that a name introduces, and where in rest it starts. The name comes after before.
func secretAfter(before, name, rest string) (from int, value string) {
	switch {
	case strings.HasSuffix(before, "<") && strings.HasPrefix(rest, ">"): // XML
		if value = until(rest[1:], "<\r\n"); strings.HasPrefix(rest[1+len(value):], "</") && isValueOf(name, value, true) {
			return 1, value
		}
	case assigns(rest) || strings.HasPrefix(name, "--"):
		if !isSecretName(name) {
			break
		}
		from, value, quoted := assigned(rest)
		if from == 1 && name == strings.ToUpper(name) && (before == "" || strings.HasSuffix(before, "\n") || strings.HasSuffix(before, "\t")) { // a line of a .env file
			if whole := until(rest[from:], " \t\r\n\\"); isMixed(whole) && !strings.HasSuffix(whole, ",") && !strings.HasSuffix(whole, ")") {
				value, quoted = whole, true
			}
		}
		if isValueOf(name, value, quoted) {
			return from, value
		}
	case strings.HasPrefix(rest, " ") && isSpokenName(name): // a header's scheme, .netrc, or a sentence
		after := strings.TrimLeft(strings.TrimPrefix(rest[1:], "is "), "\"'`")
		value = strings.TrimRight(until(after, valueEnds), ".")
		inHeader := strings.HasSuffix(strings.ToLower(strings.TrimRight(before, ` "':`)), "orization")
		if len(value) >= shortestSecret && !isReference(value) && (inHeader || looksMadeUp(value)) {
			return len(rest) - len(after), value
		}
	}
	return 0, ""
}

func isSpokenName(name string) bool {
	for _, word := range [...]string{"bearer", "basic", "token", "password"} {
		if len(name) == len(word) && strings.EqualFold(name, word) {
			return true
		}
	}
	return false
}

// looksMadeUp tells a password from a term such as base64-encoded, or from code.
func looksMadeUp(value string) bool {
	return !strings.ContainsAny(value, "([") && isMixed(value) && (len(value) >= shortestKey || value != strings.ToLower(value) || !strings.ContainsAny(value, "-_./"))
}

// assigned reads the value in NAME=value, "name": "value", 'name' => 'value' or --name value.
func assigned(rest string) (from int, value string, quoted bool) {
	skip := func(set string, most int) bool {
		before := from
		for from < len(rest) && from < before+most && strings.IndexByte(set, rest[from]) >= 0 {
			from++
		}
		return from > before
	}
	skip(`\"'`, 2)
	if spaced := skip(" \t", 40); !skip(":=", 2) && !spaced {
		return 0, "", false
	}
	skip(">", 1)
	skip(" \t", 40)
	if skip(`\`, 1); skip(`"'`, 1) {
		return from, strings.TrimSuffix(until(rest[from:], rest[from-1:from]+"\r\n"), `\`), true
	}
	return from, until(rest[from:], valueEnds), false
}

func assigns(rest string) bool {
	for i := range min(len(rest), 40) {
		if c := rest[i]; c != ' ' && c != '\t' && c != '"' && c != '\'' && c != '\\' {
			return c == '=' || c == ':'
		}
	}
	return false
}

func isSecretName(name string) bool {
	return policy.LooksSecret(name) || strings.HasSuffix(name, "Key") || strings.EqualFold(name, "authorization") || name == "Bearer"
}

// isReference spots what stands for a secret: a variable, a placeholder, a path or another flag.
func isReference(value string) bool {
	switch value[0] {
	case '$':
		return len(value) == 1 || value[1] == '(' || value[1] == '{' || !strings.ContainsFunc(value, func(c rune) bool { return c != '$' && c != '/' && c != ':' && (c > 'z' || !isWordByte(byte(c))) })
	case '/', '-', '*':
		return strings.Contains(value, ".") || !hasRandomRun(value)
	}
	return strings.IndexByte("<{[(~", value[0]) >= 0
}

// isValueOf tells a secret from the code and prose that also follow such names, as in token = lexer.next().
func isValueOf(name, value string, quoted bool) bool {
	if len(value) < 4 || len(name) > 100 || isReference(value) || strings.Contains(value, "<secret:") || !isSecretName(name) {
		return false
	}
	if !quoted && strings.ContainsAny(value, "([") {
		return false
	}
	lower := strings.ToLower(name)
	if slices.ContainsFunc(certainEndings, func(ending string) bool { return strings.HasSuffix(lower, ending) }) {
		return quoted || isMixed(value) || name == strings.ToUpper(name) || name[0] == '-'
	}
	return len(value) >= 12 && isMixed(value) && !strings.Contains(value, " ")
}
