package suite

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/input/textfile"
	"github.com/driftstat/driftstat/internal/suite/sheet"
	"github.com/driftstat/driftstat/internal/text"
)

func (l *loader) readSheet(path string, data []byte) error {
	return l.readTable(path, func(known func(string) bool, wanted string) (*sheet.Sheet, error) {
		return sheet.Open(path, data, known, wanted)
	})
}

func (l *loader) readWorkbook(path string, data []byte, tab string) error {
	if !sheet.IsWorkbook(data) {
		// Decoding says what the file is, if it is an older workbook.
		if _, err := textfile.ReadAll(path, bytes.NewReader(data), len(data)); err != nil {
			return err
		}
	}
	return l.readTable(path, func(known func(string) bool, wanted string) (*sheet.Sheet, error) {
		return sheet.OpenWorkbook(path, data, tab, known, wanted)
	})
}

// readTable turns each row into the map that a line of JSONL would be.
func (l *loader) readTable(path string, open func(known func(string) bool, wanted string) (*sheet.Sheet, error)) error {
	rows := l.newRowReader(path)
	wanted := []string{"prompt"}
	if l.template != nil && len(l.template.uses) > 0 {
		wanted = nil
		for _, u := range l.template.uses {
			wanted = append(wanted, text.Line(u.name))
		}
	}
	table, err := open(l.isKnownHeading, text.Some(wanted, 5)+" and "+expectedKey)
	if errors.Is(err, sheet.ErrNoHeader) && l.takesVars() {
		table, err = open(func(string) bool { return true }, "the names of the variables")
	}
	if err == nil && l.isBare() {
		err = namePromptColumn(path, table.Header)
	}
	if err != nil {
		return err
	}
	header := node.Pos{File: path, Line: table.Header.Line}
	rows.header = &header
	err = table.Each(func(row sheet.Row) error {
		n := mapOf(node.Pos{File: path, Line: row.Line}, "")
		for i, cell := range row.Cells {
			entry := dataText(n.Pos, table.Header.Cells[i], cell)
			if cell == "" {
				entry.Kind = node.Null
			}
			n.Items = append(n.Items, entry)
		}
		return rows.add(n)
	})
	rows.warnOfUnused()
	return err
}

func (l *loader) isKnownHeading(heading string) bool {
	return fieldNamed(heading) != "" || l.anyTemplateUses(heading) ||
		l.isBare() && slices.Contains(promptHeadings, text.Fold(heading))
}

func refuseFormulaError(cell *node.Node) error {
	if cell.Data && sheet.IsFormulaError(cell.Text) {
		return cell.Errorf("the column %s holds the spreadsheet's error %s; fix the formula",
			text.Quote(cell.Key), cell.Text)
	}
	return nil
}

// structured reads a cell that stands for a list or a map.
func structured(cell *node.Node) (*node.Node, error) {
	if !cell.Data || isFileValue(cell) {
		return cell, nil
	}
	switch cell.Key {
	case "messages", "context", "turns":
		if value := structureOf(cell); value != nil {
			return value.Under(cell.Key), nil
		}
		if cell.Key != "context" {
			return parseYAMLCell(cell)
		}
	case "assert", "require", "vars":
		return parseYAMLCell(cell)
	case "tags":
		if strings.HasPrefix(cell.Text, "[") {
			return parseYAMLCell(cell)
		}
		return splitTags(cell)
	}
	return cell, nil
}

func parseYAMLCell(cell *node.Node) (*node.Node, error) {
	value, err := node.ParseYAML("", []byte(cell.Text))
	if err != nil {
		return nil, cell.Errorf("in the column %s: %w", cell.Key, err)
	}
	markAsData(value, cell.Pos)
	return value.Under(cell.Key), nil
}

func splitTags(cell *node.Node) (*node.Node, error) {
	if len(cell.Text) > maxListCell {
		return nil, cell.Errorf("the tags are longer than the limit of %d MiB; shorten them", maxListCell>>20)
	}
	tags := listOf(cell.Pos, cell.Key)
	isSeparator := func(r rune) bool { return r == ',' || r == ';' || r == '\n' }
	for tag := range strings.FieldsFuncSeq(cell.Text, isSeparator) {
		if !text.Blank(tag) {
			tags.Items = append(tags.Items, dataText(cell.Pos, "", strings.TrimSpace(tag)))
		}
	}
	return tags, nil
}

// refuseNote refuses a sheet's row that shared checks would turn into a test,
// though it is a total or a remark. inputs are its cells that reach the prompt.
func refuseNote(row, built *node.Node, inputs []*node.Node) error {
	if built.Get("assert") != nil || built.Get("require") != nil || built.Get("golden") != nil {
		return nil
	}
	hasGap := slices.ContainsFunc(row.Items, func(cell *node.Node) bool { return !isFilled(cell) })
	switch {
	case len(inputs) > 0 && !slices.ContainsFunc(inputs, isFilled):
		return row.Errorf("the row has no %s and no check of its own; "+
			"fill it in, or remove it if it is a total or a note", text.Quote(inputs[0].Key))
	case hasGap && sheet.IsTotalLabel(row.Items[0].Text):
		return row.Errorf("this looks like a row of totals; remove it, or give it a check of its own if it is a test")
	}
	return nil
}
