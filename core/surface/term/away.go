package term

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"noob/core/host"
	"noob/core/policy"
	"noob/core/surface/term/screen"
	"noob/core/textfile"
)

func onSignal(which os.Signal, do func()) (stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, which)
	go func() {
		for range signals {
			do()
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// An errand is work for which Bubble Tea stops reading the keyboard.
type errand func() error

func (e errand) Run() error        { return e() }
func (errand) SetStdin(io.Reader)  {}
func (errand) SetStdout(io.Writer) {}
func (errand) SetStderr(io.Writer) {}

// away lends the terminal out. Events wait meanwhile, and a turn goes on.
func (l *loop) away(do func()) tea.Cmd {
	return tea.Exec(errand(func() error {
		l.screen.Release()
		do()
		for !screen.InForeground(l.screen.Keyboard()) { // after bg. A shell does not signal the fg that follows
			select {
			case <-l.ctx.Done():
				return l.ctx.Err()
			case <-time.After(100 * time.Millisecond):
			}
		}
		return l.screen.Take()
	}), func(err error) tea.Msg {
		if err != nil {
			return tea.Quit()
		}
		return redraw{}
	})
}

func suspend() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(0, syscall.SIGTSTP)
	select {
	case <-continued:
	case <-time.After(200 * time.Millisecond): // with no shell to return to, the signal does nothing
	}
}

// editElsewhere opens text in the user's editor, and returns what they saved.
// The editor runs outside the sandbox, so neither it nor its file may be where commands can write.
func editElsewhere(text, project string, opts host.Options) (string, error) {
	if err := os.MkdirAll(opts.Config.Dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(opts.Config.Dir, "message-*.md")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	if _, err := file.WriteString(text); errors.Join(err, file.Close()) != nil {
		return "", fmt.Errorf("cannot write %s for the editor; check that its disk has room", file.Name())
	}
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	cmd := exec.Command("/bin/sh", "-c", editor+` "$1"`, "sh", file.Name())
	cmd.Env = policy.New(policy.Real(project), opts.Config.Dir, opts.Config.Settings(), opts.Environ).OutsideEnviron()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stdout
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s failed (%w), so the draft is as it was; VISUAL or EDITOR names the editor", editor, err)
	}
	saved, err := textfile.Read(file.Name())
	if err != nil {
		return "", err
	}
	return strings.TrimRight(textfile.LF(saved.Text), "\n"), nil
}
