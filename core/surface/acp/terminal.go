package acp

import (
	"cmp"
	"strings"

	"noob/proto"
)

// Zed shows a command's output only in a terminal, which an agent fills through
// the _meta of the call's updates. An editor offers that under this key of its own _meta.
const terminalCapability = "terminal_output"

func (c *call) terminalContent() []object { return []object{{"type": "terminal", "terminalId": c.id}} }

func (c *call) openTerminal(first *card, project string) {
	c.inTerminal, first.Content = true, c.terminalContent()
	first.Meta = object{"terminal_info": object{"terminal_id": c.id, "cwd": project}}
}

func (c *call) typeOut(text string) *card {
	return &card{Update: cardChange, ID: c.id, Meta: object{"terminal_output": object{"terminal_id": c.id, "data": proto.Plain(text)}}}
}

// closeTerminal adds what the result holds beyond the lines that were streamed.
func (c *call) closeTerminal(e *proto.ToolEnd) *card {
	rest := cmp.Or(e.Output, e.Summary)
	if len(c.tail) > 0 {
		if at := strings.LastIndex(rest, c.tail[len(c.tail)-1]); at >= 0 {
			_, rest, _ = strings.Cut(rest[at:], "\n")
		} else { // only the start of a long output is streamed
			lines := strings.Split(rest, "\n")
			rest = "…\n" + strings.Join(lines[max(len(lines)-tailLines, 0):], "\n")
		}
	}
	last, code := c.typeOut(rest), 0
	if e.Error != nil {
		code = cmp.Or(e.Error.Code, 1)
	}
	last.Status, last.Content, last.Meta["terminal_exit"] = statusOf(e.Error == nil), c.terminalContent(), object{"terminal_id": c.id, "exit_code": code}
	return last
}
