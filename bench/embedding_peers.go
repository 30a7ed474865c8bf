package main

import (
	"context"
	_ "embed" // for go:embed
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"
)

//go:embed embedding_peers.py
var embeddingPeersScript string

// startModelPeers returns an entry for each peer that python has. The script describes the messages.
func startModelPeers(
	ctx context.Context, python, part string, inputs any,
) (entries []*modelEntry, stop func(), err error) {
	if _, err := exec.LookPath(python); err != nil {
		log.Printf("no peers: %v", err)
		return nil, func() {}, nil
	}
	cmd := exec.CommandContext(ctx, python, "-c", embeddingPeersScript)
	cmd.Stderr = os.Stderr
	// The libraries read these as they are imported.
	cmd.Env = append(os.Environ(), "ORT_DISABLE_TELEMETRY=1", "HF_HUB_DISABLE_TELEMETRY=1",
		"HF_HUB_DISABLE_PROGRESS_BARS=1", "OPENBLAS_NUM_THREADS=1", "RAYON_NUM_THREADS=2")
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	stop = func() {
		_ = stdin.Close()
		_ = cmd.Wait() // ask has reported any failure
	}
	replies := json.NewDecoder(stdout)
	ask := func(request, reply any) error {
		if err := errors.Join(json.NewEncoder(stdin).Encode(request), replies.Decode(reply)); err != nil {
			return fmt.Errorf("no answer from %s: %w", python, err)
		}
		return nil
	}

	var names []string
	if err := ask(map[string]any{"part": part, "inputs": inputs}, &names); err != nil {
		stop()
		return nil, nil, err
	}
	for _, name := range names {
		entries = append(entries, &modelEntry{name: name, run: func(threads int) ([][]float32, time.Duration, error) {
			var reply struct {
				Results     [][]float32
				Nanoseconds time.Duration
			}
			err := ask(map[string]any{"peer": name, "threads": threads}, &reply)
			return reply.Results, reply.Nanoseconds, err
		}})
	}
	return entries, stop, nil
}
