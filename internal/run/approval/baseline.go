package approval

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/run/settings"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
)

const baselineSuffix = ".baseline.json"

// LoadBaseline reads a suite's baseline, or returns nil if it has none. A case that was renamed gets the
// entries of its former name. parts are selections from whole, which may be nil if there is a part.
func LoadBaseline(whole *suite.Suite, parts ...*suite.Suite) (*golden.Baseline, error) {
	if whole == nil {
		whole = parts[0]
	}
	baseline, err := golden.Load(whole.BaselinePath())
	if baseline == nil {
		return nil, err
	}
	FollowRenames(baseline, whole, parts...)
	if !whole.OwnsApprovals() {
		clear(baseline.Approvals)
	}
	return baseline, nil
}

// FollowRenames moves the baseline's entries to the names that the suite's cases have now.
// It tells the cases of the parts their former names, where the suite does not say them.
func FollowRenames(baseline *golden.Baseline, whole *suite.Suite, parts ...*suite.Suite) {
	if len(Orphans(whole, baseline.Names())) == 0 {
		return
	}
	whole = whole.Clone()
	whole.FollowRenames(baseline.Names())
	was := map[string]string{}
	for _, c := range whole.Cases {
		if c.Was != "" {
			baseline.Rename(c.Was, c.Name)
			was[c.Name] = c.Was
		}
	}
	for _, part := range parts {
		for _, c := range part.Cases {
			c.Was = cmp.Or(c.Was, was[c.Name])
		}
	}
}

// Orphans returns those of the names that no test of the suite has.
func Orphans(whole *suite.Suite, names []string) []string {
	tests := make(map[string]bool, len(whole.Cases))
	for _, c := range whole.Cases {
		tests[c.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return tests[name] })
}

// refuseOrphans refuses a suite that has lost approved tests, or its whole baseline, which may be nil.
func refuseOrphans(given settings.Settings, whole *suite.Suite, baseline *golden.Baseline) error {
	if baseline == nil || len(baseline.Approvals) == 0 {
		return RefuseLostBaseline(whole)
	}
	orphans := Orphans(whole, slices.Sorted(maps.Keys(baseline.Approvals)))
	if len(orphans) == 0 {
		return nil
	}
	return fmt.Errorf("%s approves %s that %s no longer has (%s); restore them, or give a renamed test "+
		"was: OLD-NAME, or drop their approvals, with no call: %s", whole.BaselinePath(),
		text.Count(len(orphans), "test"), whole.Path, text.Some(orphans, 3), Command(given, whole, "--prune"))
}

// RefuseLostBaseline refuses a suite that has no file of approvals, if one nearby approves its tests
// and has no suite: the suite or its target was renamed or moved, and left the file behind.
func RefuseLostBaseline(whole *suite.Suite) error {
	if _, err := os.Stat(whole.ApprovalPath()); err == nil || whole.Path == "" {
		return nil
	}
	for _, folder := range foldersNear(whole.Path) {
		files := filesIn(folder)
		for _, file := range files {
			stem, isBaseline := strings.CutSuffix(file, baselineSuffix)
			path := filepath.Join(folder, file)
			if !isBaseline || hasSuite(whole, folder, stem, files) || !approvesAnyOf(path, whole) {
				continue
			}
			return fmt.Errorf("%s has no approvals, but %s approves its tests and has no suite; "+
				"delete that file if it is not wanted, or move it: %s",
				whole.Path, path, shellescape.QuoteCommand([]string{"mv", path, whole.ApprovalPath()}))
		}
	}
	return nil
}

// foldersNear returns the suite's folder. If that is below the working folder, it adds
// the folders between the two, and those beside the suite's own or inside the working one.
func foldersNear(suitePath string) []string {
	folder := filepath.Dir(suitePath)
	folders := []string{folder}
	if !filepath.IsLocal(folder) {
		return folders
	}
	for up := folder; up != "."; {
		up = filepath.Dir(up)
		folders = append(folders, up)
	}
	parent := filepath.Dir(folder)
	entries, _ := os.ReadDir(parent) // a folder that cannot be read holds no baseline that could
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			folders = append(folders, filepath.Join(parent, entry.Name()))
		}
	}
	return folders
}

func filesIn(folder string) (names []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// hasSuite reports whether one of the folder's files could be the suite of the baseline with that stem.
func hasSuite(whole *suite.Suite, folder, stem string, files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		own := strings.TrimSuffix(file, filepath.Ext(file))
		target, hasTarget := strings.CutPrefix(stem, own+".")
		switch {
		case strings.HasSuffix(file, baselineSuffix) || own != stem && !hasTarget:
			return false
		case filepath.Join(folder, file) != filepath.Clean(whole.Path):
			// A file that the suite reads its tests from often has the suite's former name.
			return !slices.Contains(whole.Files(), filepath.Join(folder, file))
		case own == stem:
			return true
		}
		return slices.ContainsFunc(whole.Variants, func(v *suite.Suite) bool {
			return url.QueryEscape(v.TargetName) == target
		})
	})
}

func approvesAnyOf(path string, whole *suite.Suite) bool {
	baseline, _ := golden.Load(path) // a damaged file is not known to be this suite's
	if baseline == nil {
		return false
	}
	FollowRenames(baseline, whole)
	return slices.ContainsFunc(whole.Cases, func(c *suite.Case) bool { return baseline.Approvals[c.Name] != nil })
}
