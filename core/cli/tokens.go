package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"noob/core/endpoint"
	"noob/core/textfile"
	"noob/proto"
)

func init() { register(tokensCommand) }

func tokensCommand() *cobra.Command {
	var flags sessionFlags
	cmd := &cobra.Command{
		Use:   "tokens PATH...",
		Short: "Count files' tokens with the server's tokenizer; - is standard input",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			opts, _, err := currentPolicy(&flags)
			if err != nil {
				return err
			}
			finder := newFinder(opts)
			to, err := finder.Find(cmd.Context(), opts.Config.Settings())
			if errors.As(err, &endpoint.NoneError{}) {
				return err
			}
			if err == nil {
				finder.Client.Study(cmd.Context(), to)
				err = printCounts(paths, func(text string) (int, error) { return finder.Client.CountTokens(cmd.Context(), to, text) })
			}
			if err != nil {
				return exitError{exitFailed, err}
			}
			return nil
		},
	}
	flags.addEndpointTo(cmd)
	return cmd
}

// printCounts carries on past a file that it cannot read, and stops when the server fails.
func printCounts(paths []string, count func(text string) (int, error)) (unread error) {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer out.Flush()
	header := "file\ttokens\tlines\tbytes\n"
	var total [3]int
	for _, path := range paths {
		file, err := readNamed(path)
		if err != nil {
			unread = errors.Join(unread, fmt.Errorf("cannot count %s: %w", path, err))
			continue
		}
		tokens, err := count(file.Text)
		if err != nil {
			return err
		}
		lines := 0
		for range bytes.Lines([]byte(file.Text)) {
			lines++
		}
		fmt.Fprintf(out, "%s%s\t%d\t%d\t%d\n", header, proto.Plain(path), tokens, lines, len(file.Raw))
		header, total = "", [3]int{total[0] + tokens, total[1] + lines, total[2] + len(file.Raw)}
	}
	if len(paths) > 1 && header == "" {
		fmt.Fprintf(out, "total\t%d\t%d\t%d\n", total[0], total[1], total[2])
	}
	return unread
}

func readNamed(path string) (*textfile.File, error) {
	if path != "-" {
		return textfile.Read(path)
	}
	raw, err := io.ReadAll(io.LimitReader(os.Stdin, textfile.MaxSize+1))
	if len(raw) > textfile.MaxSize {
		err = textfile.ErrTooLarge
	}
	if err != nil {
		return nil, err
	}
	return textfile.Decode(raw)
}
