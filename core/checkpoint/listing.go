package checkpoint

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// An entry is one name in a folder, as mirrored.
type entry struct {
	name    string
	kind    kind
	stamp   stamp   // of a file or link
	version version // the zero value if it could not be kept
}

type kind byte

const (
	settledFile kind = iota
	freshFile        // read so soon after a change that another could share its stamp
	folder
	ignored
)

// A stamp changes whenever its file does.
type stamp struct {
	size, changed int64
	inode         uint64
}

func stampOf(stat *unix.Stat_t) stamp { return stamp{stat.Size, stat.Ctim.Nano(), stat.Ino} }

// appendSeen encodes what a look at the folder shows of an entry.
func (e *entry) appendSeen(data []byte) []byte {
	data = append(appendNumbers(data, int64(len(e.name))), e.name...)
	return appendNumbers(data, int64(e.kind), e.stamp.size, e.stamp.changed, int64(e.stamp.inode))
}

func appendNumbers(data []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		data = binary.AppendVarint(data, n)
	}
	return data
}

func encodeListing(entries []entry) (data []byte) {
	for _, e := range entries {
		data = appendNumbers(e.appendSeen(data), int64(e.version.Mode), e.version.Offset, e.version.Size, int64(len(e.version.Hash)/2))
		data, _ = hex.AppendDecode(data, []byte(e.version.Hash))
	}
	return data
}

func decodeListing(data []byte) (entries []entry, err error) {
	take := func(size int64) (taken []byte) {
		if size < 0 || size > int64(len(data)) {
			size, err = int64(len(data)), errors.New("a listing is cut short")
		}
		taken, data = data[:size], data[size:]
		return taken
	}
	number := func() int64 {
		n, size := binary.Varint(data)
		if size == 0 {
			size = -1
		}
		take(int64(size))
		return n
	}
	for len(data) > 0 {
		entries = append(entries, entry{
			string(take(number())), kind(number()), stamp{number(), number(), uint64(number())},
			version{Mode: fs.FileMode(number()), Offset: number(), Size: number(), Hash: hex.EncodeToString(take(number()))},
		})
	}
	return entries, err
}
