package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfshard/tfshard/internal/dataset/classes"
	"github.com/tfshard/tfshard/internal/dataset/splits"
	"github.com/tfshard/tfshard/internal/files/textfile"
	"github.com/tfshard/tfshard/internal/text/human"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
	"github.com/tfshard/tfshard/source/internal/table"
	"github.com/tfshard/tfshard/source/internal/tree"
)

// yoloSet is what a YOLO set says of itself, in Ultralytics' YAML or in Darknet's .data and .names files.
type yoloSet struct {
	file     tree.Place
	name     string // Of that file within the tree.
	boxes    sample.Field
	namedIn  string              // Where the classes are named, for messages.
	perPoint int                 // How many numbers a keypoint has.
	entries  map[string][]string // By split, the folders and lists of its pictures.
	files    []string            // Those that all this came from.
}

// splitKeys are the settings and lists that name splits, in the order in which they claim a folder that several name.
var splitKeys = []string{"train", "val", "valid", "validation", "test"}

const maxKeypoints = 10_000

func readYOLOSet(ctx context.Context, t *Tree) (s *yoloSet, err error) {
	s = &yoloSet{boxes: sample.Field{Name: sample.Boxes, Kind: "objects"}, entries: map[string][]string{}}
	var namesFile string
	if s.file, s.name, err = findYOLOSettings(ctx, t); err != nil {
		return nil, err
	} else if s.name == "" { // Darknet's lists may stand alone.
		for _, split := range splitKeys {
			if _, found := t.Find(split + ".txt"); found {
				s.entries[split] = []string{split + ".txt"}
			}
		}
	} else if text, err := s.file.ReadText(ctx, t.encoding); err != nil {
		return nil, err
	} else if namesFile, err = s.parse(text); err != nil {
		return nil, problem.InFile(s.file.Path(), textfile.ExplainYAML(err))
	}
	if s.boxes.Classes != nil {
		return s, nil
	}
	list := t.Options.BoxClassList
	if named := s.find(t, namesFile); list == "" && namesFile != "" && named != "" {
		return s, s.readNames(ctx, t, t.place(named))
	} else if list != "" {
		place, err := locate(ctx, t, list, t.Options.Fold)
		if err != nil {
			return nil, err
		}
		return s, s.readNames(ctx, t, place)
	} else if found := filesWhere(t, listsClasses); found != nil {
		return s, s.readNames(ctx, t, t.place(found[0].Key))
	}
	return s, nil
}

func listsClasses(name string) bool {
	return hasEnding(name, ".names") || hasEnding(name, ".labels") || path.Base(name) == "classes.txt"
}

func findYOLOSettings(ctx context.Context, t *Tree) (_ tree.Place, name string, _ error) {
	if t.Options.Annotations != "" {
		return locateAnnotations(ctx, t, t.Options.Annotations)
	}
	var names []string
	for _, file := range filesEnding(t, yoloEndings...) {
		if file.Key == "data.yaml" || holds(ctx, t, file.Key, yoloKeys) {
			names = append(names, file.Key)
		}
	}
	switch {
	case slices.Contains(names, "data.yaml"):
		name = "data.yaml"
	case len(names) > 1:
		return tree.Place{}, "", problem.Optionf("several files describe the set (%s): choose one with {Options.Annotations}", human.List(names))
	case len(names) == 1:
		name = names[0]
	}
	return t.place(name), name, nil
}

// parse reads either kind of settings. It returns the name of a file of classes, if they give one.
func (s *yoloSet) parse(text string) (namesFile string, _ error) {
	s.files = append(s.files, s.name)
	if hasEnding(s.name, ".data") {
		for _, line := range table.Lines(text) {
			key, value, _ := strings.Cut(line, "=")
			s.entries[table.Trim(key)] = []string{table.Trim(value)}
		}
		return strings.Join(s.entries["names"], ""), nil
	}
	var settings struct {
		Path      string
		Names     yaml.Node
		Count     string               `yaml:"nc"`
		Shape     []int                `yaml:"kpt_shape"`
		Mirror    []int                `yaml:"flip_idx"`
		Points    yaml.Node            `yaml:"kpt_names"`
		Remainder map[string]yaml.Node `yaml:",inline"`
	}
	if err := yaml.Unmarshal([]byte(text), &settings); err != nil {
		return "", err
	}
	for _, split := range splitKeys {
		node, entries := settings.Remainder[split], []string{""}
		if node.Kind == yaml.ScalarNode {
			_ = node.Decode(&entries[0]) // Every scalar is a string.
		} else if err := node.Decode(&entries); err != nil {
			return "", err
		}
		for _, entry := range entries {
			if entry != "" {
				s.entries[split] = append(s.entries[split], path.Join(slashed(settings.Path), slashed(entry)))
			}
		}
	}
	if shape := settings.Shape; shape != nil {
		if len(shape) != 2 || shape[0] < 1 || shape[0] > maxKeypoints || shape[1] != 2 && shape[1] != 3 {
			return "", fmt.Errorf("kpt_shape is %v, and should be the number of keypoints and then 2 or 3", shape)
		}
		s.boxes.Keypoints, s.boxes.Mirror, s.perPoint = numbered(shape[0]), settings.Mirror, shape[1]
		var byClass map[int][]string
		if settings.Points.Decode(&byClass) == nil && len(byClass) == 1 && len(byClass[0]) == shape[0] {
			s.boxes.Keypoints = byClass[0]
		}
	}
	if settings.Names.Kind == yaml.ScalarNode {
		return settings.Names.Value, nil
	}
	count, _ := strconv.Atoi(settings.Count)
	if len(settings.Names.Content)+count == 0 {
		return "", errors.New("it has no names of classes, nor their number in nc")
	}
	return "", s.parseNames(&settings.Names, count)
}

// parseNames takes the classes from a list or a mapping of names, or else from their number.
func (s *yoloSet) parseNames(node *yaml.Node, count int) (err error) {
	s.namedIn = " in " + s.name
	names := classTable{}
	for i := 0; i < len(node.Content) && err == nil; i++ {
		id := strconv.Itoa(i)
		if node.Kind == yaml.MappingNode {
			id, i = node.Content[i].Value, i+1
		}
		if err = names.add(id, node.Content[i].Value); err != nil {
			err = fmt.Errorf("line %d: %w", node.Content[i].Line, err)
		}
	}
	if s.boxes.Classes = names.byID(); len(names) == 0 {
		s.boxes.Classes = numbered(min(count, classes.MaxNumbered))
	}
	return err
}

func (s *yoloSet) readNames(ctx context.Context, t *Tree, file tree.Place) error {
	text, err := file.ReadText(ctx, t.encoding)
	names := classTable{}
	for _, line := range table.Lines(text) {
		err = cmp.Or(err, names.add(strconv.Itoa(len(names)), line))
	}
	s.boxes.Classes, s.namedIn, s.files = names.byID(), " in "+path.Base(file.Name), append(s.files, file.Name)
	return inFile(file.Path(), err)
}

// find returns the file or folder that the settings mean by a path, or "". Such paths often start outside the tree, as
// Roboflow's ../train/images does, so their first parts are dropped until the rest is there, but never the name of a split.
func (s *yoloSet) find(t *Tree, written string) string {
	for rest := path.Clean(slashed(written)); rest != ""; {
		for _, spelled := range []string{rest, strings.Replace(rest, "valid/", "val/", 1)} {
			for _, name := range []string{path.Join(path.Dir(s.name), spelled), spelled} {
				if _, isFile := t.Find(name); isFile || name == "." || t.catalog.hasFolder(name) {
					return name
				}
			}
		}
		first, after, _ := strings.Cut(rest, "/")
		if _, plain := splits.InName(first); plain && splitIn(after) == "" {
			break
		}
		rest = after
	}
	return ""
}

// choose returns the pictures that the settings put in splits. If they name no splits, it takes all.
func (s *yoloSet) choose(ctx context.Context, t *Tree, pictures []Item) (items []Item, _ error) {
	claimed := map[string]string{}
	for _, split := range splitKeys {
		for _, entry := range s.entries[split] {
			name := s.find(t, entry)
			switch {
			case name == "" && split == splits.Default && len(s.entries) == 1:
				return nil, problem.InFilef(s.file.Path(), "its %s is %s, which is not in the source", split, entry)
			case name == "":
				t.warn(s.file, "its %s is %s, which is not in the source", split, entry)
			case claimed[name] != "": // Ultralytics insists on a val, so small sets repeat their train.
				t.warn(s.file, "its %s is %s, which is packed once, as %s", split, entry, claimed[name])
			default:
				found, err := s.picturesOf(ctx, t, name, pictures)
				if claimed[name] = split; err != nil {
					return nil, err
				}
				for _, item := range found {
					item.Split = split
					items = append(items, item)
				}
			}
		}
	}
	if len(claimed) == 0 {
		return splitByFolders(t, pictures)
	}
	return items, nil
}

// picturesOf returns the pictures below a folder, or those that a list names.
func (s *yoloSet) picturesOf(ctx context.Context, t *Tree, name string, pictures []Item) ([]Item, error) {
	if _, isList := t.Find(name); !isList {
		return slices.DeleteFunc(slices.Clone(pictures), func(item Item) bool { return name != "." && !strings.HasPrefix(item.Key, name+"/") }), nil
	}
	s.files = append(s.files, name)
	text, err := t.ReadText(ctx, name)
	var rows []table.Row
	for number, line := range table.Lines(text) {
		rows = append(rows, table.Row{Line: number, Cells: []string{table.Trim(line)}})
	}
	return listedPictures(t, name, rows), err
}
