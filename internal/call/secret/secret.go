// Package secret keeps keys and tokens out of logs, reports and errors. It reads
// the environment, and looks whether a value is the path of a file.
package secret

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/lazy"
)

// Mask stands where a secret stood.
const Mask = "[redacted]"

// shortest is the length below which a secret cannot be masked without garbling other text.
const shortest = 4

// A Set holds the secrets that a server might echo. Fill it before sharing
// it. The zero Set is empty.
type Set struct {
	values []string
	// declared holds the values that the user has called secrets, however plain they look.
	declared []string
}

// Add notes a secret. Of "Bearer abc" it notes "abc" too.
func (s *Set) Add(value string) {
	value = strings.TrimSpace(value)
	if _, token, ok := strings.Cut(value, " "); ok {
		s.Add(token)
	}
	for _, form := range escapedForms(value) {
		if len(form) >= shortest && !slices.Contains(s.values, form) {
			s.values = append(s.values, form)
		}
	}
	// The longest go first, so that none is left half masked by another.
	slices.SortFunc(s.values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// AddNamed notes the values of the given environment variables.
func (s *Set) AddNamed(names []string) {
	for _, name := range names {
		value := strings.TrimSpace(os.Getenv(name))
		s.Add(value)
		s.declared = append(s.declared, value)
	}
}

// AddFound notes the secrets that [Find] finds in a setting.
func (s *Set) AddFound(setting string) {
	for _, value := range Find(setting) {
		s.Add(value)
	}
}

// AddURL notes the password and secret parameters of a URL, if raw is one.
func (s *Set) AddURL(raw string) {
	u, err := url.Parse(raw)
	if err != nil || u.Host == "" {
		return
	}
	if u.User != nil {
		password, _ := u.User.Password()
		s.Add(cmp.Or(password, u.User.Username()))
		// As it travels in the Authorization header.
		s.Add(base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password)))
	}
	for name, values := range u.Query() {
		if Named(name) || name == "code" {
			s.Add(values[0])
		}
	}
}

// AddEnvironment notes the keys and passwords among NAME=value entries, for a program that
// inherits them. Switches, and paths of sockets or key files, are not keys.
func (s *Set) AddEnvironment(entries []string) {
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		s.AddURL(value)
		s.AddFound(value)
		if Named(name) && (len(value) >= 8 || !plainWord().MatchString(value)) {
			if _, err := os.Stat(value); err != nil {
				s.Add(value)
			}
		}
	}
}

// Text masks every secret in a message.
func (s *Set) Text(message string) string {
	for _, value := range s.values {
		message = strings.ReplaceAll(message, value, Mask)
	}
	return message
}

// plainWord matches a word, a short number, or anything too short to be a key.
var plainWord = lazy.Regexp(`^(.{0,5}|\D{6,7}|[^A-Za-z]{6,7}|[A-Za-z][a-z]{0,15})$`)

// Output masks secrets in a model's output. It spares placeholder keys such
// as "password", which an output may hold by right and a check may look for.
func (s *Set) Output(output string) string {
	for _, value := range s.values {
		if strings.Contains(output, value) && (!plainWord().MatchString(value) || slices.Contains(s.declared, value)) {
			output = strings.ReplaceAll(output, value, Mask)
		}
	}
	return output
}

// Error masks every secret in err's message, keeping its kind of fault.
func (s *Set) Error(err error) error {
	if err == nil {
		return nil
	}
	masked := s.Text(err.Error())
	if masked == err.Error() {
		return err
	}
	hidden := fault.Fault{}
	if f, ok := errors.AsType[*fault.Fault](err); ok {
		hidden = *f
	}
	hidden.Err = errors.New(masked)
	return &hidden
}
