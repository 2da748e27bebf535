// Command noob-otlp sends the events of an emit log to an OpenTelemetry receiver, as spans.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"noob/cmd/noob-otlp/spans"
	"noob/core/config"
	"noob/core/redact"
	"noob/proto"
	"noob/proto/view"
	"noob/tail"
)

// version is set by the linker.
var version = "dev"

type options struct {
	endpoint                 string
	follow, content, version bool
}

func main() {
	debug.SetGCPercent(400) // little is kept, and much is read
	var opts options
	code := 2
	cmd := &cobra.Command{
		Use: "noob-otlp FILE",
		Long: "Send the events in a NOOB_EMIT log to an OpenTelemetry receiver over OTLP/HTTP, with a trace for each turn.\n" +
			"FILE may be - for standard input. The OTEL_* variables set headers, certificates and the service's name.",
		Example:       "  noob-otlp run.log\n  noob-otlp --follow --endpoint collector:4318 run.log\n  noob logs --session latest --json | noob-otlp -",
		SilenceErrors: true, SilenceUsage: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if opts.version {
				fmt.Println("noob-otlp", version)
				return nil
			}
			if len(args) != 1 {
				return errors.New("name one log, the file that NOOB_EMIT names; see noob-otlp --help")
			}
			address, err := tracesURL(opts.endpoint)
			if err != nil {
				return err
			}
			code = 1
			return run(cmd.Context(), args[0], address, opts)
		},
	}
	cmd.Flags().BoolVarP(&opts.version, "version", "V", false, "print the version")
	cmd.Flags().StringVar(&opts.endpoint, "endpoint", "", "the receiver's `URL`; else OTEL_EXPORTER_OTLP_ENDPOINT, else "+usualEndpoint)
	cmd.Flags().BoolVarP(&opts.follow, "follow", "f", false, "wait for the log, and go on sending as it grows, until stopped")
	cmd.Flags().BoolVar(&opts.content, "content", false, "also send prompts, answers, tool arguments, results and errors, with secrets redacted")

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends it at once
	if err := cmd.ExecuteContext(ctx); err != nil {
		say(err.Error())
		os.Exit(code)
	}
}

func say(text string) { fmt.Fprintln(os.Stderr, "noob-otlp:", proto.Plain(text)) }

func run(ctx context.Context, path, address string, opts options) error {
	var redactor *redact.Redactor
	if opts.content {
		cfg, err := config.Open(config.Flags{}, os.Getenv)
		if err != nil {
			return err
		}
		redactor = redact.New(cfg, os.Environ())
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	out, err := newSender(ctx, address, opts.follow, isPipe(path), stop)
	if err != nil {
		return err
	}
	tracer := spans.New(out.provider.Tracer("noob"), redactor)
	events, skipped := 0, 0
	err = read(ctx, path, opts.follow, func(u tail.Update) {
		if events, skipped = events+len(u.Events), skipped+u.Skipped; u.Waiting {
			say("waiting for " + path)
		}
		for _, event := range u.Events {
			tracer.Add(event)
		}
	})
	tracer.Close()
	sent, sendErr := out.close()
	if err := errors.Join(err, sendErr); err != nil {
		return err
	}
	if events == 0 && skipped > 0 {
		return fmt.Errorf("%s holds no events; name the file that NOOB_EMIT names", path)
	}
	report := "sent " + view.Plural(sent, "span")
	if skipped > 0 {
		report += ", and skipped " + view.Plural(skipped, "line") + " that held no event"
	}
	say(report)
	return nil
}

func read(ctx context.Context, path string, follow bool, deliver func(tail.Update)) error {
	if follow || path == "-" {
		return tail.Follow(ctx, path, deliver)
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist; --follow waits for it", path)
	} else if err != nil {
		return err
	}
	defer file.Close()
	return tail.Read(ctx, file, deliver)
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || (err == nil && !info.Mode().IsRegular())
}
