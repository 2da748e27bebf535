// Package term is noob in a terminal: the conversation flows into the normal
// scrollback, above a dock that holds the input and whatever is still changing.
package term

import (
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"noob/core/host"
	"noob/core/surface/printer"
	"noob/core/surface/term/editor"
	"noob/core/surface/term/ink"
	"noob/core/surface/term/screen"
	"noob/core/surface/term/transcript"
	"noob/proto"
	"noob/proto/view"
)

// Wanted reports whether a dock can be shown, and the user has not turned it off.
func Wanted(keyboard, out *os.File) bool {
	off := func(name string) bool {
		return slices.Contains([]string{"0", "off", "false", "no"}, strings.ToLower(strings.TrimSpace(os.Getenv(name))))
	}
	name := os.Getenv("TERM")
	return printer.IsTerminal(keyboard) && printer.IsTerminal(out) && name != "" && name != "dumb" && !off("NOOB_DOCK") && !off("NOOB_RAW")
}

// A chat is one run of noob in a terminal. The loop's goroutine owns it.
type chat struct {
	transcript.Transcript
	opts host.Options
	loop *loop
	link *link

	draft     editor.Editor
	history   view.History
	pastes    view.Pastes
	composing bool // as the host last heard
	menu      menu
	question  question
	setup     setup

	starting   bool     // a prompt is sent, and its turn has yet to start
	commands   []string // slash commands that are running
	canceling  bool
	showAgents bool
	blurred    bool
	lastKey    string
	lastKeyAt  time.Time
	hint       hint

	editing     atomic.Bool // Ctrl-C is meant for $EDITOR
	saved       string      // the session's id, once it has a file
	interrupted bool
	failure     error
}

// EmptyDock is the first frame of a conversation.
func EmptyDock(s *screen.Screen) screen.Frame {
	width, height := s.Size()
	f, _ := (&chat{loop: &loop{}}).frame(width, height-1, time.Now())
	return f
}

// A second Ctrl-C must get the user out even if the session will not close.
const closePatience = 2 * time.Second

// Run converses until ctx ends or the user leaves, and reports whether that was by Ctrl-C.
func Run(ctx context.Context, opts host.Options, interrupts <-chan os.Signal, verbose bool) (interrupted bool, err error) {
	c := &chat{opts: opts, loop: newLoop(ctx, screen.New(os.Stdin, os.Stdout))}
	c.Verbose, opts.Interactive, opts.Detach = verbose, true, true
	opts.ReplayBytes = printer.ReplayBytes
	c.link = newLink(opts, func(msg any) { c.loop.program.Send(msg) })
	request(c.link, &proto.CommandList{}, c.setCommands)
	defer context.AfterFunc(ctx, func() { c.loop.program.Send(hostQuit{}) })()
	impatient := make(chan struct{})
	go func() {
		for range interrupts {
			if !c.editing.Load() {
				c.loop.program.Send(interruption{})
				close(impatient)
				return
			}
		}
	}()
	if err = c.loop.run(c); ctx.Err() != nil {
		err = nil // as when the terminal hangs up
	}
	c.finish(impatient)
	return c.interrupted, errors.Join(c.failure, err)
}

type interruption struct{}

// finish closes the session, and prints what it had left to say.
func (c *chat) finish(impatient <-chan struct{}) {
	c.takeBack(math.MaxInt)
	closed := c.link.close()
	if !c.interrupted {
		select {
		case <-closed:
		case <-impatient:
		}
	}
	select {
	case <-closed:
	case <-time.After(closePatience):
	}
	c.receive(true)
	c.Apply(&proto.SessionEnd{})
	if draft := c.pastes.Expand(c.draft.Text()) + c.question.typed; strings.TrimSpace(draft) != "" {
		c.Say(func(width int) []ink.Line { return ink.Text.Block(draft, width, ink.Dim.Of("not sent: ")) })
	}
	if c.saved != "" {
		c.Say(func(int) []ink.Line {
			return []ink.Line{ink.Join(ink.Dim.Of("to carry on: "), ink.Text.Of("noob --resume "+c.saved))}
		})
	}
	width, _ := c.loop.screen.Size()
	c.loop.screen.Print(c.Flush(width))
}

func (c *chat) handle(msg tea.Msg) (cmd tea.Cmd) {
	switch msg := msg.(type) {
	case arrived:
		c.receive(false)
	case startFailed:
		c.failure = msg.error
		return tea.Quit
	case interruption:
		c.interrupted = true
		return tea.Quit
	case hostQuit:
		return tea.Quit
	case tea.FocusMsg, tea.BlurMsg:
		c.blurred = msg == tea.BlurMsg{}
	case tea.PasteMsg:
		c.paste(msg.Content)
	case tea.KeyPressMsg:
		cmd = c.press(msg)
		c.lastKey, c.lastKeyAt = msg.String(), time.Now()
	}
	c.draftChanged()
	return cmd
}

// draftChanged brings up to date what depends on the draft.
func (c *chat) draftChanged() {
	c.refreshMenu()
	if composing := c.draft.Text() != ""; composing != c.composing && c.Session.Can(proto.CapAgents) {
		c.composing = composing
		c.link.send(&proto.DraftState{Composing: composing})
	}
}

func (c *chat) receive(leaving bool) {
	for _, item := range c.link.inbox.take() {
		switch item := item.(type) {
		case func():
			item()
		case proto.Event:
			if c.Apply(item); !leaving {
				c.react(item)
			}
			if start, ok := item.(*proto.SessionStart); c.Turn.Running || ok && start.Resumed {
				c.saved = c.Session.ID
			}
		}
	}
	c.canceling = c.canceling && c.busy()
}

func (c *chat) react(event proto.Event) {
	switch e := event.(type) {
	case *proto.SessionStart:
		if c.composing = false; c.Generation == 1 {
			c.loop.askGround()
			c.complain(c.loop.screen.Theme.Problem)
		} else {
			request(c.link, &proto.CommandList{}, c.setCommands) // each harness has its own
		}
		request(c.link, &proto.PromptHistory{}, func(r proto.Prompts, _ *proto.Failure) {
			c.history.Earlier, c.menu.word = r.Prompts, "" // an open search looks again
		})
	case *proto.TurnStart:
		c.starting = false
	case *proto.Ask:
		c.question = question{}
		c.ring()
	case *proto.AskEnd:
		c.draft.Replace(0, c.question.typed)
		c.question = question{}
	case *proto.TurnEnd:
		if c.canceling = false; !e.Interrupted && len(c.Queue) == 0 {
			c.ring()
		}
	}
}

// ring calls back a user who is looking at another window.
func (c *chat) ring() {
	if c.blurred && !c.Session.Replaying {
		c.loop.screen.Send("\a")
	}
}

func (c *chat) complain(text string) {
	if text != "" {
		c.Say(func(width int) []ink.Line { return transcript.Problem(text, width) })
	}
}

func (c *chat) busy() bool { return c.Turn.Running || c.starting || len(c.commands) > 0 }

// submit sends the draft.
func (c *chat) submit() {
	draft := c.draft.Text()
	text := strings.TrimRight(c.pastes.Expand(draft), " \t\n")
	if c.draft.Set(""); strings.TrimSpace(text) == "" {
		return
	}
	c.history.Add(text)
	if host.IsCommand(text) {
		c.run(text)
		return
	}
	c.starting = c.starting || !c.busy()
	c.link.submit(text, view.Mentions(draft), func(_ struct{}, failure *proto.Failure) {
		if failure != nil {
			c.starting = false
			c.complain(failure.Error())
			c.handBack(text)
		}
	})
}

// run sends a slash command.
func (c *chat) run(line string) {
	name := strings.ToLower(strings.Fields(line)[0])
	c.Say(func(width int) []ink.Line { return transcript.Prompt(line, width) })
	c.commands = append(c.commands, name)
	request(c.link, &proto.CommandRun{Line: line}, func(_ proto.Output, failure *proto.Failure) {
		if c.ended(name); failure != nil {
			c.complain(failure.Error())
		} else if strings.EqualFold(strings.TrimSpace(line), "/help") {
			c.Say(func(width int) []ink.Line { return transcript.Note(keyHelp(), width) })
		}
	})
}

func (c *chat) ended(command string) {
	at := slices.Index(c.commands, command)
	c.commands = slices.Delete(c.commands, at, at+1)
}

// handBack puts text ahead of the draft.
func (c *chat) handBack(text string) {
	if text = c.pastes.Fold(text); c.draft.Text() != "" {
		text += "\n" + c.draft.Text()
	}
	c.draft.Set(text)
}

// takeBack returns so many queued prompts to the editor.
func (c *chat) takeBack(most int) {
	c.link.retract(most, func(queued proto.Queued, failure *proto.Failure) {
		if failure == nil {
			c.handBack(queued.Text)
		}
	})
}
