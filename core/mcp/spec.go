package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"github.com/google/shlex"

	"noob/core/jsonc"
	"noob/core/policy"
)

func split(line string) ([]string, error) {
	words, err := shlex.Split(line)
	if err != nil {
		return nil, errors.New("a quote is not closed")
	}
	return words, nil
}

// parseSpec turns what a user types into an entry. That is an address followed
// by "Header: value" words, a command line led by NAME=value words, or the entry itself.
func parseSpec(spec string) (json.RawMessage, error) {
	if spec = strings.TrimSpace(spec); strings.HasPrefix(spec, "{") {
		entry, err := jsonc.Parse(spec)
		if err != nil {
			return nil, err
		}
		return standard(entry), nil
	}
	words, err := split(spec)
	if err != nil {
		return nil, err
	}
	e := struct {
		URL     string   `json:"url,omitempty"`
		Headers pairs    `json:"headers,omitempty"`
		Command string   `json:"command,omitempty"`
		Args    []string `json:"args,omitempty"`
		Env     pairs    `json:"env,omitempty"`
	}{Headers: pairs{}, Env: pairs{}}
	for _, word := range words {
		variable, value, assigns := strings.Cut(word, "=")
		switch {
		case e.URL != "":
			name, value, ok := strings.Cut(word, ":")
			if value = strings.TrimSpace(value); !ok || value == "" {
				return nil, errors.New(`after an address come only headers, each in quotes, such as "Authorization: Bearer ${TOKEN}"`)
			}
			e.Headers[name] = value
		case e.Command != "":
			e.Args = append(e.Args, word)
		case assigns && !strings.ContainsAny(variable, "/:"):
			e.Env[variable] = value
		case strings.Contains(word, "://"):
			e.URL = word
		case word != "--":
			e.Command = word
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(e)
	return out.Bytes(), err
}

// Spec is the address or the command line, for showing: without env, headers or secrets.
func (s Server) Spec() string {
	var mask policy.Mask
	s.Teach(&mask)
	if s.URL != "" {
		return policy.WithoutPasswords(mask.Hide(s.URL))
	}
	quoted := make([]string, len(s.Command))
	for i, word := range s.Command {
		if quoted[i] = word; word == "" || strings.ContainsAny(word, " \t\n\"'\\#") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return mask.Hide(strings.Join(quoted, " "))
}

// Teach tells a mask of the secrets in the entry.
func (s Server) Teach(mask *policy.Mask) {
	for name, value := range s.Env {
		mask.LearnNamed(name, value)
	}
	for name, value := range s.Headers {
		teachHeader(mask, name, value)
	}
	teachAddress(mask, s.URL)
	for i, word := range s.Command {
		name, value, joined := strings.Cut(word, "=")
		if !joined && strings.HasPrefix(word, "-") && i+1 < len(s.Command) && !strings.HasPrefix(s.Command[i+1], "-") {
			value = s.Command[i+1]
		}
		header, content, isHeader := strings.Cut(word, ":")
		switch {
		case strings.Contains(word, "://"):
			teachAddress(mask, word)
		case isHeader && strings.EqualFold(header, "Authorization"):
			teachHeader(mask, header, content)
		case policy.LooksSecret(name):
			mask.LearnNamed(strings.TrimLeft(name, "-"), value)
		}
	}
}

func teachHeader(mask *policy.Mask, name, value string) {
	if value = strings.TrimSpace(value); strings.HasSuffix(strings.ToLower(name), "authorization") {
		name, value = "AUTH_TOKEN", value[strings.LastIndexByte(value, ' ')+1:] // the part after Bearer or Basic
	}
	mask.LearnNamed(name, value)
}

// teachAddress looks at the password, the query and the path, where hosted servers put their keys.
func teachAddress(mask *policy.Mask, address string) {
	mask.LearnNamed("URL", address)
	u, err := url.Parse(address)
	if err != nil {
		return
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		mask.LearnNamed(name, value)
	}
	for part := range strings.SplitSeq(u.EscapedPath(), "/") {
		mask.LearnNamed("URL", part)
	}
}
