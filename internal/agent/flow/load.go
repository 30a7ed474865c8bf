package flow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/input/textfile"
	"github.com/driftstat/driftstat/internal/lazy"
)

const maxFileSize = 16 << 20

// Load reads the agents in some files and folders. In a folder it passes over
// files that hold none. python is the interpreter for Python files, which it runs.
func Load(ctx context.Context, python string, paths ...string) (agents []*Agent, err error) {
	var faults []error
	type identity struct {
		at   node.Pos
		name string
	}
	seen := map[identity]bool{}
	for _, path := range paths {
		files, folders := Find(path)
		for _, file := range files {
			if len(folders) > 0 && !seemsToHoldAgents(file) {
				continue
			}
			found, err := loadFile(ctx, python, file, len(folders) == 0)
			faults = append(faults, err)
			for _, a := range found {
				// One Python file may import the agents of another.
				id := identity{a.at, a.name}
				id.at.File, _ = filepath.Abs(id.at.File)
				if !seen[id] {
					seen[id] = true
					agents = append(agents, a)
				}
			}
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	if len(agents) == 0 {
		return nil, fmt.Errorf("no agent found in %s; name a YAML, JSON or Python file that declares one",
			strings.Join(paths, ", "))
	}
	return agents, nil
}

// Find returns the files at path that could hold agents, and the folders searched.
func Find(path string) (files, folders []string) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	_ = fs.WalkDir(os.DirFS(path), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		full := filepath.Join(path, name)
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		if d.IsDir() {
			if hidden || holdsLibraries(full, d.Name()) {
				return fs.SkipDir
			}
			folders = append(folders, full)
		} else if !hidden && slices.Contains([]string{".yaml", ".yml", ".json", ".py"}, extension(name)) {
			files = append(files, full)
		}
		return nil
	})
	return files, folders
}

// holdsLibraries reports whether a folder is a virtual environment, or has other people's code or caches.
func holdsLibraries(path, name string) bool {
	_, err := os.Stat(filepath.Join(path, "pyvenv.cfg"))
	return err == nil || slices.Contains([]string{"node_modules", "site-packages", "__pycache__"}, name)
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

var (
	importsErdo  = lazy.Regexp(`(?m)^\s*(from|import)\s+erdo\b`)
	makesAgent   = lazy.Regexp(`\bAgent\(`)
	namesAgent   = lazy.Regexp(`(?im)^(- |  - )?(agent|bot):|"(agent|bot)"\s*:`)
	namesActions = lazy.Regexp(`(?i)\b(action|action_?type)"?\s*:`)
)

// seemsToHoldAgents judges by the text, so that a broken flow is reported and
// unrelated Python is never run.
func seemsToHoldAgents(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return false
	}
	// A file that is not UTF-8 still shows what it holds. One that cannot be read at all is reported.
	data, err := textfile.Read(path, maxFileSize)
	if err != nil && data == nil {
		return true
	}
	if extension(path) == ".py" {
		return importsErdo().Match(data) && makesAgent().Match(data)
	}
	return namesAgent().Match(data) && namesActions().Match(data)
}

func loadFile(ctx context.Context, python, path string, named bool) ([]*Agent, error) {
	var n *node.Node
	var err error
	if extension(path) == ".py" {
		n, err = exportPython(ctx, python, path)
		if err == nil && named && len(n.Items) == 0 {
			err = fmt.Errorf("%s makes no erdo Agent when it is imported; make one at the top level", path)
		}
	} else {
		n, err = parseFile(path)
	}
	if err != nil || !named && !holdsAgents(n) {
		return nil, err
	}
	return readAgents(n)
}

func parseFile(path string) (*node.Node, error) {
	data, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	return parse(path, data)
}

func parse(path string, data []byte) (*node.Node, error) {
	if extension(path) == ".json" || json.Valid(data) {
		return node.ParseJSON(node.Pos{File: path, Line: 1}, data)
	}
	return node.ParseYAML(path, data)
}
