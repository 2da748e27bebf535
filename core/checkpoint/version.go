package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"noob/core/textfile"
)

// MaxFileSize is the largest file that a checkpoint holds.
const MaxFileSize = 8 << 20

var errNotKept = errors.New("it is too large, or not a regular file")

// A version is one state of a path. The zero value means that nothing is there.
type version struct {
	Mode   fs.FileMode `json:"mode,omitempty"`
	Hash   string      `json:"sha256,omitempty"`
	Offset int64       `json:"offset,omitempty"` // of its content in a pack
	Size   int64       `json:"size,omitempty"`
}

func (v version) exists() bool { return v.Hash != "" }

func (v version) same(o version) bool { return v.Mode == o.Mode && v.Hash == o.Hash }

func versionOf(mode fs.FileMode, data []byte) version {
	return version{Mode: mode, Hash: hashOf(data), Size: int64(len(data))}
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// readPath returns what is at path now: a file's content, a link's target, or nothing for a folder.
func readPath(path string) (v version, data []byte, err error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return version{}, nil, nil
	case err != nil:
	case info.IsDir():
		return versionOf(info.Mode(), nil), nil, nil
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		target, err = os.Readlink(path)
		data = []byte(target)
	case info.Mode().IsRegular() && info.Size() <= MaxFileSize:
		var file *os.File
		if file, _, err = textfile.Open(path); err == nil {
			defer file.Close()
			data = make([]byte, info.Size())
			_, err = io.ReadFull(file, data)
		}
	default:
		err = errNotKept
	}
	if err != nil {
		return version{}, nil, err
	}
	return versionOf(info.Mode(), data), data, nil
}
