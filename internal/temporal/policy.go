package temporal

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/check"
	"github.com/driftstat/driftstat/internal/provider"
	"github.com/driftstat/driftstat/internal/suite"
)

// A policy is what a worker's operator lets submitters do.
type policy struct {
	// commands lets a suite run programs.
	commands bool
	// suites, if there are any, name the only services that may be used.
	suites []*suite.Suite
}

func (p policy) admit(s *suite.Suite) error {
	// Reading a file of the submitter's choosing takes the same leave as running a program.
	runsProgram := func(service suite.Service) bool {
		traits := provider.TraitsOf(service)
		return traits.RunsProgram || traits.Stored
	}
	if !p.commands && (slices.ContainsFunc(services(s), runsProgram) || s.HasCheck(check.Spec.RunsProgram)) {
		return fmt.Errorf("%s runs a program; "+
			"start the workers with --allow-commands if its submitters may do that", s.Path)
	}
	for _, service := range services(s) {
		if !p.allows(service) {
			return fmt.Errorf("%s has a %s config that is in none of the worker's --allow-services suites; "+
				"use one of theirs, or ask its operator to add this one", s.Path, service.Provider)
		}
	}
	return nil
}

// allows compares all that decides where a call goes and what secret goes with it.
func (p policy) allows(service suite.Service) bool {
	want := identity(service)
	if len(p.suites) == 0 || want == identity(suite.Service{}) {
		return true
	}
	matches := func(own suite.Service) bool { return identity(own) == want }
	for _, s := range p.suites {
		for _, variant := range append([]*suite.Suite{s}, s.Variants...) {
			if slices.ContainsFunc(services(variant), matches) {
				return true
			}
		}
	}
	return false
}

// identity leaves out the model, unless it reads a variable.
func identity(service suite.Service) string {
	if !strings.Contains(service.Model, "${") {
		service.Model = ""
	}
	data, _ := json.Marshal(service)
	return string(data)
}
