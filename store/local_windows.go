package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// openForReading lets others replace or remove the file meanwhile, which os.Open forbids.
func openForReading(path string) (*os.File, error) {
	const share = syscall.FILE_SHARE_READ | syscall.FILE_SHARE_WRITE | syscall.FILE_SHARE_DELETE
	name, err := syscall.UTF16PtrFromString(path)
	if err == nil {
		var handle syscall.Handle
		if handle, err = syscall.CreateFile(name, syscall.GENERIC_READ, share, nil, syscall.OPEN_EXISTING, syscall.FILE_ATTRIBUTE_NORMAL, 0); err == nil {
			return os.NewFile(uintptr(handle), path), nil
		}
	}
	return os.Open(path) // It opens folders and very long paths too, and words the error.
}

// rename can replace a file that is open. For that it needs the POSIX semantics that only an os.Root asks for.
func rename(from, to string) error {
	err := os.Rename(from, to)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	for folder := filepath.Dir(to); ; folder = filepath.Dir(folder) {
		source, _ := filepath.Rel(folder, from)
		target, _ := filepath.Rel(folder, to)
		if filepath.IsLocal(source) {
			if root, rootErr := os.OpenRoot(folder); rootErr == nil {
				defer root.Close()
				return root.Rename(source, target)
			}
		}
		if folder == filepath.Dir(folder) {
			return err
		}
	}
}
