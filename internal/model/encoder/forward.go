package encoder

import "context"

// A workspace holds one pack's activations, so that layers allocate nothing.
// In each matrix the sequences' rows lie end to end.
type workspace struct {
	state, update            buffer
	query, key, value, heads buffer
	expanded, scratch        buffer
	input                    input
	// word holds one row of the word table, as the file has it.
	word []byte
}

// resize makes room for the given number of rows, in all but key and value.
// If there are fewer than before, the first ones are kept.
func (w *workspace) resize(rows int, c Config) {
	for _, b := range []*buffer{&w.state, &w.update, &w.query, &w.heads} {
		b.resize(rows * c.Hidden)
	}
	w.expanded.resize(rows * c.Intermediate)
	if w.word == nil {
		w.word = make([]byte, 4*c.Hidden)
	}
}

// forward takes a pack through the layers, and hands each sequence's states to use.
func (m *Model) forward(ctx context.Context, w *workspace, p pack, want Rows, use UseFunc) error {
	width := m.config.Hidden
	w.resize(p.tokens(), m.config)
	for i, rows := range p.spans(width) {
		if err := m.lookUp(rows.of(w.state), rows.of(w.update), p[i].ids, w.word); err != nil {
			return err
		}
	}

	for i, l := range m.weights.layers {
		if err := ctx.Err(); err != nil {
			return err
		}
		m.kernel.prepare(&w.input, w.state, width)
		l.key(w.key.resize(len(w.state)), &w.input)
		l.value(w.value.resize(len(w.state)), &w.input)
		if want == FirstRow && i == len(m.weights.layers)-1 {
			m.attendFromFirstRows(w, p, l)
		} else {
			m.attend(w, p, l)
		}
		m.kernel.prepare(&w.input, w.heads, width)
		l.mix(w.update, &w.input)
		m.kernel.addNorm(w.state, w.update, l.attentionNorm)

		m.kernel.prepare(&w.input, w.state, width)
		l.expand(w.expanded, &w.input)
		m.kernel.gelu(w.expanded)
		m.kernel.prepare(&w.input, w.expanded, m.config.Intermediate)
		l.contract(w.update, &w.input)
		m.kernel.addNorm(w.state, w.update, l.outputNorm)
	}

	for i, rows := range p.spans(width) {
		if want == FirstRow {
			rows = row(i, width)
		}
		use(p[i].index, rows.of(w.state))
	}
	return nil
}

// attend fills w.heads from w.input, which holds the state. Each sequence attends only to its own rows.
func (m *Model) attend(w *workspace, p pack, l layer) {
	c := m.config
	l.query(w.query, &w.input)
	for _, rows := range p.spans(c.Hidden) {
		key, value := rows.of(w.key), rows.of(w.value)
		m.kernel.attend(rows.of(w.heads), rows.of(w.query), key, value, c.Hidden, c.Heads, &w.scratch)
	}
}

// attendFromFirstRows is attend for the last layer when only first rows are
// wanted. It leaves the workspace with one row a sequence, which spares five
// sixths of the layer's arithmetic.
func (m *Model) attendFromFirstRows(w *workspace, p pack, l layer) {
	c := m.config
	for i, rows := range p.spans(c.Hidden) {
		copy(row(i, c.Hidden).of(w.state), rows.of(w.state))
	}
	w.resize(len(p), c)
	m.kernel.prepare(&w.input, w.state, c.Hidden)
	l.query(w.query, &w.input)
	for i, rows := range p.spans(c.Hidden) {
		first, key, value := row(i, c.Hidden), rows.of(w.key), rows.of(w.value)
		m.kernel.attend(first.of(w.heads), first.of(w.query), key, value, c.Hidden, c.Heads, &w.scratch)
	}
}

// lookUp writes the first layer's input for ids to state. It overwrites
// positions, which is as long as state, and scratch.
func (m *Model) lookUp(state, positions []float32, ids []int32, scratch []byte) error {
	c := m.config
	next := c.firstPosition()
	for i, id := range ids {
		word := row(i, c.Hidden).of(state)
		if err := m.weights.words.Read(word, int(id)*c.Hidden, scratch); err != nil {
			return err
		}
		for j := range word {
			word[j] += m.weights.tokenTypes[j]
		}

		position := next
		if c.Architecture == RoBERTa && int(id) == c.PadID {
			position = c.PadID // RoBERTa does not count padding, even within a text
		} else {
			next++
		}
		copy(row(i, c.Hidden).of(positions), row(position, c.Hidden).of(m.weights.positions))
	}
	m.kernel.addNorm(state, positions, m.weights.norm)
	return nil
}
