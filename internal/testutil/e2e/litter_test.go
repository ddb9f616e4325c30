package e2e_test

import "testing"

func TestDefaultStringsDoNoDamage(t *testing.T) {
	m := newModule(t, `
type files struct{}

func (files) Drop(name string) error     { return os.RemoveAll(name) }
func (files) Save(name string) error     { return os.WriteFile(name, nil, 0o666) }
func (files) SaveFile(name string) error { return os.WriteFile(name, nil, 0o666) }

var subject = explore.Methods(func() files { return files{} })

func TestDrop(t *testing.T) { explore.Check(t, subject.Except("Save"), explore.Scenarios(20)) }
func TestSave(t *testing.T) { explore.Check(t, subject.Except("Drop"), explore.Scenarios(20)) }
`)
	m.write("a/kept.txt", "kept")
	m.write("b", "kept")
	m.passes("go test -v -run TestDrop", "called: Drop", "not called: SaveFile (its string may be a path)")
	m.fails("go test -run TestSave", "a method took its string for a path, and made a_")
	if m.read("a/kept.txt") != "kept" || m.read("b") != "kept" {
		t.Error("the user's files have changed")
	}
}
