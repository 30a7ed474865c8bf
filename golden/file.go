package golden

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/atomicfile"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/input/textfile"
)

const (
	// format is the one that is written.
	format      = 3
	maxFileSize = 256 << 20
)

// Load reads a baseline of any format. It returns nil, and no error, if there is none.
func Load(path string) (*Baseline, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	data, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	var probe struct{ Format int }
	if err := json.Unmarshal(data, &probe); err != nil {
		return nil, damaged(path, data, err)
	}
	var b *Baseline
	switch {
	case probe.Format > format:
		return nil, fmt.Errorf("%s has format %d, and this driftstat reads up to %d; upgrade driftstat",
			path, probe.Format, format)
	case probe.Format < 1:
		err = errors.New("it has no format")
	case probe.Format < format:
		b, err = decodeOld(data)
	default:
		b, err = decode(data)
	}
	if err == nil {
		err = b.validate()
	}
	if err = cmp.Or(refuseRepeatedKeys(data), err); err != nil {
		return nil, damaged(path, data, err)
	}
	return b, nil
}

func damaged(path string, data []byte, cause error) error {
	at := node.Pos{File: path}
	lineAt := func(offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	if marker := bytes.Index(data, []byte("\n<<<<<<< ")); marker >= 0 {
		at.Line = lineAt(marker + 1)
		return at.Errorf("the baseline has a merge conflict; take one side's file, as with git checkout --theirs, " +
			"and run driftstat approve --new for the cases that it lacks")
	}
	if repeated, ok := errors.AsType[repeatedKey](cause); ok {
		at.Line = lineAt(repeated.offset)
		return at.Errorf("the baseline has the key %q twice, as a merge can leave it; delete one of them", repeated.key)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](cause); ok {
		at.Line = lineAt(int(syntax.Offset))
	}
	return at.Errorf("the baseline is damaged (%s); restore it, or delete it and run driftstat approve",
		node.JSONFault(cause))
}

// A repeatedKey is one that an object has twice. A decoder would silently take the later value.
type repeatedKey struct {
	key    string
	offset int
}

func (r repeatedKey) Error() string { return fmt.Sprintf("the key %q is repeated", r.key) }

// refuseRepeatedKeys takes valid JSON.
func refuseRepeatedKeys(data []byte) error {
	// seen holds the keys of the object that is open at each depth.
	var seen []map[string]bool
	for t := fastjson.NewTokenizer(data); t.Next(); {
		for len(seen) <= t.Depth+1 {
			seen = append(seen, map[string]bool{})
		}
		switch {
		case t.Delim == '{':
			clear(seen[t.Depth+1])
		case t.IsKey && t.Delim == 0:
			key := string(t.String())
			if seen[t.Depth][key] {
				return repeatedKey{key, len(data) - t.Remaining()}
			}
			seen[t.Depth][key] = true
		}
	}
	return nil
}

// An entry is all that the file holds of one case. Passes hides the approval's
// own, so that a missing one can be told from 0.
type entry struct {
	Passes *int `json:"passes"`
	Approval
	Similarity    *storedCase    `json:"similarity"`
	Contradiction *Contradiction `json:"contradiction"`
	Trajectory    *Trajectory    `json:"trajectory"`
}

// decode reads the present format, an entry at a time, so that a bad one ends the work.
func decode(data []byte) (*Baseline, error) {
	var file struct{ Approvals json.RawMessage }
	if err := fastjson.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	entries := json.NewDecoder(bytes.NewReader(file.Approvals))
	if opening, _ := entries.Token(); opening != json.Delim('{') {
		return nil, errors.New("it has no approvals")
	}
	b := New()
	embedders := map[string]embed.Identity{}
	for entries.More() {
		key, _ := entries.Token() // the JSON is valid
		name, _ := key.(string)
		var e entry
		if err := entries.Decode(&e); err != nil {
			return nil, err
		}
		if err := b.addEntry(name, &e); err != nil {
			return nil, err
		}
		if e.Similarity != nil && e.Similarity.Embedder.Fingerprint != "" {
			embedders[name] = e.Similarity.Embedder
		}
		b.leader = cmp.Or(b.leader, name)
	}
	b.settleEmbedder(embedders)
	b.poolTasks()
	return b, nil
}

func (b *Baseline) addEntry(name string, e *entry) error {
	calibrated := e.Similarity != nil || e.Contradiction != nil || e.Trajectory != nil
	switch {
	case e.Passes != nil:
		e.Approval.Passes = *e.Passes
		b.Approvals[name] = &e.Approval
	case e.Samples != 0 || e.Date != "" || !calibrated:
		return noPasses(name)
	}
	if stored := e.Similarity; stored != nil {
		if stored.Threshold == nil {
			return noThreshold(name)
		}
		stored.Case.Threshold = *stored.Threshold
		if !stored.consistent() {
			return fmt.Errorf("the case %q is inconsistent", name)
		}
		b.Cases[name] = &stored.Case
	}
	if e.Contradiction != nil {
		b.Contradictions[name] = e.Contradiction
	}
	if e.Trajectory != nil {
		b.Trajectories[name] = e.Trajectory
	}
	return nil
}

func noPasses(name string) error { return fmt.Errorf("the approval of %q has no passes", name) }

func noThreshold(name string) error { return fmt.Errorf("the case %q has no threshold", name) }

// settleEmbedder takes the embedder that measured most cases. A merge may have brought
// in some that another one measured, and their similarities mean nothing under this one.
func (b *Baseline) settleEmbedder(byCase map[string]embed.Identity) {
	var fingerprints []string
	for _, identity := range byCase {
		fingerprints = append(fingerprints, identity.Fingerprint)
	}
	commonest := Typical(fingerprints)
	for _, name := range b.Names() {
		switch identity, measured := byCase[name]; {
		case !measured:
		case identity.Fingerprint == commonest:
			b.Embedder = identity
		default:
			b.forgetSimilarities(name)
		}
	}
}

func (b *Baseline) validate() error {
	for name, a := range b.Approvals {
		if err := a.validate(); err != nil {
			return fmt.Errorf("the approval of %q %w", name, err)
		}
	}
	for name, c := range b.Cases {
		if c == nil || !c.consistent() || len(c.Fingerprints) != len(c.Similarities) {
			return fmt.Errorf("the case %q is inconsistent", name)
		}
	}
	for name, t := range b.Trajectories {
		if !t.consistent() {
			return fmt.Errorf("the trajectory of %q is inconsistent", name)
		}
	}
	for name, c := range b.Contradictions {
		if c == nil || !c.consistent() {
			return fmt.Errorf("the contradiction threshold of %q is inconsistent", name)
		}
	}
	return nil
}

func (b *Bound) consistent() bool {
	return b.Rank >= 0 && b.Rank <= len(b.Similarities) && slices.IsSorted(b.Similarities) &&
		b.Epsilon > 0 && b.Epsilon < 1
}

// Save replaces the file at path, unless the baseline could not be loaded again.
// To change a file that another process may be changing, use [Update].
func (b *Baseline) Save(path string) error {
	if err := b.validate(); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	data := b.encode(true)
	if len(data) > maxFileSize {
		return fmt.Errorf("cannot write %s: it would pass the limit of %d MiB; split the suite, or set "+
			"keep_outputs: false, and then approve with --from latest", path, maxFileSize>>20)
	}
	return atomicfile.Write(path, data)
}
