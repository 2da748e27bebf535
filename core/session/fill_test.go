package session

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"noob/proto"
)

func TestMeasureFindsTheLastUsageWhereverItLies(t *testing.T) {
	st := Store{Dir: t.TempDir()}
	const older, usage = `{"v":3,"t":"usage","usage":{"prompt":1,"context_total":1}}`, `{"v":3,"t":"usage","usage":{"prompt":700,"completion":7,"context_total":4096}}`
	for after := 0; after < 40<<10; after += 127 {
		record := older + "\n" + usage + "\n" + `{"v":3,"t":"text.delta","d":"\"t\":\"usage\"` + strings.Repeat("x", after) + `"}` + "\n"
		if err := os.WriteFile(filepath.Join(st.Dir, "s"+recordSuffix), []byte(strings.Repeat("\n", 20<<10)+record), 0o600); err != nil {
			t.Fatal(err)
		}
		list := []proto.SavedSession{{ID: "s", Bytes: 1}}
		if st.Measure(list); list[0].ContextUsed != 707 || list[0].ContextTotal != 4096 || list[0].Bytes != int64(1+20<<10+len(record)) {
			t.Fatalf("with %d bytes after it: %+v", after, list[0])
		}
	}
}
