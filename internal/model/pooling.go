package model

import (
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
)

// A pooling turns the rows of a window's tokens into one vector.
type pooling string

const (
	meanPooling pooling = "mean" // [CLS] and [SEP] included
	clsPooling  pooling = "cls"
	maxPooling  pooling = "max"
)

// readModules returns the pooling of a model that does nothing else after its
// layers. Normalize may follow, as it changes no cosine.
func readModules(files Files) (pooling, error) {
	var modules []struct{ Path, Type string }
	if err := files.readJSON("modules.json", &modules); err != nil {
		return "", err
	}
	var kinds []string
	for _, m := range modules {
		kinds = append(kinds, m.Type[strings.LastIndex(m.Type, ".")+1:])
	}
	chain := strings.Join(kinds, ", ")
	if chain != "Transformer, Pooling" && chain != "Transformer, Pooling, Normalize" {
		return "", fmt.Errorf("the modules %q are not supported, only Transformer, Pooling and Normalize", chain)
	}
	return readPooling(files, path.Join(modules[1].Path, "config.json"))
}

// readPooling accepts both spellings: a mode's name, or a flag for each mode.
func readPooling(files Files, name string) (pooling, error) {
	var file map[string]any
	if err := files.readJSON(name, &file); err != nil {
		return "", err
	}
	var modes []string
	if mode := file["pooling_mode"]; mode != nil {
		modes = append(modes, fmt.Sprint(mode))
	} else {
		for _, key := range slices.Sorted(maps.Keys(file)) {
			if mode, ok := strings.CutPrefix(key, "pooling_mode_"); ok && file[key] == true {
				modes = append(modes, strings.TrimSuffix(strings.TrimSuffix(mode, "_tokens"), "_token"))
			}
		}
	}
	p := pooling(strings.Join(modes, "+"))
	if p != meanPooling && p != clsPooling && p != maxPooling {
		return "", fmt.Errorf("the pooling %q is not supported, only mean, cls and max", p)
	}
	return p, nil
}

// pool returns a new vector of which only the direction has meaning.
func (p pooling) pool(rows []float32, width int) []float32 {
	v := slices.Clone(rows[:width])
	for row := range slices.Chunk(rows[width:], width) {
		switch p {
		case meanPooling:
			for i, x := range row {
				v[i] += x
			}
		case maxPooling:
			for i, x := range row {
				v[i] = max(v[i], x)
			}
		}
	}
	return v
}

// addWindow adds v to sum, scaled to the length √tokens.
//
// Unrelated windows are nearly orthogonal, so their squared lengths add, and
// each moves a cosine by about its share of the tokens. Equal weights would
// let one trailing word count as much as a page; weights of tokens would
// square its share and all but erase it.
func addWindow(sum, v []float32, tokens int) {
	var squares float64
	for _, x := range v {
		squares += float64(x) * float64(x)
	}
	scale := float32(math.Sqrt(float64(max(tokens, 1)) / squares))
	for i, x := range v {
		sum[i] += float32(scale * x) // the conversion keeps arm64 from fusing
	}
}
