package tap

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"noob/proto"
)

func TestAPreviewIsTheEndOfTheLastWriterOfALongLog(t *testing.T) {
	line := func(src, text string) string {
		return `{"v":3,"t":"text.delta","src":"` + src + `","d":"` + text + `"}` + "\n"
	}
	path, end := filepath.Join(t.TempDir(), "log"), line("b", "one")+line("a", "other")+line("b", "two")
	for log, want := range map[string]string{end: "", line("b", strings.Repeat("x", longLog)) + end: "onetwo"} {
		if err := os.WriteFile(path, []byte(log), 0o600); err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, event := range preview(t.Context(), path) {
			got += event.(*proto.TextDelta).D
		}
		if got != want {
			t.Errorf("the preview of %d bytes is %.40q, want %q", len(log), got, want)
		}
	}
}
