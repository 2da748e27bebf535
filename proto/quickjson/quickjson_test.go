package quickjson

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"
)

type head struct {
	TS int64 `json:"ts,omitempty"`
}

type sample struct {
	head
	Text     string           `json:"text"`
	Yes      bool             `json:"yes"`
	Cost     *float64         `json:"cost"`
	Raw      json.RawMessage  `json:"raw"`
	Maybe    *json.RawMessage `json:"maybe"`
	Names    []string         `json:"names"`
	Next     *sample          `json:"next"`
	More     []sample         `json:"more"`
	Hidden   string           `json:"-"`
	Untagged int
	Timed    struct{ At time.Time }
	Table    map[string]int
}

var quick = []string{
	`{}`,
	`{"v":3,"ts":-17,"text":"a \"long\" line\\\n\t\u003c\u65e5 日本語 🙂\/","yes":true,"cost":-0.5e+3,"untagged":0}` + "\r\n",
	`{"raw":{"B":[1,null,"\n",{}],"a":false},"names":["a",""],"next":{"yes":false,"names":[]},"more":[{"ts":1},{"raw":null}],"hidden":"x","maybe":2.5}`,
}

var slow = []string{
	``, `null`, `{"text":null,"cost":null,"maybe":null}`, `{ "ts": 1 }`, `{"TEXT":"x","tſ":2}`, `{"ts":1.5}`, `{"ts":01}`, `{"ts":99999999999999999999}`, `{"cost":1e999}`, `{"ts":1}x`,
	`{"text":"\ud83d\ude42"}`, `{"text":"\ud83d"}`, "{\"text\":\"\xff\"}", "{\"text\":\"a longer\ttext\"}", `{"text":"\x"}`, `{"text":"\u+123"}`, `{"text":"torn`, `{"ts":1,}`,
	`{"more":[{"ts":1}],"more":[{"yes":true}]}`, `{"next":{"ts":1},"next":{"yes":true}}`, `{"timed":{"at":"2026-01-02T03:04:05Z"}}`, `{"table":{"a":1}}`, `{"text":1,"ts":2}`,
}

func compare(t *testing.T, line string) {
	var got, want sample
	gotErr, wantErr := Unmarshal([]byte(line), &got), json.Unmarshal([]byte(line), &want)
	if !reflect.DeepEqual(got, want) || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
		t.Fatalf("%q gave %+v, %v\nand not %+v, %v", line, got, gotErr, want, wantErr)
	}
}

func TestWhatNoobWritesTakesTheQuickWay(t *testing.T) {
	for _, line := range quick {
		if !fill([]byte(line), reflect.ValueOf(new(sample)).Elem()) {
			t.Errorf("%s was left to encoding/json", line)
		}
	}
}

func TestDamagedLinesReadAsInEncodingJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const strays = "\"\\{}[],:-.0eEu \x00\x1f\x7f\xa2\xdc"
	for _, line := range append(quick, slow...) {
		for at := range len(line) {
			stray := string([]byte{strays[random.IntN(len(strays))]})
			for _, damaged := range []string{line[:at], line[:at] + line[at+1:], line[:at] + stray + line[at:], line[:at] + stray + line[at+1:]} {
				compare(t, damaged)
			}
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	for _, line := range append(quick, slow...) {
		f.Add(line)
	}
	f.Fuzz(compare)
}
