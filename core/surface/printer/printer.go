// Package printer shows events as plain lines: the answer on one stream, and
// what the agent is doing on another.
package printer

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"noob/proto"
)

// A Printer prints nothing that differs from run to run, such as a time.
type Printer struct {
	Answer   io.Writer
	Progress io.Writer
	Notes    io.Writer // for notes; Progress when nil
	Verbose  bool      // also print what commands print
	Asking   bool      // someone is there to answer asks

	midLine    bool
	spoke      bool   // text has been printed since the last line of progress
	waitingFor string // the label of the model's progress
	barOpen    bool
	inTurn     bool
	prefilling bool
	setup      proto.Setup
	shown      [2]string // the sandbox and network last named
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Safe wraps a terminal so that escape sequences in what is written show as text.
func Safe(w io.Writer) io.Writer {
	if IsTerminal(w) {
		return plainWriter{w}
	}
	return w
}

type plainWriter struct{ io.Writer }

func (w plainWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.Writer, proto.Plain(string(p)))
	return len(p), err
}

// Offered says which model could run on this machine, or why none can.
func Offered(offer *proto.ModelOffer) string {
	if offer.Problem == "" && offer.Source != "" {
		return fmt.Sprintf("%s fits your %s (about %s to download)", offer.Source, offer.Memory, humanize.Bytes(uint64(offer.Bytes)))
	}
	return cmp.Or(offer.Problem, "from a GGUF file or a Hugging Face name")
}

// ReplayBytes is as much of a resumed session as it takes to fill a terminal's scrollback.
const ReplayBytes = 4 << 20

// Earlier stands for the part of a session that is not shown again.
func Earlier(id string) string {
	return "the start is not shown; noob sessions show " + id + " prints it all"
}

// Print shows one event.
func (p *Printer) Print(event proto.Event) {
	if p.prefilling {
		fmt.Fprint(p.Progress, "\r\x1b[K")
		p.prefilling = false
	}
	switch e := event.(type) {
	case *proto.SessionStart:
		p.setup = e.Setup
	case *proto.SessionState:
		p.setup = e.Setup
	case *proto.TextDelta:
		if e.D != "" {
			fmt.Fprint(p.Answer, e.D)
			p.spoke = true
			p.midLine = !strings.HasSuffix(e.D, "\n")
		}
	case *proto.ToolStart:
		if now := [2]string{p.setup.Sandbox, p.setup.Network}; e.Name == "bash" && now != p.shown {
			p.shown = now
			p.line("sandbox: %s, network: %s", now[0], now[1])
		}
		p.line("→ %s", strings.TrimSpace(e.Name+" "+e.Brief))
	case *proto.ToolProgress:
		if p.Verbose {
			p.line("  │ %s", e.Line)
		}
	case *proto.ToolEnd:
		if e.Error == nil {
			p.line("  ✓ %s", e.Summary)
		} else {
			p.line("  ✗ %s", e.Summary)
		}
	case *proto.RequestRetry:
		p.aside("%s; trying again in %.1f s", e.Reason, float64(e.WaitMS)/1000)
	case *proto.TextRetract:
		if p.spoke {
			p.line("(the text above is withdrawn)")
		}
	case *proto.Mend:
		p.line("mended: %s", e.Detail)
	case *proto.ModelProgress:
		p.progress(e)
	case *proto.Prefill:
		p.prefill(e)
	case *proto.TurnStart:
		p.inTurn = true
	case *proto.Ask:
		if p.Asking {
			p.line("%s\n[y/N]", e.Question)
		} else {
			p.line("%s\n(answered no: nobody is here to ask)", e.Question)
		}
	case *proto.Note:
		if p.endLine(); p.Notes != nil {
			fmt.Fprintln(p.Notes, e.Line)
		} else {
			p.line("%s", e.Line)
		}
	case *proto.Error:
		p.line("noob: %s", e.Line)
	case *proto.TurnEnd:
		p.inTurn = false
		if p.endLine(); e.Interrupted {
			p.line("interrupted")
		}
	}
}

func (p *Printer) endLine() {
	if p.midLine {
		fmt.Fprintln(p.Answer)
		p.midLine = false
	}
}

func (p *Printer) line(format string, args ...any) {
	p.endLine()
	p.spoke = false
	p.aside(format, args...)
}

// aside leaves the answer's line open for what continues it, unless both are on the screen.
func (p *Printer) aside(format string, args ...any) {
	if _, onScreen := p.Answer.(plainWriter); onScreen {
		p.endLine()
	}
	p.endBar()
	fmt.Fprintln(p.Progress, proto.Plain(fmt.Sprintf(format, args...)))
}

// progress keeps one line up to date on a terminal, and elsewhere only names each stage.
func (p *Printer) progress(e *proto.ModelProgress) {
	switch {
	case e.Total > 0 && IsTerminal(p.Progress):
		fmt.Fprintf(p.Progress, "\r%s: %d%% of %s", proto.Plain(e.Label), 100*e.Done/e.Total, humanize.Bytes(uint64(e.Total)))
		p.barOpen = true
	case e.Label == "":
		p.endBar()
	case e.Label != p.waitingFor:
		p.line("%s", e.Label)
	}
	p.waitingFor = e.Label
}

func (p *Printer) endBar() {
	if p.barOpen {
		fmt.Fprintln(p.Progress)
		p.barOpen = false
	}
}

// prefill shows on a terminal, until the next event, how far the server has read. A warm-up would write over what the user is typing.
func (p *Printer) prefill(e *proto.Prefill) {
	if p.prefilling = p.inTurn && !p.midLine && e.Running() && IsTerminal(p.Progress) && os.Getenv("TERM") != "dumb"; p.prefilling {
		const width = 20
		filled := int(e.Fraction() * width)
		fmt.Fprintf(p.Progress, "reading [%s%s] %d of %d tokens", strings.Repeat("=", filled), strings.Repeat(" ", width-filled), e.Done-e.Cached, e.Total-e.Cached)
		if rate := e.Rate(); rate > 0 {
			fmt.Fprintf(p.Progress, ", %.0f a second", rate)
		}
	}
}
