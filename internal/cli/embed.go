package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat/embed"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/input/textfile"
	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/suite"
	"github.com/driftstat/driftstat/internal/text"
)

const (
	maxEmbedInput = 256 << 20
	embedBatch    = 512
)

func (a *app) embedCommand() *cobra.Command {
	var jsonl bool
	var suitePath, providerName, model string
	cmd := &cobra.Command{
		Use:   "embed [FILE]",
		Short: "Print the vector of each line of text",
		Long: `Read one text a line, from FILE or standard input, and print one JSON unit
vector a line. A blank text has no vector, and gives null.`,
		Example: "  echo 'Orders can be returned within 30 days.' | driftstat embed",
		Args:    takes(0, 1),
	}
	f := cmd.Flags()
	f.BoolVar(&jsonl, "jsonl", false, "read each line as a JSON string, so that a text can hold line breaks")
	f.StringVar(&suitePath, "suite", "", "use the embedder of `SUITE`")
	f.StringVarP(&providerName, "provider", "p", "", "local (the default) or openai")
	f.StringVarP(&model, "model", "m", "", "a hub name or a folder; for openai, the model's name")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		texts, err := a.readTexts(strings.Join(args, ""), jsonl)
		s := &suite.Suite{}
		if err == nil && suitePath != "" {
			s, err = suite.Load(suitePath)
		}
		if err != nil {
			return err
		}
		s.Embedder = s.Embedder.Override(providerName, model)
		embedder, err := provider.OpenEmbedder(cmd.Context(), s, a.progress.update)
		if err != nil {
			return err
		}
		a.progress.stop()
		if err = a.printVectors(cmd.Context(), embedder, texts); err != nil {
			a.exit = exitUnmeasured
		}
		return err
	}
	return cmd
}

// readTexts reads all the input first, so that a bad line costs no paid call.
func (a *app) readTexts(path string, jsonl bool) (texts []string, err error) {
	var data []byte
	at := node.Pos{File: path}
	if path == "" || path == "-" {
		at.File = "standard input"
		data, err = textfile.ReadAll(at.File, a.stdin, maxEmbedInput)
	} else {
		data, err = textfile.Read(path, maxEmbedInput)
	}
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(data)) {
		at.Line++
		line = strings.TrimRight(line, "\r\n")
		if jsonl && !text.Blank(line) && json.Unmarshal([]byte(line), &line) != nil {
			return nil, at.Errorf(`not a JSON string; write it as "text", or leave out --jsonl`)
		}
		texts = append(texts, line)
	}
	return texts, nil
}

func (a *app) printVectors(ctx context.Context, embedder embed.Embedder, texts []string) error {
	out := bufio.NewWriter(a.stdout)
	for batch := range slices.Chunk(texts, embedBatch) {
		vectors, err := embedder.Embed(ctx, slices.DeleteFunc(slices.Clone(batch), text.Blank))
		if err != nil {
			return err
		}
		for _, t := range batch {
			var vector []float32
			if !text.Blank(t) {
				vector, vectors = vectors[0], vectors[1:]
			}
			if err := json.NewEncoder(out).Encode(vector); err != nil {
				return err
			}
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
	return nil
}
