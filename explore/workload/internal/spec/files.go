package spec

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"

	"github.com/unravel-go/unravel/explore/workload/internal/tree"
)

// folders maps each folder of .rngo to the section that its files join.
var folders = map[string]string{
	"effects":    "effects",
	"channels":   "channels",
	"systems":    "channels",
	"generators": "generators",
	"signals":    "signals",
	"prototypes": "prototypes",
}

var sectionNames = []string{"channels", "generators", "prototypes", "effects", "signals"}

// An entry is an effect, channel, generator, prototype or signal.
type entry struct {
	name string
	node *tree.Node // nil if its file is broken
}

// read merges the spec's files. It returns the result, and the entries of each
// section in order of name.
func (c *compiler) read() (root *tree.Node, sections map[string][]entry) {
	dir := filepath.Join(c.Dir, ".rngo")
	bases, files := []string{c.File}, map[string]map[string]string{}
	if c.File == "" {
		bases, files = c.scan(dir)
	}
	for _, file := range bases {
		switch base := c.report.Load(file, nil, ""); {
		case !base.Map():
		case root == nil:
			root = base
		default:
			merge(root, base, filepath.Base(bases[0]))
		}
	}
	if c.File != "" && root != nil && len(root.Entries()) == 0 {
		root.Errorf("the file holds no spec")
	}
	if root == nil {
		root = c.report.NewMap(cmp.Or(c.File, dir))
	}
	sections = map[string][]entry{}
	for _, section := range sectionNames {
		nodes := map[string]*tree.Node{}
		for _, n := range root.Get(section).Entries() {
			nodes[n.Key] = n
		}
		for _, name := range slices.Sorted(maps.Keys(files[section])) {
			if nodes[name] == nil {
				nodes[name] = c.report.Load(files[section][name], root.Section(section), name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(nodes)) {
			sections[section] = append(sections[section], entry{name, nodes[name]})
		}
	}
	return root, sections
}

// merge adds the keys of from to into, and the entries of its sections to those of
// into. Nothing says which of two base files should win, so they must not disagree.
func merge(into, from *tree.Node, intoFile string) {
	for _, n := range from.Entries() {
		other := into.Get(n.Key)
		switch {
		case from.Get(n.Key) == nil:
		case other == nil:
			into.Set(n)
		case slices.Contains(sectionNames, n.Path()) && other.IsMap():
			merge(other, n, intoFile)
		case n.Value().Equal(other.Value()) != types.True:
			n.Errorf("%s sets this differently", intoFile)
		}
	}
}

// scan returns the base files in dir, and the other files by section and name.
func (c *compiler) scan(dir string) (bases []string, files map[string]map[string]string) {
	children, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		c.report.Errorf(dir, 0, "no such directory; a project keeps its spec there")
		return nil, nil
	}
	top := map[string]string{}
	c.list(dir, top)
	for _, name := range []string{"spec", "config"} {
		if top[name] != "" {
			bases = append(bases, top[name])
		}
	}
	files = map[string]map[string]string{}
	for _, child := range children {
		folder := filepath.Join(dir, child.Name())
		if section := folders[child.Name()]; section != "" {
			if files[section] == nil {
				files[section] = map[string]string{}
			}
			c.list(folder, files[section])
		} else if hint := advise(child.Name(), slices.Sorted(maps.Keys(folders))); hint != "" && child.IsDir() {
			strays := map[string]string{}
			c.list(folder, strays)
			for _, file := range strays {
				c.report.Errorf(file, 1, "unknown directory %q; %s", child.Name(), hint)
			}
		}
	}
	return bases, files
}

// list adds the YAML files directly in dir to files, by name.
func (c *compiler) list(dir string, files map[string]string) {
	children, err := os.ReadDir(dir)
	if err != nil {
		c.report.Errorf(dir, 0, "%v", errors.Unwrap(err))
	}
	for _, child := range children {
		ext := filepath.Ext(child.Name())
		isYAML := strings.EqualFold(ext, ".yml") || strings.EqualFold(ext, ".yaml")
		if !isYAML || child.IsDir() || strings.HasPrefix(child.Name(), ".") { // editors and macOS leave hidden files
			continue
		}
		name, file := strings.TrimSuffix(child.Name(), ext), filepath.Join(dir, child.Name())
		if other := files[name]; other != "" {
			c.report.Errorf(file, 1, "%q is also defined by %s", name, other)
			continue
		}
		files[name] = file
	}
}
