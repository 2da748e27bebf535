package opencode

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"noob/core/jsonc"
	"noob/core/textfile"
)

// A document is JSON with comments. It is changed by splicing its text, so all else stays byte for byte.
type document struct {
	text string
	root hujson.Value
}

func parse(text string) (*document, error) {
	read := func(text string) (hujson.Value, error) { return jsonc.Parse(strings.ReplaceAll(text, "\r", " ")) } // which keeps the offsets
	if blank, err := read(text + "\n{}"); err == nil && blank.StartOffset > len(text) {                         // nothing, or only comments
		newline := textfile.Newline(text)
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += newline
		}
		text += "{}" + newline
	}
	root, err := read(text)
	if err != nil {
		return nil, err
	}
	if root.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	return &document{text, root}, nil
}

// descend follows a path as far as it goes. Of two members with one name the last counts.
func (d *document) descend(path []string) (deepest *hujson.Value, depth int) {
	for deepest = &d.root; depth < len(path); depth++ {
		object, _ := deepest.Value.(*hujson.Object)
		found := deepest
		for i := 0; object != nil && i < len(object.Members); i++ {
			if object.Members[i].Name.Value.(hujson.Literal).String() == path[depth] {
				found = &object.Members[i].Value
			}
		}
		if found == deepest {
			break
		}
		deepest = found
	}
	return deepest, depth
}

// get returns the value at a path, as encoding/json decodes it, or nil.
func (d *document) get(path ...string) (value any) {
	if found, depth := d.descend(path); depth == len(path) {
		plain := found.Clone()
		plain.Minimize()
		_ = json.Unmarshal(plain.Pack(), &value) // it has been parsed
	}
	return value
}

// names lists the members of the object at a path, in the order of the file.
func (d *document) names(path ...string) (names []string) {
	found, depth := d.descend(path)
	if object, ok := found.Value.(*hujson.Object); ok && depth == len(path) {
		for _, member := range object.Members {
			names = append(names, member.Name.Value.(hujson.Literal).String())
		}
	}
	return names
}

// add puts a value at a path, unless the path or a value that is no object is already there.
func (d *document) add(value any, path ...string) (added bool) {
	parent, depth := d.descend(path)
	if depth == len(path) || parent.Value.Kind() != '{' {
		return false
	}
	for _, name := range slices.Backward(path[depth+1:]) {
		value = map[string]any{name: value}
	}
	members, end := parent.Value.(*hujson.Object).Members, parent.EndOffset-1
	newline, unit := textfile.Newline(d.text), d.indentUnit()
	indent := strings.Repeat(unit, depth+1)
	encoded, _ := json.MarshalIndent(value, indent, unit) // our own plain values
	member := strings.ReplaceAll("\n"+indent+`"`+path[depth]+`": `+string(encoded), "\n", newline)
	// It goes on a line of its own after the last member and its comments.
	at := len(strings.TrimRight(d.text[:end], " \t\r\n"))
	if gap := d.text[at:end]; strings.Contains(gap, "\n") {
		at += strings.IndexAny(gap, "\r\n")
	} else {
		member += newline + strings.Repeat(unit, depth)
	}
	text := d.text[:at] + member + d.text[at:]
	if last := len(members) - 1; last >= 0 && members[last].Value.AfterExtra == nil { // it has no trailing comma
		text = text[:members[last].Value.EndOffset] + "," + text[members[last].Value.EndOffset:]
	}
	return d.become(text)
}

// replace changes a value that is there.
func (d *document) replace(value any, path ...string) (changed bool) {
	found, depth := d.descend(path)
	encoded, _ := json.Marshal(value)
	return depth == len(path) && d.become(d.text[:found.StartOffset]+string(encoded)+d.text[found.EndOffset:])
}

// prepend puts a word first in a list that is there and lacks it.
func (d *document) prepend(word string, path ...string) (changed bool) {
	list, isList := d.get(path...).([]any)
	if !isList || slices.ContainsFunc(list, func(item any) bool { return item == word }) {
		return false
	}
	found, _ := d.descend(path)
	item := `"` + word + `"`
	if len(list) > 0 {
		item += ", "
	}
	return d.become(d.text[:found.StartOffset+1] + item + d.text[found.StartOffset+1:])
}

func (d *document) become(text string) bool {
	next, err := parse(text)
	changed := err == nil && text != d.text
	if changed {
		*d = *next
	}
	return changed
}

func (d *document) indentUnit() string {
	if members := d.root.Value.(*hujson.Object).Members; len(members) > 0 {
		before := string(members[0].Name.BeforeExtra)
		if unit := before[strings.LastIndexByte(before, '\n')+1:]; strings.Contains(before, "\n") && unit != "" && strings.Trim(unit, " \t") == "" {
			return unit
		}
	}
	return "  "
}
