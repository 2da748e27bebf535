package llama

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"noob/core/config"
	"noob/core/textfile"
	"noob/proto"
)

// A User is whoever asked for a model to be started.
type User struct {
	Confirm  func(question string) bool
	Progress func(*proto.ModelProgress)
	Folder   string // where a relative path starts
}

// ErrDeclined means that the user said no to a download.
var ErrDeclined = errors.New("nothing was downloaded")

// Start makes a model the one that noob uses from now on, and says so. The
// source is a GGUF file or a Hugging Face name; with none it is the model last
// used, or else the recommended one.
func (m *Machine) Start(ctx context.Context, source string, user User) (string, error) {
	if _, err := m.Program(); err != nil {
		return "", err
	}
	defer user.Progress(&proto.ModelProgress{})
	file, err := m.obtain(ctx, source, user)
	if err != nil {
		return "", err
	}
	user.Progress(&proto.ModelProgress{Label: "loading " + Name(file)})
	p, err := m.relaunch(ctx, file)
	if err != nil {
		return "", err
	}
	if err := m.AwaitReady(ctx, p); err != nil {
		p.stop()
		return "", err
	}
	before := m.Config.Settings().BaseURL
	if err := m.Config.Choose([2]string{"local-model", file}, [2]string{"base-url", ""}, [2]string{"model", ""}); err != nil {
		return "", err
	}
	report := m.Status(ctx)
	if before != "" {
		report += "\nit replaces " + config.Redact(before) + "; /model connect goes back to that"
	}
	return report, nil
}

func (m *Machine) obtain(ctx context.Context, source string, user User) (file string, err error) {
	if source = strings.Trim(source, " \t\"'"); source == "" {
		source = m.Config.Settings().Local.Model
	}
	if source == "" {
		offer := m.Offer(ctx)
		if source = offer.Source; source == "" {
			return "", fmt.Errorf("no model that can use tools fits in %s; name a GGUF file yourself, or connect to a server elsewhere", offer.Memory)
		}
	}
	if file = source; strings.HasPrefix(source, "~/") {
		file = filepath.Join(m.getenv("HOME"), source[2:])
	} else if !filepath.IsAbs(source) {
		file = filepath.Join(user.Folder, source)
	}
	name, isName := parseHubName(source)
	if _, err := os.Stat(file); err == nil || !isName {
		return filepath.Abs(file)
	}
	return m.fetch(ctx, name, user)
}

func checkGGUF(path string) error {
	const remedy = "name a .gguf file, or a Hugging Face model as OWNER/REPO[:QUANT], with noob model start"
	file, _, err := textfile.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s does not exist; %s", path, remedy)
	} else if err != nil {
		return fmt.Errorf("cannot read %s (%w); %s", path, err, remedy)
	}
	defer file.Close()
	if magic, _ := io.ReadAll(io.LimitReader(file, 4)); string(magic) != "GGUF" {
		return fmt.Errorf("%s is not a GGUF file; %s", path, remedy)
	}
	return nil
}

// Status describes the managed server, or what could be started.
func (m *Machine) Status(ctx context.Context) string {
	p := m.Process()
	if !p.Running() {
		if file := m.Config.Settings().Local.Model; file != "" {
			return "stopped: " + Name(file) + " starts when noob needs it"
		}
		offer := m.Offer(ctx)
		lines := []string{"no model is set up here"}
		if offer.Source != "" {
			lines = append(lines, fmt.Sprintf("for %s, noob model start would fetch %s (about %s)", offer.Memory, offer.Source, size(offer.Bytes)))
		}
		return strings.TrimSpace(strings.Join(append(lines, offer.Problem), "\n"))
	}
	to := p.Endpoint()
	where := fmt.Sprintf("%s at %s (pid %d)", Name(p.File), to.BaseURL, p.PID)
	server, err := m.Client.Survey(ctx, to)
	if err != nil || server.Loading {
		return "loading: " + where
	}
	info := server.Find("")
	report := fmt.Sprintf("running: %s, with a window of %d tokens", where, info.Window)
	if server.Asleep {
		report = "idle: " + where + " is unloaded until the next request"
	}
	if info.Tools != nil && !*info.Tools {
		report += "\nits chat template has no place for tool calls, so they are written as text; a better template goes in " + strings.TrimSuffix(p.File, ".gguf") + ".jinja"
	}
	return report
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }
