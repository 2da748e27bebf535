package harness

import (
	"io"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAFloodOfOutputIsCutAndTheRecordKept(t *testing.T) {
	t.Parallel()
	for _, unit := range []string{`\"\u00e9\\`, "€"} {
		stream := `{"output":"x` + strings.Repeat(unit, maxString/len(unit)+100) + `","status":"done"}` + "\nstray \"\n" + `{"status":"next"}`
		var got []toolArgs
		must(t, (&run{}).readRecords(strings.NewReader(stream), io.Discard, func(record []byte) error {
			want(t, "valid UTF-8", utf8.Valid(record), true)
			got = append(got, decode[toolArgs](record))
			return nil
		}))
		if len(got) != 2 || got[0].text("status")+got[1].text("status") != "donenext" || !strings.HasSuffix(got[0].text("output"), cutMark) {
			t.Errorf("with %s: %d records", unit, len(got))
		}
	}
}
