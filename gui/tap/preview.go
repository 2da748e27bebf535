package tap

import (
	"context"
	"io"
	"os"

	"noob/proto"
	"noob/tail"
)

// The end of a file that takes long to read is shown meanwhile.
const (
	longLog     = 8 << 20
	previewSize = 2 << 20
)

// preview returns the last events of a long log's last run.
func preview(ctx context.Context, path string) []proto.Event {
	info, err := os.Stat(path)
	if path == "-" || err != nil || info.Size() < longLog {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil // following it will say why
	}
	defer file.Close()
	var rs runs
	last := new(run)
	_ = tail.Read(ctx, io.NewSectionReader(file, info.Size()-previewSize, previewSize), func(u tail.Update) {
		for _, event := range u.Events {
			last, _ = rs.add(event)
		}
	})
	return last.events
}
