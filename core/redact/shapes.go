package redact

import (
	"slices"
	"strings"
)

// What the keys of well-known services start with. eyJ starts a JSON Web Token.
var keyPrefixes = []string{
	"sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-",
	"xoxb-", "xoxp-", "xoxa-", "xapp-", "AKIA", "ASIA", "AIza", "ya29.", "hf_", "npm_", "pypi-", "gsk_", "xai-", "nvapi-", "SG.", "GOCSPX-", "dckr_pat_", "dop_v1_", "tvly-", "AGE-SECRET-KEY-", "eyJ",
}

const (
	shortestSecret = 8
	shortestKey    = 20
	longestValue   = 8 << 10
)

// isWordByte takes letters, digits and any of -._ from a table of bits, which spares each byte of a session five branches.
func isWordByte(c byte) bool { return wordBytes[c>>6]>>(c&63)&1 != 0 }

var wordBytes = [4]uint64{1<<'-' | 1<<'.' | (1<<10-1)<<'0', (1<<26-1)<<('A'-64) | 1<<('_'-64) | (1<<26-1)<<('a'-64)}

func isPunctuation(c byte) bool { return c == '-' || c == '.' || c == '_' }

// hideShapes goes through the text once, word by word: regular expressions would take seconds on a long session.
func (r *Redactor) hideShapes(text string) string {
	var out strings.Builder
	copied := 0
	for at := 0; at < len(text); {
		if !isWordByte(text[at]) {
			at++
			continue
		}
		end := at + 1
		for end < len(text) && isWordByte(text[end]) {
			end++
		}
		if from, to, label := r.secretAt(text, at, end); label != "" {
			out.WriteString(text[copied:from])
			out.WriteString(label)
			copied, end = to, to
		}
		at = end
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// secretAt returns the secret that the word text[start:end] is or introduces. The label is empty if there is none.
func (r *Redactor) secretAt(text string, start, end int) (from, to int, label string) {
	word, rest := text[start:end], text[end:]
	bare := word
	for bare != "" && isPunctuation(bare[0]) { // as in a diff, or in Markdown
		bare = bare[1:]
	}
	switch before := text[max(start-1, 0)]; {
	case before == '\\' && strings.IndexByte("nrt", word[0]) >= 0:
		bare = word[1:]
	case (before == '[' || before == ';') && strings.HasPrefix(strings.TrimLeft(word, "0123456789"), "m") && strings.Contains(text[max(start-16, 0):start], "\x1b["): // a colour
		_, bare, _ = strings.Cut(word, "m")
	}
	from = end - len(bare)
	bare = strings.TrimRight(bare, ".")
	if bare != "" && r.firstLengths[bare[0]]&lengthBit(bare) != 0 {
		for _, f := range r.found[bare] {
			if strings.HasPrefix(text[from:], f.secret) {
				return from, from + len(f.secret), f.label
			}
		}
	}
	switch {
	case isKey(bare):
		return from, from + len(bare), "<secret:key>"
	case len(bare) >= shortestSecret && strings.HasPrefix(rest, "…") && isMixed(bare): // a summary cut it short, so nothing else would know it
		return start, end, "<secret:cut>"
	}
	switch {
	case word == "-----BEGIN":
		if kind, _, ok := strings.Cut(rest[:min(len(rest), 50)], "-----"); ok && strings.Contains(kind, "PRIVATE KEY") {
			from = end + len(kind) + len("-----")
			body, _, _ := strings.Cut(text[from:], "-----END")
			if slices.ContainsFunc(strings.Fields(body[:min(len(body), 300)]), func(line string) bool { return len(line) >= 40 }) { // else it is only mentioned
				return from, from + len(body), "<secret:private key>"
			}
		}
	case strings.HasPrefix(rest, "://"):
		authority := until(rest[3:], " \t\r\n/\"'<>`")
		if at := strings.LastIndexByte(authority, '@'); at > 0 && !strings.Contains(authority, "$") {
			if user, password, ok := strings.Cut(authority[:at], ":"); ok && password != "" {
				return end + 4 + len(user), end + 3 + at, r.label("password", password)
			} else if len(user) >= shortestKey {
				return end + 3, end + 3 + at, r.label("token", user)
			}
		}
	case (word == "hooks.slack.com" || word == "discord.com") && (strings.HasPrefix(rest, "/services/") || strings.HasPrefix(rest, "/api/webhooks/")):
		return end + 1, end + len(until(rest, " \t\r\n\"'<>`)\\")), "<secret:webhook>"
	case (word == "-u" || word == "--user") && strings.HasPrefix(rest, " ") && strings.Contains(text[max(start-300, 0):start], "curl "):
		login := strings.TrimLeft(rest[1:], `"'`)
		if user, password, _ := strings.Cut(until(login, " \t\r\n\"'"), ":"); password != "" && password[0] != '$' && password[0] != '<' {
			from = len(text) - len(login) + len(user) + 1
			return from, from + len(password), r.label("password", password)
		}
	case len(word) < 3:
	case word == "secret" && start > 0 && text[start-1] == '<': // a label
	default:
		if from, value := secretAfter(text[max(start-16, 0):start], word, rest); value != "" {
			return end + from, end + from + len(value), r.label(strings.TrimLeft(word, "-"), value)
		}
	}
	return 0, 0, ""
}

// A finding is a secret that was met behind its name.
type finding struct{ secret, label string }

func (r *Redactor) label(name, secret string) string {
	const mostRemembered, mostAlike = 10_000, 16
	isApart := func(c rune) bool { return c > 'z' || !isWordByte(byte(c)) }
	label, secret := "<secret:"+name+">", strings.TrimLeftFunc(secret, func(c rune) bool { return isApart(c) || isPunctuation(byte(c)) })
	if len(secret) < shortestSecret || !isMixed(secret) || len(r.found) >= mostRemembered {
		return label
	}
	secret = strings.Clone(secret)
	first := strings.TrimRight(secret[:strings.IndexFunc(secret+" ", isApart)], ".")
	if alike := r.found[first]; len(alike) < mostAlike && !slices.ContainsFunc(alike, func(f finding) bool { return f.secret == secret }) {
		r.found[first] = append(alike, finding{secret, label})
		r.firstLengths[first[0]] |= lengthBit(first)
	}
	return label
}

func lengthBit(word string) uint64 { return 1 << (len(word) % 64) }

func isKey(word string) bool {
	return len(word) >= shortestKey && slices.ContainsFunc(keyPrefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) }) && hasRandomRun(word)
}

// hasRandomRun finds a long run that is no word, which hf_hub_download_v2 and sk-learn-tutorial-2 lack.
func hasRandomRun(text string) bool {
	for run := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '-' || c == '_' || c == '.' || c == '/' }) {
		if len(run) >= 12 && (isMixed(run) || run != strings.ToLower(run)) {
			return true
		}
	}
	return false
}

func isMixed(text string) bool {
	return strings.ContainsAny(text, "0123456789") && strings.ContainsFunc(text, func(c rune) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' })
}

// until returns the start of text up to one of the stops, or as much as a value may have.
func until(text, stops string) string {
	text = text[:min(len(text), longestValue)]
	if at := strings.IndexAny(text, stops); at >= 0 {
		return text[:at]
	}
	return text
}
