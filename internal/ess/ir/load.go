package ir

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Load reads the specification in a directory, a YAML file or an ir.json.
func Load(name string) (*Spec, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return LoadFS(os.DirFS(name), ".", name)
	}
	return LoadFS(os.DirFS(filepath.Dir(name)), filepath.Base(name), filepath.Dir(name))
}

// LoadFS is Load within fsys. Messages name files as if fsys were the
// directory shown.
func LoadFS(fsys fs.FS, name, shown string) (*Spec, error) {
	l := loader{fsys: fsys, shown: shown}
	files, err := l.list(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(shown, name), err)
	}
	var docs []*node
	for _, file := range files {
		doc := l.read(file)
		if doc != nil && strings.EqualFold(path.Ext(file), ".json") {
			docs = append(docs, l.lower(doc)...)
		} else if doc != nil {
			docs = append(docs, doc)
		}
	}
	s, err := l.compile(docs, filepath.Join(shown, name))
	if err != nil {
		return nil, err
	}
	for _, file := range l.authored {
		s.Authored = append(s.Authored, l.scenario(s, name, file))
	}
	return s, nil
}

func (l *loader) scenario(s *Spec, dir, file string) *Scenario {
	data, err := fs.ReadFile(l.fsys, path.Join(dir, file))
	if err != nil {
		return &Scenario{File: file, Err: err}
	}
	return compileScenario(s, file, filepath.Join(l.shown, dir, file), data)
}

// ParseIR reads an ir.json.
func ParseIR(data []byte) (*Spec, error) {
	const file = "ir.json"
	var d diagnostics
	var docs []*node
	if doc := d.parse(file, bytes.NewReader(data)); doc != nil {
		docs = d.lower(doc)
	}
	return d.compile(docs, file)
}

type loader struct {
	diagnostics
	fsys     fs.FS
	shown    string
	authored []string // the files of scenarios, within the directory
}

// list returns the files of the specification at name.
func (l *loader) list(name string) ([]string, error) {
	info, err := fs.Stat(l.fsys, name)
	if err != nil || !info.IsDir() {
		return []string{name}, err
	}
	has := func(file string) bool { _, err := fs.Stat(l.fsys, path.Join(name, file)); return err == nil }
	if has("ess-inputs.yaml") {
		return l.inputs(name), nil
	}
	if !has("system.yaml") && has("ir.json") {
		return []string{path.Join(name, "ir.json")}, nil
	}
	var files []string
	err = fs.WalkDir(l.fsys, name, func(file string, entry fs.DirEntry, err error) error {
		switch ext := strings.ToLower(path.Ext(file)); {
		case err != nil:
			return err
		case file != name && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && (ext == ".yaml" || ext == ".yml"):
			files = append(files, file)
		}
		return nil
	})
	if err == nil && !has("system.yaml") && len(files) != 1 {
		err = errors.New("no specification here: expected system.yaml, ess-inputs.yaml, ir.json or a single YAML file")
	}
	return files, err
}

func (l *loader) inputs(dir string) (files []string) {
	doc := l.read(path.Join(dir, "ess-inputs.yaml"))
	if doc == nil {
		return nil
	}
	c := compiler{diagnostics: &l.diagnostics, spec: &Spec{}}
	c.keys(doc, "ess-inputs.yaml", "specification! format scenarios requires")
	paths := func(list []*node) (files []string) {
		for _, n := range list {
			if file := path.Clean(c.text(n)); fs.ValidPath(file) {
				files = append(files, file)
			} else {
				l.errorf(n, "%q is not a path within the directory", n.text)
			}
		}
		return files
	}
	l.authored = paths(doc.get("scenarios").oneOrMore())
	for _, file := range paths(c.list(doc.get("specification"))) {
		files = append(files, path.Join(dir, file))
	}
	return files
}

func (l *loader) read(file string) *node {
	shown := filepath.Join(l.shown, file)
	f, err := l.fsys.Open(file)
	if err != nil {
		l.at(Position{File: shown}, "%v", err)
		return nil
	}
	defer f.Close()
	return l.parse(shown, f)
}
