package tool

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

func (s *Set) offers(t *tool) bool {
	return (s.Only == nil || slices.Contains(s.Only, t.name)) && (t.offered == nil || t.offered(s))
}

// Names lists the tools that are offered.
func (s *Set) Names() (names []string) {
	for _, t := range tools {
		if s.offers(t) {
			names = append(names, t.name)
		}
	}
	return names
}

// Schemas returns these tools in Chat Completions form. They are bare on
// purpose: every byte is prefilled in every session.
func (s *Set) Schemas(names []string) json.RawMessage {
	var list []string
	for _, name := range names {
		if at := slices.IndexFunc(tools, func(t *tool) bool { return t.name == name && s.offers(t) }); at >= 0 {
			list = append(list, tools[at].schema())
		}
	}
	return json.RawMessage("[" + strings.Join(list, ",") + "]")
}

func (t *tool) schema() string {
	var properties, required []string
	for _, p := range t.params {
		if properties = append(properties, `"`+p.name+`":`+string(p.kind)); p.required {
			required = append(required, `"`+p.name+`"`)
		}
	}
	schema := `{"type":"object","properties":{` + strings.Join(properties, ",") + "}"
	if required != nil {
		schema += `,"required":[` + strings.Join(required, ",") + "]"
	}
	return `{"type":"function","function":{"name":"` + t.name + `","description":` + strconv.Quote(t.description) + `,"parameters":` + schema + "}}}"
}
