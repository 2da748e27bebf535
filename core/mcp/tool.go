package mcp

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"noob/core/textfile"
)

// A Tool is one of a server's tools, or one that is reached in the same way.
type Tool struct {
	Name        string
	Description string

	schema map[string]any
}

// NewTool takes the JSON Schema of the tool's arguments.
func NewTool(name, description string, schema []byte) Tool {
	t := Tool{Name: name, Description: description}
	_ = json.Unmarshal(schema, &t.schema) // without one, any arguments do
	return t
}

// signature is like name(path: string, depth?: integer), the required arguments first.
func (t Tool) signature(typed bool) string {
	return textfile.OneLine(t.Name, 128) + "(" + textfile.OneLine(fieldsOf(t.schema, typed), 400) + ")"
}

func fieldsOf(schema map[string]any, typed bool) string {
	properties, required := object(schema["properties"]), list(schema["required"])
	place := func(name string) uint { return uint(slices.Index(required, any(name))) } // the last for an optional one
	names := slices.Sorted(maps.Keys(properties))
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(place(a), place(b)) })
	for i, name := range names {
		if !slices.Contains(required, any(name)) {
			names[i] += "?"
		}
		if typed {
			names[i] += ": " + typeName(object(properties[name]))
		}
	}
	return strings.Join(names, ", ")
}

func typeName(schema map[string]any) string {
	var names []string
	switch values := list(schema["enum"]); {
	case len(values) > 0 && len(values) <= 8:
		for _, value := range values {
			names = append(names, compact(value))
		}
	case schema["type"] == "array":
		return "[" + typeName(object(schema["items"])) + "]"
	case len(object(schema["properties"])) > 0:
		return "{" + textfile.Shorten(fieldsOf(schema, false), 120) + "}"
	case schema["type"] == "integer":
		return "integer"
	case len(choices(schema)) > 0:
		for _, choice := range choices(schema) {
			if object(choice)["type"] != "null" {
				names = append(names, typeName(object(choice)))
			}
		}
	case schema["$ref"] != nil:
		return "object"
	default:
		names = typesOf(schema)
	}
	return cmp.Or(strings.Join(slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "null" }), "|"), "any")
}

// details is the whole description and schema, as far as they fit.
func (t Tool) details(limit int) string {
	schema := maps.Clone(t.schema)
	delete(schema, "$schema")
	args := "\nargs: " + compact(schema)
	return textfile.Head(textfile.Head(t.signature(true)+"\n"+t.Description, max(limit/2, limit-len(args)))+args, limit)
}
