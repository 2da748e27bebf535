package mcp

import (
	"encoding/json"
	"strings"
	"testing"
)

const sampleSchema = `{"$schema":"http://json-schema.org/draft-04/schema#","type":"object","required":["id"],"additionalProperties":false,
	"$defs":{"node":{"type":"object","properties":{"next":{"$ref":"#/$defs/node"},"n":{"type":"number"}}}},
	"properties":{"id":{"type":"integer"},"name":{"type":"string"},"tags":{"type":"array","items":{"type":"string"}},"tree":{"$ref":"#/$defs/node"},
	"deep":{"anyOf":[{"type":"boolean"},{"type":"null"}]},"mode":{"enum":["a","b"]}}}`

func toolWith(schema string) Tool { return NewTool("t", "", []byte(schema)) }

func TestArguments(t *testing.T) {
	tool := toolWith(sampleSchema)
	has(t, tool.signature(true), `t(id: integer, deep?: boolean, mode?: "a"|"b", name?: string, tags?: [string], tree?: object)`)
	nested := toolWith(`{"required":["to","edits"],"properties":{"to":{},"edits":{"type":"array","items":{"required":["old"],"properties":{"new":{},"old":{}}}}}}`)
	has(t, nested.signature(true), "t(to: any, edits: [{old, new?}])")
	for given, want := range map[string]string{
		`{"id":9007199254740993}`:                    `{"id":9007199254740993}`,
		`"{\"id\":1}"`:                               `{"id":1}`,
		`{"id":"7","name":12,"deep":"true"}`:         `{"deep":true,"id":7,"name":"12"}`,
		`{"id":1,"tags":"[\"x\"]","name":null}`:      `{"id":1,"tags":["x"]}`,
		`{"id":1,"name":"007","deep":null}`:          `{"deep":null,"id":1,"name":"007"}`,
		`{"id":1.5}`:                                 "error: id",
		`{"id":1,"mode":"c"}`:                        "error: mode",
		`{"id":1,"other":"x"}`:                       "error: other",
		`{"id":1,"tree":{"next":{"n":"not a one"}}}`: "error: tree",
		``:    "error: id",
		`[1]`: "error: JSON object",
	} {
		args, err := tool.check(json.RawMessage(given))
		if part, fails := strings.CutPrefix(want, "error: "); fails != (err != nil) || (fails && !strings.Contains(err.Error(), part)) || (!fails && compact(args) != want) {
			t.Errorf("%s gave %s, %v; want %s", given, compact(args), err, want)
		}
	}
}

func TestSchemasThatCannotBeCheckedAreLeftToTheServer(t *testing.T) {
	for _, schema := range []string{`null`, `{"required":true}`, `{"$ref":"#"}`, `{"properties":{"a":{"$ref":"https://example.invalid/s"}}}`,
		`{"properties":{"a":{"pattern":"(?=x)"}}}`, `{"properties":{"a":{"allOf":[{"$ref":"#/properties/a"}]}}}`} {
		if _, err := toolWith(schema).check(json.RawMessage(`{"a":"y"}`)); err != nil {
			t.Errorf("%s: %v", schema, err)
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(sampleSchema, `{"id":"7","tree":{"next":{}}}`)
	f.Add(`{"anyOf":[{"$ref":"#"}]}`, `"{}"`)
	f.Fuzz(func(t *testing.T, schema, given string) {
		tool := toolWith(schema)
		if args, err := tool.check(json.RawMessage(given)); err == nil && !strings.HasPrefix(compact(args), "{") {
			t.Errorf("the arguments became %q", compact(args))
		}
		if len(tool.details(300)) > 300 {
			t.Error("the details are over their limit")
		}
	})
}
