// Package redact takes secrets out of what leaves a session's files: those that
// noob knows by value, and those that have a secret's shape or stand behind its name.
package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"noob/core/config"
	"noob/core/policy"
)

// A Redactor serves one goroutine. Once it has found a secret, it also hides it where it stands alone, so a text that it has read twice is hidden best.
type Redactor struct {
	known    policy.Mask
	found    map[string][]finding // by their first word
	projects map[string]bool
	// firstLengths has, for each first byte of a key of found, a bit for its length. Few words get past it.
	firstLengths [256]uint64
}

// New knows the API key, the secrets among the variables, and those of the current folder and the config directory.
func New(cfg *config.Config, environ []string) *Redactor {
	r := &Redactor{found: map[string][]finding{}, projects: map[string]bool{}}
	dir, _ := os.Getwd() // it may be gone
	dir = policy.Real(cmp.Or(dir, "/"))
	r.known.LearnOwn(policy.New(dir, cfg.Dir, cfg.Settings(), environ), cfg.Settings())
	r.LearnProject(dir)
	r.LearnProject(cfg.Dir)
	return r
}

// LearnProject takes in the secrets of a folder's .env files.
func (r *Redactor) LearnProject(dir string) {
	if r.projects[dir] {
		return
	}
	r.projects[dir] = true
	entries, _ := os.ReadDir(dir) // the project may be gone, or unknown
	for _, entry := range entries {
		r.known.LearnFile(filepath.Join(dir, entry.Name()))
	}
}

// Text returns text with a label such as <secret:API_TOKEN> in place of each secret.
func (r *Redactor) Text(text string) string { return r.hideShapes(r.known.Hide(text)) }

// JSON redacts each string in a JSON value, and leaves the rest as it is.
func (r *Redactor) JSON(data json.RawMessage) json.RawMessage {
	var out []byte
	name, rest := "", data
	for {
		open := bytes.IndexByte(rest, '"')
		if open < 0 {
			return append(out, rest...)
		}
		end := open + 1
		for ; end < len(rest) && rest[end] != '"'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		end = min(end+1, len(rest))
		between, literal := rest[:open], rest[open:end]
		text := strings.Trim(string(literal), `"`)
		if strings.Contains(text, `\`) {
			_ = json.Unmarshal(literal, &text) // frames are valid JSON
		}
		hidden := r.Text(text)
		if string(bytes.TrimSpace(between)) == ":" && hidden == text && isValueOf(name, text, true) {
			hidden = r.label(name, text)
		}
		if hidden != text {
			literal = quote(hidden)
		}
		out, name, rest = append(append(out, between...), literal...), text, rest[end:]
	}
}

func quote(text string) []byte {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(text) // any string can be
	return bytes.TrimSpace(buf.Bytes())
}

// Fields redacts in place all the text in what a pointer leads to, so that a new field of a frame is covered too.
func (r *Redactor) Fields(pointer any) { r.walk(reflect.ValueOf(pointer)) }

func (r *Redactor) walk(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		v.SetString(r.Text(v.String()))
	case kind == reflect.Pointer && !v.IsNil():
		r.walk(v.Elem())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			r.walk(v.Field(i))
		}
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes(r.JSON(v.Bytes()))
	case kind == reflect.Slice:
		for i := range v.Len() {
			r.walk(v.Index(i))
		}
	}
}
