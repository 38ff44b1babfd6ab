package source

import (
	"context"
	"path"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/files/address"
	"github.com/tfshard/tfshard/internal/files/textfile"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/source/internal/download"
	"github.com/tfshard/tfshard/source/internal/tree"
	"github.com/tfshard/tfshard/store"
)

// openTree checks the options, and finds the files.
func (s origin) openTree(ctx context.Context, t *Tree) (err error) {
	if err = s.check(s.isYAML()); err != nil {
		return err
	}
	if t.encoding, err = textfile.Encoding(s.Encoding); err != nil {
		return err
	}
	if t.labels, err = newLabeller(&s.Options, s.isYAML()); err != nil {
		return err
	}
	root := &t.listing.root
	if s.isYAML() { // A protocol finds its own files.
		root.Tree = protocolFiles{tree.Folder{Store: s.Store}, s.path}
		return nil
	}
	if s.files == nil && !s.mustBeFolder && !download.IsURL(s.path) {
		if chosen, err := s.chooseFiles(ctx, t); err != nil {
			return err
		} else if chosen {
			return mountArchives(ctx, t)
		}
	}
	if root.Tree, err = s.open(ctx, t.encoding); err != nil && hasEnding(s.path, ".json") {
		return problem.Errorf("%w: for a COCO file, give the folder of its pictures, and the file as {Options.Annotations}", err)
	} else if err != nil {
		return err
	}
	if root.Name, err = s.findRoot(root.Tree); err != nil {
		return err
	}
	if t.catalog.Contents, err = s.walk(ctx, *root); err != nil {
		return problem.InFile(root.Path(), err)
	}
	t.listing.Ignored = t.catalog.Hidden
	return mountArchives(ctx, t)
}

// walk finds the files. Other processes can list only folders.
func (s origin) walk(ctx context.Context, root tree.Place) (*tree.Contents, error) {
	if folder, ok := root.Tree.(tree.Folder); ok {
		return folder.WalkWith(ctx, root.Name, s.scouts)
	}
	return root.Tree.Walk(ctx, root.Name)
}

func (s origin) findRoot(files tree.Tree) (string, error) {
	if archive, ok := files.(*tree.Archive); ok && s.Root == "" {
		wrapper := archive.Wrapper()
		if _, isSplit := splits.Usual(wrapper); !isSplit {
			return wrapper, nil
		}
	}
	root := path.Clean(slashed(s.Root))
	if root == ".." || strings.HasPrefix(root, "../") || path.IsAbs(root) {
		return "", problem.Optionf("{Options.Root} is a folder within the source, and %s is not", s.Root)
	} else if root == "." {
		return "", nil
	}
	return root, nil
}

func (s origin) open(ctx context.Context, names encoding.Encoding) (tree.Tree, error) {
	if s.files != nil {
		return tree.FS{Files: s.files, Name: s.path}, nil
	}
	openFile := s.download
	if s.mustBeFolder || !download.IsURL(s.path) {
		switch info, err := s.Store.Stat(ctx, s.path); {
		case err != nil:
			return nil, err
		case info.IsDir() && s.SHA256 != "":
			return nil, problem.Optionf("{Options.SHA256} is for an archive, and %s is a folder", s.path)
		case info.IsDir() || s.mustBeFolder:
			return tree.Folder{Store: s.Store, Top: s.path}, nil
		}
		openFile = s.openChecked
	}
	file, err := openFile(ctx)
	if err != nil {
		return nil, err
	}
	archive, err := tree.ListArchive(ctx, file, s.name(), names)
	if err != nil {
		return nil, err
	}
	return archive, nil
}

func (s origin) download(ctx context.Context) (store.File, error) {
	if s.SHA256 == "" {
		return nil, problem.Optionf("a URL needs {Options.SHA256}, by which the download is checked and found again")
	}
	return download.Open(ctx, download.Request{URL: s.path, SHA256: strings.ToLower(s.SHA256), Folder: s.DownloadFolder, Progress: s.Progress})
}

func (s origin) openChecked(ctx context.Context) (store.File, error) {
	file, err := s.Store.Open(ctx, s.path)
	if err == nil && s.SHA256 != "" {
		if err = download.Check(file, strings.ToLower(s.SHA256)); err != nil {
			_ = file.Close()
		}
	}
	return file, err
}

// chooseFiles makes a tree of one container, or of the files that a pattern matches. It reports whether the path is either.
func (s origin) chooseFiles(ctx context.Context, t *Tree) (chosen bool, err error) {
	info, err := s.Store.Stat(ctx, s.path)
	switch folder := (tree.Folder{Store: s.Store, Top: address.Dir(s.path)}); {
	case err != nil && strings.ContainsAny(s.name(), tree.Wildcards) && s.SHA256 == "":
		t.listing.root.Tree, t.catalog.Contents, err = tree.Choose(ctx, s.Store, s.path)
	case err == nil && !info.IsDir() && isContainer(info.Name()) && s.SHA256 == "":
		t.listing.root.Tree, t.catalog.Contents = folder, tree.NewContents(tree.File{Name: info.Name(), Size: info.Size()})
		for _, name := range labelFilesOf(info.Name()) {
			if info, err := s.Store.Stat(ctx, folder.Path(name)); err == nil {
				t.catalog.Files.Append(tree.File{Name: name, Size: info.Size()})
			}
		}
		t.catalog.Sort()
	default:
		return false, nil
	}
	if err == nil && s.Root != "" {
		err = problem.Optionf("{Options.Root} is for a folder or an archive")
	}
	return true, err
}
