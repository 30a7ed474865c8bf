package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftstat/driftstat/internal/agent/mock"
	"github.com/driftstat/driftstat/internal/run/runlog/recording"
)

func (a *app) mockCommand() *cobra.Command {
	options := mock.Options{Log: func(line string) { a.note("%s", line) }}
	cmd := &cobra.Command{
		Use:   "mock SCRIPT",
		Short: "Serve a scripted model, to test an agent without a key",
		Long: `Serve SCRIPT on loopback as an OpenAI and an Anthropic model, until interrupted.
SCRIPT is a YAML or JSON list of replies, a run log or a sample file.

It prints the variables that point the SDKs at it, and exits 1 if a request
came that the script could not answer.`,
		Example: "  driftstat mock login.yaml --addr 8080\n" +
			"  OPENAI_BASE_URL=http://127.0.0.1:8080/v1 OPENAI_API_KEY=none python agent.py",
		Args: takes(1, 1),
	}
	cmd.Flags().StringVar(&options.Addr, "addr", "", "listen on `PORT`, or a loopback HOST:PORT (default: a free port)")
	cmd.Flags().Int64Var(&options.Seed, "seed", 0, "seed the weighted choices with `N`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		script, err := recording.Load(args[0])
		if err != nil {
			return err
		}
		for _, warning := range script.Warnings {
			a.note("warning: %s", warning)
		}
		server, err := mock.Serve(script, options)
		if err != nil {
			return err
		}
		var exports strings.Builder
		for _, pair := range server.Env() {
			name, value, _ := strings.Cut(pair, "=")
			fmt.Fprintf(&exports, "export %s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
		}
		fmt.Fprintln(&exports, "# Serving until interrupted.")
		_, err = fmt.Fprint(a.stdout, exports.String())
		if err == nil {
			<-cmd.Context().Done()
		}
		_ = server.Close()
		if refused := server.Err(); refused != nil {
			a.note("driftstat: %v", refused)
			a.exit = exitFailed
		}
		return err
	}
	return cmd
}
