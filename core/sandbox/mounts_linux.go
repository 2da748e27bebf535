package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"noob/core/policy"
)

func (m *mounts) attributes() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{
		Setsid:      true,
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
		UidMappings: identityMap("/proc/self/uid_map", os.Geteuid()),
		GidMappings: identityMap("/proc/self/gid_map", os.Getegid()),
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SYS_PTRACE},
	}
	if m.OwnNetwork {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	return attr
}

// identityMap keeps ids as they are. Only root may map more than its own.
func identityMap(path string, own int) []syscall.SysProcIDMap {
	var ranges []syscall.SysProcIDMap
	if text, err := os.ReadFile(path); err == nil && os.Geteuid() == 0 {
		for line := range strings.Lines(string(text)) {
			var inside, outside, size int
			if _, err := fmt.Sscan(line, &inside, &outside, &size); err == nil {
				ranges = append(ranges, syscall.SysProcIDMap{ContainerID: inside, HostID: inside, Size: size})
			}
		}
	}
	if ranges == nil {
		ranges = []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	return ranges
}

func (m *mounts) apply() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make mounts private: %w", err)
	}
	if err := m.mountWritable(); err != nil {
		return err
	}
	for _, path := range m.ReadOnly {
		if err := errors.Join(bind(path, path), makeReadOnly(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("protect %s: %w", path, err)
		}
	}
	for _, path := range m.Hidden {
		if err := m.hide(path); err != nil {
			return fmt.Errorf("hide %s: %w", path, err)
		}
	}
	// Terminals of its own, so that it cannot write to the user's.
	if err := unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666"); err != nil {
		return fmt.Errorf("mount /dev/pts: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC|unix.MS_RDONLY, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	if m.OwnNetwork {
		return RaiseLoopback()
	}
	return nil
}

// mountWritable makes everything read-only but the writable folders, which also
// stops what Landlock does not: chmod, chown and touch.
func (m *mounts) mountWritable() error {
	// A mount point cannot be renamed. Without these, moving a folder would carry a protected path out of its protection.
	points := slices.Clone(m.Writable)
	for _, path := range slices.Concat(m.Writable, m.ReadOnly, m.Hidden) {
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		for dir := filepath.Dir(path); dir != "/" && policy.Within(dir, m.Writable...); dir = filepath.Dir(dir) {
			points = append(points, dir)
		}
	}
	slices.Sort(points)
	points = slices.DeleteFunc(slices.Compact(points), func(path string) bool { return path == "/" })
	copies := map[string]int{}
	for _, path := range points {
		fd, err := copyTree(path)
		if err == nil {
			copies[path] = fd
			defer unix.Close(fd)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("open %s: %w", path, err)
		}
	}
	if !slices.Contains(m.Writable, "/") {
		if err := makeReadOnly("/"); err != nil {
			return fmt.Errorf("make / read-only: %w", err)
		}
	}
	for _, path := range points {
		if fd, ok := copies[path]; ok {
			if err := attachTree(fd, path); err != nil {
				return fmt.Errorf("mount %s: %w", path, err)
			}
		}
	}
	return nil
}

func bind(source, target string) error {
	return unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

func makeReadOnly(path string) error {
	return unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

func (m *mounts) hide(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil //nolint:nilerr // what the supervisor cannot reach, the command cannot either
	case !info.IsDir():
		return bind(os.DevNull, path) // programs cope with an empty file better than with a refusal
	}
	copies, mode := map[string]int{}, "mode=000"
	for _, open := range m.Open {
		if info, err := os.Stat(open); err == nil && info.IsDir() && policy.Within(open, path) {
			fd, err := copyTree(open)
			if err != nil {
				return err
			}
			defer unix.Close(fd)
			copies[open], mode = fd, "mode=300"
		}
	}
	if err := unix.Mount("tmpfs", path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, mode); err != nil {
		return err
	}
	for open, fd := range copies {
		if err := errors.Join(os.MkdirAll(open, 0o700), attachTree(fd, open)); err != nil {
			return err
		}
	}
	return makeReadOnly(path)
}

func copyTree(path string) (fd int, err error) {
	return unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
}

func attachTree(fd int, path string) error {
	return unix.MoveMount(fd, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// RaiseLoopback brings up the loopback of a new network namespace.
func RaiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}
