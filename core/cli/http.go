package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"noob/core/config"
	"noob/core/surface/http"
)

func init() { register(httpCommand) }

const (
	tokenVariable = config.TokenKey
	usualAddress  = "127.0.0.1:7878"
	shortestToken = 16
)

func usualService() http.Options {
	return http.Options{Parallel: 8, Queue: 256, Drain: 30 * time.Second}
}

func httpCommand() *cobra.Command {
	var flags sessionFlags
	var address string
	service := usualService()
	cmd := &cobra.Command{
		Use:   "http",
		Short: "Serve this project over HTTP",
		Long: "Serve this project over HTTP: /run, /chat, /tasks, /health, /metrics, and /v1 for OpenCode.\n" +
			"Every route but /health needs the bearer token in " + tokenVariable + ". Asks are answered no.",
		Example: "  export " + tokenVariable + "=$(openssl rand -hex 24)\n  noob http &\n" +
			"  curl -H \"Authorization: Bearer $" + tokenVariable + "\" -d '{\"prompt\":\"fix the failing test\"}' " + usualAddress + "/run",
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if service.Parallel < 1 || service.Queue < 0 || service.Parallel > 10_000 || service.Queue > 100_000 || service.Drain < 0 {
				return errors.New("--parallel takes 1 to 10000, --queue 0 to 100000, and --drain a time such as 30s")
			}
			if service.Host, err = flags.options(); err != nil {
				return err
			}
			if service.Token, err = apiToken(service.Host.Config); err != nil {
				return err
			}
			listener, err := listen(address)
			if err != nil {
				return err
			}
			stop, hurry := twoSignals()
			fmt.Fprintf(os.Stderr, "noob: serving %s on http://%s\n", service.Host.Workspace, listener.Addr())
			if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
				fmt.Fprintln(os.Stderr, "noob: other machines can reach this, and the token travels unencrypted; put a TLS proxy in front")
			}
			if err := http.Serve(stop, hurry, listener, service); err != nil {
				return exitError{exitFailed, err}
			}
			return nil
		},
	}
	flags.addToBackend(cmd)
	cmd.Flags().StringVar(&address, "listen", usualAddress, "the `address`; a port alone is on loopback")
	cmd.Flags().IntVar(&service.Parallel, "parallel", service.Parallel, "how many turns run at once")
	cmd.Flags().IntVar(&service.Queue, "queue", service.Queue, "how many more may wait")
	cmd.Flags().DurationVar(&service.Drain, "drain", service.Drain, "how long turns get to end after SIGTERM")
	return cmd
}

// apiToken looks in the environment, then in the settings file. A project has no say in it.
func apiToken(cfg *config.Config) (string, error) {
	token := cmp.Or(strings.TrimSpace(os.Getenv(tokenVariable)), cfg.Token())
	if len(token) < shortestToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold %d or more ASCII characters and no space, since whoever has it can run commands here; "+
			"set it to the output of openssl rand -hex 24, in the environment or in %s", tokenVariable, shortestToken, cfg.File())
	}
	return token, nil
}

// withHost takes a port alone to mean loopback, where Go would take every interface.
func withHost(address string) string {
	address = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(address), "http://"), "/")
	if port := strings.TrimPrefix(address, ":"); strings.Trim(port, "0123456789") == "" {
		return "127.0.0.1:" + cmp.Or(port, "0")
	}
	return address
}

func listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", withHost(address))
	if err != nil {
		return nil, fmt.Errorf("%w; give --listen a free address such as %s", err, usualAddress)
	}
	return listener, nil
}

// twoSignals returns contexts that end at the first and the second request to stop.
func twoSignals() (first, second context.Context) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, append(endings(), os.Interrupt)...)
	outliveReaders() // Ctrl-C also ends a program that reads standard error
	first, endFirst := context.WithCancel(context.Background())
	second, endSecond := context.WithCancel(context.Background())
	go func() {
		<-signals
		endFirst()
		fmt.Fprintln(os.Stderr, "noob: stopping once the turns have ended; a second signal cancels them")
		<-signals
		endSecond()
	}()
	return first, second
}
