package golden

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const extension = ".golden"

var (
	// portableName matches what every file system and the go command accept.
	portableName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]{0,199}$`)
	// deviceName matches what Windows reserves, with any extension.
	deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com[0-9]|lpt[0-9])(\.|$)`)
)

// validate returns all that is wrong with the scenarios as a set of files.
func validate(scenarios []Scenario) error {
	if len(scenarios) == 0 {
		return errors.New("no scenarios to check")
	}
	var errs []error
	seen := map[string]string{}
	for _, s := range scenarios {
		folded := strings.ToLower(s.Name)
		other, taken := seen[folded]
		seen[folded] = s.Name
		switch {
		case !portableName.MatchString(s.Name):
			errs = append(errs, fmt.Errorf("scenario %q: a name is 1 to 200 of A-Z a-z 0-9 _ . - "+
				"and does not start with . or -", s.Name))
		case deviceName.MatchString(s.Name):
			errs = append(errs, fmt.Errorf("scenario %q: Windows reserves this name for a device", s.Name))
		case taken:
			errs = append(errs, fmt.Errorf("scenarios %q and %q would share a file: "+
				"names must differ in more than case", other, s.Name))
		}
	}
	return errors.Join(errs...)
}

// orphans returns the baselines in dir that none of the scenarios owns.
func orphans(dir string, scenarios []Scenario) ([]string, error) {
	entries, err := os.ReadDir(filepath.Clean(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	owned := map[string]bool{}
	for _, s := range scenarios {
		owned[s.Name+extension] = true
	}
	var found []string
	for _, e := range entries {
		if !e.IsDir() && filepath.Ext(e.Name()) == extension && !owned[e.Name()] {
			found = append(found, filepath.Join(dir, e.Name()))
		}
	}
	return found, nil
}
