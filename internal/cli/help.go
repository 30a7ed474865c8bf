package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// everydayFlags come first in a command's help, if it has more than fewFlags.
var everydayFlags = []string{
	"new", "prune", "from", "suite", "samples", "filter", "model", "provider", "margin", "watch",
	"concurrency", "max-cost", "resume", "json", "report",
}

const fewFlags = 12

func init() {
	cobra.EnableCommandSorting = false
	cobra.AddTemplateFunc("groupedFlags", groupedFlags)
}

// addGroup lists the commands under a title, in the order given.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

func groupFlagsInHelp(root *cobra.Command) {
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), ".LocalFlags.FlagUsages", "groupedFlags .LocalFlags", 1))
}

func groupedFlags(all *pflag.FlagSet) string {
	if strings.Count(all.FlagUsages(), "\n") <= fewFlags {
		return all.FlagUsages()
	}
	var everyday, others pflag.FlagSet
	all.VisitAll(func(flag *pflag.Flag) {
		if slices.Contains(everydayFlags, flag.Name) {
			everyday.AddFlag(flag)
		} else {
			others.AddFlag(flag)
		}
	})
	return everyday.FlagUsages() + "\nMore flags:\n" + others.FlagUsages()
}
