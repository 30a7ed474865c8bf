package provider

import (
	"cmp"
	"net/http"
	"os"
	"strings"

	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/lazy"
)

func urlField(into *string) node.Setter {
	return func(n *node.Node) error {
		*into = strings.TrimSpace(n.Text)
		if err := httpcall.CheckURL(*into); err != nil {
			return n.Errorf("%s %w", n.Key, err)
		}
		return nil
	}
}

// address returns the config's URL, or else the environment variable's, or
// else the fallback. It is an error to have none.
func (o opening) address(configured, variable, fallback string) (string, error) {
	address := cmp.Or(configured, strings.TrimSpace(os.Getenv(variable)), fallback)
	o.secrets.AddURL(address)
	if address == "" {
		return "", o.errorf("%s needs an address; set config.url, or export %s", o.service.Provider, variable)
	} else if err := httpcall.CheckURL(address); err != nil {
		return "", o.errorf("%s %w", variable, err)
	}
	return address, nil
}

// setDefault sets a header, unless the config has or the value is empty.
func setDefault(header http.Header, name, value string) {
	if value != "" && header.Get(name) == "" {
		header.Set(name, value)
	}
}

func bearer(key string) string {
	if key == "" {
		return ""
	}
	return "Bearer " + strings.TrimPrefix(key, "Bearer ")
}

var headerName = lazy.Regexp(`^[\w.-]+$`)

func headersField(into http.Header) node.Setter {
	return func(n *node.Node) error {
		if n.Kind != node.Map {
			return n.Want("a map of names to values")
		}
		for _, entry := range n.Items {
			value := strings.TrimSpace(entry.Text)
			if entry.Kind != node.Scalar || !headerName().MatchString(entry.Key) || strings.ContainsAny(value, "\r\n") {
				return entry.Errorf("a header needs a name without spaces and one line of text")
			}
			into.Set(entry.Key, value)
		}
		return nil
	}
}

// extraBodyField stores fields for a request's body, refusing those that
// driftstat must set itself.
func extraBodyField(into *map[string]any, reserved ...string) node.Setter {
	return func(n *node.Node) error {
		if n.Kind != node.Map {
			return n.Want("a map of request fields")
		}
		for _, key := range reserved {
			if entry := n.Get(key); entry != nil {
				return entry.Errorf("%s cannot be set in %s, as driftstat sets it; remove it", key, n.Key)
			}
		}
		*into = n.RequestValue().(map[string]any)
		return nil
	}
}
