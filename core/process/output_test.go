package process

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressThinsOutButNeverStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := &Output{HeadSize: 10, TailSize: 10, Hide: func(text string) string { return text }}
		var lines []string
		o.OnLine(func(line string) { lines = append(lines, line) })
		fmt.Fprintln(o, strings.Repeat("\x1b[32m1%\x1b[0m\r", 10_000)+"100%")
		for i := range 2 * maxProgressLines {
			fmt.Fprintln(o, "line", i)
		}
		time.Sleep(3 * sampleInterval)
		o.OnLine(nil)
		if len(lines) != maxProgressLines+1 || lines[0] != "100%" || lines[maxProgressLines] != "line 9999" {
			t.Errorf("%d lines, from %q to %q", len(lines), lines[0], lines[len(lines)-1])
		}
	})
}
